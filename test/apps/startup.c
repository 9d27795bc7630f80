// Prints the milliseconds that starting and ending MPI take. With an argument it stays, and makes a call every second.
// With two, it also computes for a hundredth of the time.
#include <mpi.h>
#include <stdio.h>

#include "effort.h"

int main(int argc, char **argv) {
    double start = seconds_on(CLOCK_MONOTONIC);
    MPI_Init(&argc, &argv);
    while (argc > 1) {
        MPI_Barrier(MPI_COMM_SELF);
        compute(argc > 2 ? 0.01 : 0);
        rest(1);
    }
    MPI_Finalize();
    printf("%f\n", 1000 * (seconds_on(CLOCK_MONOTONIC) - start));
    return 0;
}
