// Prints the nanoseconds that a preloaded library adds to each call, for an exchange with self and
// for an empty poll. With an argument, it prints those added for each neighbour of a neighbourhood collective.
// Batches through the library and past it alternate, so both see the same machine.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "unwrapped.h"

// A batch outlasts the probe's period between stack samples, so that their cost is in every one.
enum { BATCHES = 101, ROUNDS = 40000, NEIGHBORS = 6 };

static MPI_Comm grid;

static __typeof__(&MPI_Irecv) bare_Irecv;
static __typeof__(&MPI_Send) bare_Send;
static __typeof__(&MPI_Wait) bare_Wait;
static __typeof__(&MPI_Iprobe) bare_Iprobe;
static __typeof__(&MPI_Neighbor_alltoall) bare_Neighbor_alltoall;

#define EXCHANGE(prefix)                                                                                               \
    static void exchange_##prefix(void) {                                                                              \
        double out = 0;                                                                                                \
        double in;                                                                                                     \
        MPI_Request request;                                                                                           \
        for (int round = 0; round < ROUNDS; round++) {                                                                 \
            prefix##_Irecv(&in, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &request);                                        \
            prefix##_Send(&out, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);                                                  \
            prefix##_Wait(&request, MPI_STATUS_IGNORE);                                                                \
        }                                                                                                              \
    }

#define POLL(prefix)                                                                                                   \
    static void poll_##prefix(void) {                                                                                  \
        int flag;                                                                                                      \
        for (int call = 0; call < 3 * ROUNDS; call++) {                                                                \
            prefix##_Iprobe(0, 0, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);                                           \
        }                                                                                                              \
    }

#define HALO(prefix)                                                                                                   \
    static void halo_##prefix(void) {                                                                                  \
        double out[NEIGHBORS] = {0};                                                                                   \
        double in[NEIGHBORS];                                                                                          \
        for (int call = 0; call < 3 * ROUNDS / NEIGHBORS; call++) {                                                    \
            prefix##_Neighbor_alltoall(out, 1, MPI_DOUBLE, in, 1, MPI_DOUBLE, grid);                                   \
        }                                                                                                              \
    }

EXCHANGE(MPI)
EXCHANGE(bare)
POLL(MPI)
POLL(bare)
HALO(MPI)
HALO(bare)

static double nanoseconds_per_call(void (*batch)(void)) {
    struct timespec start;
    struct timespec stop;
    clock_gettime(CLOCK_MONOTONIC, &start);
    batch();
    clock_gettime(CLOCK_MONOTONIC, &stop);
    return ((double)(stop.tv_sec - start.tv_sec) * 1e9 + (double)(stop.tv_nsec - start.tv_nsec)) / (3 * ROUNDS);
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// A slow profiler gets fewer batches: about two seconds' worth.
static double median_added(void (*wrapped)(void), void (*bare)(void)) {
    double added[BATCHES];
    int count = 0;
    for (double spent = 0; count < BATCHES && (count < 3 || spent * 3 * ROUNDS < 2e9); count++) {
        double with = nanoseconds_per_call(wrapped);
        added[count] = with - nanoseconds_per_call(bare);
        spent += with;
    }
    qsort(added, (size_t)count, sizeof *added, ascending);
    return added[count / 2];
}

int main(int argc, char **argv) {
    bare_Irecv = UNWRAPPED(Irecv);
    bare_Send = UNWRAPPED(Send);
    bare_Wait = UNWRAPPED(Wait);
    bare_Iprobe = UNWRAPPED(Iprobe);
    bare_Neighbor_alltoall = UNWRAPPED(Neighbor_alltoall);
    MPI_Init(&argc, &argv);
    if (argc > 1) {
        MPI_Cart_create(MPI_COMM_WORLD, 3, (int[]){1, 1, 1}, (int[]){1, 1, 1}, 0, &grid);
        printf("added %f to %f\n", median_added(halo_MPI, halo_bare), nanoseconds_per_call(halo_bare));
    } else {
        double exchange = median_added(exchange_MPI, exchange_bare);
        printf("added %f %f\n", exchange, median_added(poll_MPI, poll_bare));
    }
    return MPI_Finalize();
}
