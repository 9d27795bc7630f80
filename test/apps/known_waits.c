// Prints the true seconds of waiting in one kind of call, summed over 2 ranks of one node. A call waits from its
// entry until its partner's, and both ranks read the same clock.
// usage: known_waits recv|waitall|allreduce|bcast BYTES MEAN_DELAY_IN_MICROSECONDS always|sometimes
#include <string.h>

#include "effort.h"
#include "expect.h"
#include "unwrapped.h"

// A trace needs to see the sends too.
#ifndef SEND
#define SEND UNWRAPPED(Send)
#endif

enum { ROUNDS = 400 };

static char out[1 << 20];
static char in[1 << 20];
static __typeof__(&MPI_Send) send;

static void exchange(const char *call, int rank, int bytes) {
    MPI_Request requests[2];
    if (strcmp(call, "recv") == 0 && rank == 0) {
        send(out, bytes, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
    } else if (strcmp(call, "recv") == 0) {
        MPI_Recv(in, bytes, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else if (strcmp(call, "waitall") == 0) {
        MPI_Irecv(in, bytes, MPI_CHAR, 1 - rank, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(out, bytes, MPI_CHAR, 1 - rank, 0, MPI_COMM_WORLD, &requests[1]);
        MPI_Status statuses[2];
        MPI_Waitall(2, requests, statuses);
    } else if (strcmp(call, "allreduce") == 0) {
        MPI_Allreduce(out, in, bytes / 4, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    } else {
        MPI_Bcast(out, bytes, MPI_CHAR, 0, MPI_COMM_WORLD);
    }
}

int main(int argc, char **argv) {
    static double entries[2][ROUNDS];
    CHECK(argc == 5);
    int bytes = (int)strtol(argv[2], NULL, 10);
    double delay = strtod(argv[3], NULL) / 1e6;
    MPI_Init(NULL, NULL);
    int rank = ring_of(MPI_COMM_WORLD).rank;
    __auto_type barrier = UNWRAPPED(Barrier);
    send = SEND;
    unsigned seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        barrier(MPI_COMM_WORLD);
        double length = delay * (0.5 + (double)rand_r(&seed) / RAND_MAX);
        int late = strcmp(argv[4], "always") == 0 ? 0 : rand_r(&seed) % 2;
        for (double end = seconds_on(CLOCK_MONOTONIC) + length; rank == late && seconds_on(CLOCK_MONOTONIC) < end;) {
        }
        entries[rank][round] = seconds_on(CLOCK_MONOTONIC);
        exchange(argv[1], rank, bytes);
    }
    UNWRAPPED(Allgather)(MPI_IN_PLACE, 0, MPI_DOUBLE, entries, ROUNDS, MPI_DOUBLE, MPI_COMM_WORLD);
    // Rank 0 waits for rank 1 in all but a plain receive, and a broadcast small enough to be sent at once.
    int both_wait = strcmp(argv[1], "recv") != 0 && (strcmp(argv[1], "bcast") != 0 || bytes > 4096);
    double waited = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double lead = entries[0][round] - entries[1][round];
        waited += lead > 0 ? lead : both_wait ? -lead : 0;
    }
    if (rank == 0) {
        printf("%f\n", waited);
    }
    return MPI_Finalize();
}
