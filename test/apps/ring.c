// Known traffic for the cluster's tests. Rank r sends 10 messages of 1000 (r + 1) bytes to the next rank.
// usage: ring [STATUS | hang | until FILE]
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char out[64000];
static char in[64000];

int main(int argc, char **argv) {
    int rank;
    int size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int round = 0; round < 10; round++) {
        MPI_Request request;
        MPI_Irecv(in, sizeof in, MPI_CHAR, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &request);
        MPI_Send(out, 1000 * (rank + 1), MPI_CHAR, (rank + 1) % size, 0, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    double sums[3] = {rank, 1, 0};
    MPI_Allreduce(MPI_IN_PLACE, sums, 3, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Bcast(in, 25, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        printf("%g ranks add up to %g\n", sums[1], sums[0]);
        fflush(stdout);
    }
    if (argc > 1 && strcmp(argv[1], "hang") == 0) {
        MPI_Recv(in, 1, MPI_CHAR, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    while (argc > 2 && strcmp(argv[1], "until") == 0 && access(argv[2], F_OK) != 0) {
        usleep(100000);
    }
    MPI_Finalize();
    return argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
}
