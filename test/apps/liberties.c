// What libraries let programs get away with, and ways to wait. Run on 3 ranks.
// usage: liberties BYTES [die], where the library sends that many bytes eagerly
#include <signal.h>
#include <unistd.h>

#include "expect.h"

#define WORLD MPI_COMM_WORLD

static char out[1 << 20];
static char in[1 << 20];

static void exchange_head_on(int rank, int bytes) {
    MPI_Send(out, bytes, MPI_CHAR, (rank + 1) % 3, 0, WORLD);
    MPI_Recv(in, bytes, MPI_CHAR, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(out, 1 << 20, MPI_CHAR, rank, 1, in, 1 << 20, MPI_CHAR, rank, 1, WORLD, MPI_STATUS_IGNORE);
}

static void leave_early(int rank) {
    usleep(1000 * rank);
    MPI_Bcast(out, 8, MPI_CHAR, 0, WORLD);
    MPI_Bcast(out, 0, MPI_CHAR, 2, WORLD);
    MPI_Allreduce(out, in, 0, MPI_INT, MPI_MAX, WORLD);
    MPI_Reduce(out, in, 1, MPI_INT, MPI_MAX, 2, WORLD);
    MPI_Scan(out, in, 1, MPI_INT, MPI_MAX, WORLD);
    usleep(1000 * (2 - rank));
}

static void spin(int rank) {
    MPI_Request request = MPI_REQUEST_NULL;
    usleep(rank == 0 ? 5000 : 0);
    MPI_Ibarrier(WORLD, &request);
    for (int done = 0; !done;) {
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
}

int main(int argc, char **argv) {
    CHECK(argc >= 2);
    MPI_Init(NULL, NULL);
    int rank = ring_of(WORLD).rank;
    for (int round = 0; round < 10; round++) {
        exchange_head_on(rank, (int)strtol(argv[1], NULL, 10));
        leave_early(rank);
        spin(rank);
        if (argc > 2 && round == 5 && rank == 1) {
            (void)raise(SIGKILL);
        }
    }
    if (rank == 0) {
        MPI_Send(out, 8, MPI_CHAR, 1, 2, WORLD); // never received
    }
    MPI_Barrier(WORLD);
    return MPI_Finalize();
}
