// Uses MPI only if some is linked in.
#include <stdio.h>

int MPI_Init(void *argc, void *argv) __attribute__((weak));
void mpi_barrier_(const int *comm, int *error) __attribute__((weak));

int main(void) {
    puts(MPI_Init || mpi_barrier_ ? "parallel" : "serial");
    return 0;
}
