// What a trace must follow, or stop at. The argument chooses, and each prints what MPI told it. Run on 1 rank.
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "expect.h"

#define WORLD MPI_COMM_WORLD

static int out[2000];
static int in[2000];

static void exchange(int count, int tag) {
    MPI_Request request;
    MPI_Irecv(in, 2000, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
    MPI_Send(out, count, MPI_INT, 0, tag, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

// Its sizes outnumber the steps that a trace remembers, and its bytes a low limit on file size.
static void is_long(void) {
    for (int round = 0; round < 200000; round++) {
        exchange(round % 1999, round % 7);
    }
}

static void is_killed(void) {
    MPI_Request request;
    MPI_Irecv(in, 1, MPI_INT, MPI_ANY_SOURCE, 9, WORLD, &request);
    raise(SIGKILL);
}

static void polls(void) {
    int flag;
    MPI_Request request;
    MPI_Irecv(in, 1, MPI_INT, 0, 0, WORLD, &request);
    for (int round = 0; round < 50000; round++) {
        MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
        MPI_Iprobe(0, 1, WORLD, &flag, MPI_STATUS_IGNORE);
    }
    MPI_Send(out, 1, MPI_INT, 0, 0, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void forks(void) {
    pid_t child = fork();
    if (child == 0) {
        int flag;
        MPI_Request none = MPI_REQUEST_NULL;
        _exit(MPI_Test(&none, &flag, MPI_STATUS_IGNORE));
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void pauses(void) {
    MPI_Request request;
    MPI_Irecv(in, 1, MPI_INT, 0, 0, WORLD, &request);
    MPI_Pcontrol(0);
    MPI_Send(out, 1, MPI_INT, 0, 0, WORLD);
    MPI_Pcontrol(1);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void *exchange_in_turn(void *lock) {
    for (int round = 0; round < 500; round++) {
        pthread_mutex_lock(lock);
        exchange(1, round);
        pthread_mutex_unlock(lock);
    }
    return NULL;
}

static void takes_turns(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_t other;
    CHECK(pthread_create(&other, NULL, exchange_in_turn, &lock) == 0);
    exchange_in_turn(&lock);
    pthread_join(other, NULL);
}

static void *receive(void *unused) {
    MPI_Recv(in, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    return unused;
}

// Neither call can return before the other has begun.
static void overlaps(void) {
    pthread_t other;
    CHECK(pthread_create(&other, NULL, receive, NULL) == 0);
    MPI_Ssend(out, 1, MPI_INT, 0, 0, WORLD);
    pthread_join(other, NULL);
}

static void truncates(void) {
    int class;
    MPI_Request requests[2];
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Irecv(in, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &requests[0]);
    MPI_Isend(out, 2, MPI_INT, 0, 0, WORLD, &requests[1]);
    MPI_Error_class(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE), &class);
    printf("error %d\n", class);
    MPI_Error_class(MPI_Recv(in, 1, MPI_INT, 5, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE), &class);
    printf("error %d\n", class);
}

static void fails(void) {
    int class;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Error_class(MPI_Recv(in, -1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE), &class);
    printf("error %d\n", class);
}

static void frees_a_wildcard(void) {
    MPI_Request request;
    MPI_Irecv(in, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &request);
    MPI_Request_free(&request);
    MPI_Ssend(out, 1, MPI_INT, 0, 0, WORLD);
}

// The messages do not fit, which the program never learns.
static void discards(void) {
    for (int cancels = 1; cancels >= 0; cancels--) {
        MPI_Request request;
        MPI_Irecv(in, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &request);
        MPI_Send(out, 2, MPI_INT, 0, 0, WORLD);
        exchange(1, 1);
        if (cancels) {
            MPI_Cancel(&request);
        }
        MPI_Request_free(&request);
    }
}

static void hold(int count) {
    static MPI_Request requests[70000];
    for (int i = 0; i < count; i++) {
        MPI_Irecv(in, 0, MPI_INT, 0, 0, WORLD, &requests[i]);
    }
    for (int i = 0; i < count; i++) {
        MPI_Send(out, 0, MPI_INT, 0, 0, WORLD);
    }
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
}

static void holds_many(void) { hold(65535); }
static void holds_too_many(void) { hold(70000); }

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"long", is_long},     {"kill", is_killed},        {"poll", polls},       {"fork", forks},
        {"pause", pauses},     {"turns", takes_turns},     {"overlap", overlaps}, {"truncate", truncates},
        {"fail", fails},       {"free", frees_a_wildcard}, {"many", holds_many},  {"too-many", holds_too_many},
        {"discard", discards},
    };
    int level;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    exchange(1, 1);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (argc > 1 && strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
        }
    }
    exchange(2, 2);
    puts("done");
    return MPI_Finalize();
}
