// Each rank reads the clock for 60 s, and the first prints the share of that time in which some rank was kept from
// doing so. That is what ranks lose that wait for each other at every step.
#include <mpi.h>
#include <stdio.h>

#include "effort.h"

int main(int argc, char **argv) {
    const double length = 60, longest_reading = 1e-6;
    double lost = 0, all = 0;
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (double now = seconds_on(CLOCK_MONOTONIC), end = now + length; now < end;) {
        double before = now;
        now = seconds_on(CLOCK_MONOTONIC);
        lost += now - before > longest_reading ? now - before : 0;
    }
    MPI_Reduce(&lost, &all, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0) {
        printf("%f\n", all / length);
    }
    return MPI_Finalize();
}
