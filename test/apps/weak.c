// Uses MPI only if some is linked in.
#include <stdio.h>

int MPI_Init(void *argc, void *argv) __attribute__((weak));
void mpi_barrier_(const int *comm, int *error) __attribute__((weak));

int main(void) {
    if (!MPI_Init || !mpi_barrier_) {
        puts("serial");
        return 0;
    }
    int comm = 0;
    int error = 0;
    mpi_barrier_(&comm, &error);
    puts(MPI_Init(NULL, NULL) != 0 && error != 0 ? "MPI refused" : "MPI started");
    return 0;
}
