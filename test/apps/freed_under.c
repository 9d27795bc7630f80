// A thread frees the datatype of a collective that another is blocked in, and makes a smaller one in its place.
// With an argument it frees the communicator too. Run on 2 ranks.
#include <pthread.h>

#include "expect.h"

enum { INTS = 100 };

static MPI_Comm comm;
static MPI_Datatype type;

static void *free_them(void *comm_too) {
    MPI_Comm comm_copy = comm;
    MPI_Datatype type_copy = type;
    CALL(Recv, 0, NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    usleep(200000); // by now the collective is waiting for rank 1
    MPI_Type_free(&type_copy);
    MPI_Type_contiguous(1, MPI_CHAR, &type_copy);
    if (comm_too) {
        CALL(Comm_free, 0, &comm_copy);
    }
    CALL(Send, 0, NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
    expect_messages(0, 1, 1, 0);
    return NULL;
}

int main(int argc, char **argv) {
    static int data[INTS];
    int level;
    pthread_t other;
    CALL(Init_thread, 0, &argc, &argv, MPI_THREAD_MULTIPLE, &level);
    CALL(Comm_dup, 0, MPI_COMM_WORLD, &comm);
    MPI_Type_contiguous(INTS, MPI_INT, &type);
    MPI_Type_commit(&type);
    int rank = ring_of(comm).rank;
    if (rank == 0) {
        CHECK(pthread_create(&other, NULL, free_them, argv[1]) == 0);
    } else {
        CALL(Sendrecv, 0, NULL, 0, MPI_INT, 0, 0, NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        expect_messages(1, 0, 1, 0);
    }
    CALL(Bcast, rank == 1 ? sizeof data : 0, data, 1, type, 1, comm);
    if (rank == 0) {
        pthread_join(other, NULL);
    }
    return finish();
}
