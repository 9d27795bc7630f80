// Each rank sends itself messages that a trace cannot shorten. The first then runs a command, while the others wait.
// usage: busy_then MESSAGES COMMAND
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int rank;
    int status = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (long i = 0, messages = strtol(argv[1], NULL, 10); i < messages; i++) {
        int tag = (int)(i % 30000);
        MPI_Sendrecv(NULL, 0, MPI_INT, rank, tag, NULL, 0, MPI_INT, rank, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        status = system(argv[2]); // NOLINT(cert-env33-c): the test gives the command
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return status != 0;
}
