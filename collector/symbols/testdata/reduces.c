// Spends its time in short MPI calls, and so often in the probe.
#include <mpi.h>
#include <time.h>

__attribute__((noinline)) static void reduce(void) {
    for (clock_t end = clock() + CLOCKS_PER_SEC / 3; clock() < end;)
        for (int i = 0, sum; i < 10000; i++) MPI_Allreduce(&i, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

int main(int count, char **words) {
    MPI_Init(&count, &words);
    reduce();
    return MPI_Finalize();
}
