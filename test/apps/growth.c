// Reduces N numbers N times, so its calls grow with N and its bytes with the square.
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int size = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
    int *numbers = calloc(size, sizeof *numbers);

    for (int i = 0; i < size; i++) {
        MPI_Allreduce(MPI_IN_PLACE, numbers, size, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
    free(numbers);

    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
