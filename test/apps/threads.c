// Threads that all call MPI at once, on communicators of their own.
// usage: threads THREADS ROUNDS
#include <pthread.h>

#include "expect.h"

enum { MOST_THREADS = 400 };

static int rounds;
static int rank;
static pthread_barrier_t all_alive;

static void *work(void *argument) {
    MPI_Comm own = *(MPI_Comm *)argument;
    int self = ring_of(own).rank;
    pthread_barrier_wait(&all_alive);
    for (int round = 0; round < rounds; round++) {
        int out[3] = {round};
        int in[3];
        int flag;
        MPI_Request requests[2];
        MPI_Status statuses[2];
        MPI_Irecv(in, 3, MPI_INT, self, 0, own, &requests[0]);
        MPI_Send_init(out, 3, MPI_INT, self, 0, own, &requests[1]);
        MPI_Start(&requests[1]);
        MPI_Iprobe(self, 1, own, &flag, statuses);
        MPI_Waitall(2, requests, statuses);
        MPI_Request_free(&requests[1]);
        CHECK(in[0] == round);
    }
    return NULL;
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    int count = (int)strtol(argv[1], NULL, 10);
    rounds = (int)strtol(argv[2], NULL, 10);
    int level;
    CALL(Init_thread, 0, &argc, &argv, MPI_THREAD_MULTIPLE, &level);
    MPI_Query_thread(&level);
    CHECK(level == MPI_THREAD_MULTIPLE && count <= MOST_THREADS);
    rank = ring_of(MPI_COMM_WORLD).rank;

    pthread_barrier_init(&all_alive, NULL, (unsigned)count);
    static pthread_t threads[MOST_THREADS];
    static MPI_Comm comms[MOST_THREADS];
    for (int i = 0; i < count; i++) {
        CALL(Comm_dup, 0, MPI_COMM_SELF, &comms[i]);
    }
    for (int i = 0; i < count; i++) {
        CHECK(pthread_create(&threads[i], NULL, work, &comms[i]) == 0);
    }
    for (int i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
        CALL(Comm_free, 0, &comms[i]);
    }

    long total = (long)count * rounds;
    const char *const names[] = {"Irecv", "Send_init", "Iprobe", "Waitall", "Request_free"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        expect_calls(names[i], total, 0);
    }
    expect_calls("Start", total, 12 * total);
    expect_messages(rank, rank, total, 12 * total);
    return finish();
}
