// The last rank takes 1 GB after a barrier, and every rank then waits to be killed for it.
#include <mpi.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int argc, char **argv) {
    int rank;
    int size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == size - 1) {
        sleep(1); // for the others to leave the barrier
        if (mmap(NULL, 1 << 30, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) ==
            MAP_FAILED) {
            return 1;
        }
    }
    sleep(80);
    return MPI_Finalize();
}
