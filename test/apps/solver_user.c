// Reaches MPI only through solver.c, from two places.
#include <mpi.h>
#include <stddef.h>

int solver_solve(void);

static int predict(void) { return solver_solve() + 1; }

static int correct(void) { return solver_solve() + 2; }

int main(void) {
    MPI_Init(NULL, NULL);
    predict();
    correct();
    return MPI_Finalize();
}
