// Things that programs do to profilers. The argument names one.
#include <dirent.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "expect.h"

#define WORLD MPI_COMM_WORLD

static struct ring ring;

static void barrier(void) { CALL(Barrier, 0, WORLD); }

// The last rank goes while the others wait for it.
static void desert(void (*how)(void)) {
    barrier();
    if (ring.rank == ring.size - 1) {
        usleep(300000);
        how();
    }
    MPI_Recv(NULL, 0, MPI_INT, ring.size - 1, 0, WORLD, MPI_STATUS_IGNORE);
}

static void by_exit(void) { exit(3); }
static void by_abort(void) {
    MPI_Abort(WORLD, 4);
    pause(); // MPICH 5 returns, and leaves the killing to its launcher
}
static void by_signal(void) { raise(SIGKILL); }
static void exits(void) { desert(by_exit); }
static void aborts(void) { desert(by_abort); }
static void is_killed(void) { desert(by_signal); }

// The child's calls must neither count nor crash, and it must not keep the rank looking alive.
static void forks(void) {
    barrier();
    int status = 0;
    pid_t child = fork();
    if (child == 0) {
        MPI_Request none = MPI_REQUEST_NULL;
        _exit(MPI_Wait(&none, MPI_STATUS_IGNORE));
    }
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    barrier();
}

static jmp_buf escape;

static void jump_out(MPI_Comm *comm, int *code, ...) {
    (void)comm, (void)code;
    longjmp(escape, 1);
}

// An error handler leaves a wrapper without returning through it.
static void unwinds(void) {
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(jump_out, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    if (!setjmp(escape)) {
        MPI_Send(&ring, 1, MPI_INT, ring.size, 0, WORLD);
    }
    barrier(); // from deeper in the stack than the abandoned call
    CALL(Barrier, 0, WORLD);
}

static int collective_in_callback(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)value, (void)state;
    int one = 1;
    MPI_Allreduce(MPI_IN_PLACE, &one, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK(one == ring.size);
    return MPI_SUCCESS;
}

// Libraries clean up from an attribute of MPI_COMM_SELF, inside MPI_Finalize.
static void calls_back(void) {
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, collective_in_callback, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

// Only rank 0 makes a call, so a profiler that compares notes at the end would hang.
static void is_lopsided(void) {
    if (ring.rank == 0) {
        CALL(Barrier, 0, MPI_COMM_SELF);
    }
}

static void print_process_state(void) {
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    while (status && fgets(line, sizeof line, status)) {
        if (ring.rank == 0 && (strstr(line, "SigBlk") || strstr(line, "SigIgn") || strstr(line, "SigCgt") ||
                               strstr(line, "Threads") || strstr(line, "Umask"))) {
            fputs(line, stdout);
        }
    }
    CHECK(status && fclose(status) == 0);
}

// A clean-up daemon removes the segments in mid-run, after the collector has had time to open them.
static void loses_its_file(void) {
    sleep(2);
    barrier();
    const char *path = getenv("COMMPROF_DIR");
    DIR *directory = path ? opendir(path) : NULL;
    for (struct dirent *entry; directory && (entry = readdir(directory));) {
        unlinkat(dirfd(directory), entry->d_name, 0);
    }
    CHECK(directory && closedir(directory) == 0);
    barrier();
}

// 600 communicators, each with 3 sites and 11 sizes: more than the probe's tables hold.
static void overflows(void) {
    static char data[1024];
    for (int i = 0; i < 600; i++) {
        MPI_Comm comm;
        CALL(Comm_dup, 0, MPI_COMM_SELF, &comm);
        for (int size = 1; size <= 1024; size *= 2) {
            CALL(Bcast, size, data, size, MPI_CHAR, 0, comm);
            CALL(Allreduce, size, MPI_IN_PLACE, data, size, MPI_BYTE, MPI_BOR, comm);
            CALL(Allgather, size, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, data, size, MPI_CHAR, comm);
        }
        CALL(Comm_free, 0, &comm);
    }
}

static void polls_a_lot(void) {
    int flag;
    long left = 300000;
    POLL(Iprobe, --left == 0, MPI_ANY_SOURCE, 0, WORLD, &flag, MPI_STATUS_IGNORE);
}

// A poll that is quick many times and then slow, because it runs a callback of 20 ms.
static int slow_status(void *state, MPI_Status *status) {
    (void)state;
    usleep(20000);
    MPI_Status_set_cancelled(status, 0);
    return MPI_Status_set_elements(status, MPI_BYTE, 0);
}

static int no_clean_up(void *state) { return state ? MPI_ERR_OTHER : MPI_SUCCESS; }
static int no_cancel(void *state, int done) { return no_clean_up(state) * done; }

static void polls_unevenly(void) {
    for (int round = 0; round < 10; round++) {
        int flag;
        long left = 20000;
        MPI_Request request;
        MPI_Status status;
        MPI_Grequest_start(slow_status, no_clean_up, no_cancel, NULL, &request);
        POLL(Test, flag || (--left == 0 && MPI_Grequest_complete(request) != MPI_SUCCESS), &request, &flag, &status);
        usleep(20000);
    }
}

// More bytes than an int can count.
static void sends_3_gib(void) {
#if MPI_VERSION >= 4
    const MPI_Count size = 3LL << 30;
    char *data = calloc(1, size);
    CHECK(data);
    if (ring.rank == 0) {
        expect_calls("Send", 1, size);
        expect_messages(0, 1, 1, size);
        MPI_Send_c(data, size, MPI_CHAR, 1, 0, WORLD);
    } else {
        expect_calls("Recv", 1, 0);
        MPI_Recv_c(data, size, MPI_CHAR, 0, 0, WORLD, MPI_STATUS_IGNORE);
    }
    free(data);
#endif
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } hazards[] = {
        {"exit", exits},
        {"abort", aborts},
        {"kill", is_killed},
        {"fork", forks},
        {"unwind", unwinds},
        {"callback", calls_back},
        {"lopsided", is_lopsided},
        {"state", print_process_state},
        {"unlink", loses_its_file},
        {"overflow", overflows},
        {"poll", polls_a_lot},
        {"huge", sends_3_gib},
        {"uneven", polls_unevenly},
    };
    size_t chosen = 0;
    while (argc > 1 && strcmp(argv[1], hazards[chosen].name) != 0) {
        CHECK(++chosen < sizeof hazards / sizeof *hazards);
    }
    ring = start();
    hazards[chosen].run();
    int finalized = 0;
    CHECK(finish() == MPI_SUCCESS && MPI_Finalized(&finalized) == MPI_SUCCESS && finalized);
    return 0;
}
