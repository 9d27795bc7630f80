// An exchange and a reduction in a loop, with knobs that each plant one cause of a slowdown.
// The knobs are variables, so that the command line gives nothing away. WORK_FACTOR is set when it is built.
#include "effort.h"

#include <mpi.h>
#include <stdlib.h>

#ifndef WORK_FACTOR
#define WORK_FACTOR 1
#endif

static double knob(const char *name, double usual) {
    const char *value = getenv(name);
    return value ? strtod(value, NULL) : usual;
}

static char out[1 << 20], in[1 << 20];

__attribute__((noinline)) static void exchange(int rank, int size, int messages, int bytes) {
    for (int i = 0; i < messages; i++) {
        MPI_Request requests[2];
        MPI_Irecv(in, bytes, MPI_BYTE, (rank + size - 1) % size, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(out, bytes, MPI_BYTE, (rank + 1) % size, 0, MPI_COMM_WORLD, &requests[1]);
        MPI_Status statuses[2];
        MPI_Waitall(2, requests, statuses);
    }
}

__attribute__((noinline)) static double residual(double own) {
    double sum = 0;
    MPI_Allreduce(&own, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sum;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank = 0;
    int size = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    double work = (WORK_FACTOR * knob("WORK", 0.01)) + (rank == size - 1 ? knob("LATE", 0) : 0);
    double sum = 0;
    for (int step = 0; step < (int)knob("STEPS", 40); step++) {
        compute(work);
        sum += residual(step);
        exchange(rank, size, (int)knob("MESSAGES", 500), (int)knob("BYTES", 1000));
    }
    MPI_Finalize();
    return sum < 0;
}
