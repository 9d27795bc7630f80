// Two parents spawn two children, and each parent sends 40 bytes to one of them.
#include "expect.h"

int main(int argc, char **argv) {
    (void)argc;
    int values[10] = {0};
    struct ring ring = start();
    MPI_Comm others;
    MPI_Comm_get_parent(&others);
    if (others == MPI_COMM_NULL) {
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &others, MPI_ERRCODES_IGNORE);
        MPI_Send(values, 10, MPI_INT, ring.rank, 0, others);
    } else {
        MPI_Recv(values, 10, MPI_INT, ring.rank, 0, others, MPI_STATUS_IGNORE);
        MPI_Sendrecv_replace(values, 1, MPI_INT, ring.next, 0, ring.previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Comm_disconnect(&others);
    return finish();
}
