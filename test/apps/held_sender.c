// Each rank sends to the next, works, and then receives from the one before. Eager messages let all work at once, and a
// rendezvous makes them take turns. The work is sleep, so that this holds on a busy machine.
// usage: held_sender BYTES MILLISECONDS_OF_WORK, with 0 bytes for no messages at all
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include "effort.h"

enum { GREETING, MESSAGE, NEVER_SENT, SLICES = 20 };

// Open MPI's shared memory ends even an eager send only when the receiver next calls MPI, so the work looks in.
static void work(double seconds) {
    for (int slice = 0; slice < SLICES; slice++) {
        int arrived;
        MPI_Iprobe(MPI_ANY_SOURCE, NEVER_SENT, MPI_COMM_WORLD, &arrived, MPI_STATUS_IGNORE);
        rest(seconds / SLICES);
    }
}

int main(int argc, char **argv) {
    int bytes = (int)strtol(argv[1], NULL, 10);
    int rank;
    int size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int next = bytes && rank + 1 < size ? rank + 1 : MPI_PROC_NULL;
    int before = bytes && rank > 0 ? rank - 1 : MPI_PROC_NULL;
    char *message = calloc(bytes + 1, 1);
    // Setting up a connection takes both sides.
    MPI_Sendrecv(NULL, 0, MPI_CHAR, next, GREETING, NULL, 0, MPI_CHAR, before, GREETING, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    double start = MPI_Wtime();
    MPI_Send(message, bytes, MPI_CHAR, next, MESSAGE, MPI_COMM_WORLD);
    if (rank == 0) {
        printf("held for %.3f s\n", MPI_Wtime() - start);
    }
    work(strtod(argv[2], NULL) / 1e3);
    MPI_Recv(message, bytes, MPI_CHAR, before, MESSAGE, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    free(message);
    return MPI_Finalize();
}
