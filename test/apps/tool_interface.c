// What MPI_T must show, and what it must not disturb. Runs on 2 ranks.
// usage: tool_interface flood|flood-on-copy|tidy|own-use|own-use-first
#include <string.h>

#include "effort.h"
#include "expect.h"

enum { MESSAGES = 2000 };

// The receiver comes late, and asks for the last message first.
static void flood(MPI_Comm comm, int rank) {
    int value = 0;
    for (int i = 0; rank == 0 && i <= MESSAGES; i++) {
        MPI_Send(&value, 1, MPI_INT, 1, i == MESSAGES, comm);
    }
    rest(0.1);
    for (int i = 0; rank == 1 && i <= MESSAGES; i++) {
        MPI_Recv(&value, 1, MPI_INT, 0, i == 0, comm, MPI_STATUS_IGNORE);
    }
}

static void tidy(int rank) {
    int value = 0;
    for (int i = 0; i < MESSAGES; i++) {
        MPI_Sendrecv_replace(&value, 1, MPI_INT, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static int count_variables(void) {
    int provided = -1;
    int count = 0;
    CHECK(MPI_T_init_thread(MPI_THREAD_MULTIPLE, &provided) == MPI_SUCCESS && provided == MPI_THREAD_MULTIPLE);
    CHECK(MPI_T_cvar_get_num(&count) == MPI_SUCCESS);
    return count;
}

static int reduce_at_the_end(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)value, (void)state;
    int one = 1;
    return MPI_Allreduce(MPI_IN_PLACE, &one, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

static void use_it_too(int rank, int variables) {
    int level = 0;
    int key = 0;
    MPI_Query_thread(&level);
    tidy(rank);
    variables = variables ? variables : count_variables();
    if (rank == 0) {
        printf("level %d, %d control variables\n", level, variables);
    }
    rest(0.02);
    tidy(rank);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, reduce_at_the_end, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

int main(int argc, char **argv) {
    const char *mode = argv[argc - 1];
    int provided = 0;
    int variables = strcmp(mode, "own-use-first") == 0 ? count_variables() : 0;
    MPI_Init_thread(NULL, NULL,
                    strstr(mode, "own-use") || strstr(mode, "on-copy") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                    &provided);
    int rank = ring_of(MPI_COMM_WORLD).rank;
    if (strcmp(mode, "flood") == 0) {
        flood(MPI_COMM_WORLD, rank);
    } else if (strcmp(mode, "flood-on-copy") == 0) {
        MPI_Comm copy;
        MPI_Comm_dup(MPI_COMM_WORLD, &copy);
        flood(copy, rank);
        MPI_Comm_free(&copy);
    } else if (strcmp(mode, "tidy") == 0) {
        tidy(rank);
    } else {
        use_it_too(rank, variables);
    }
    return MPI_Finalize();
}
