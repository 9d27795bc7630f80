// A library that hides its MPI calls from its callers, as PETSc does. Rank 0 keeps the others waiting.
#include <mpi.h>
#include <unistd.h>

int solver_solve(void) {
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        usleep(150000);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return rank;
}

// For a host that loads this library by hand, and knows nothing of MPI.
int solver_run(void) {
    MPI_Init(NULL, NULL);
    solver_solve();
    return MPI_Finalize();
}
