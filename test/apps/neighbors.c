// Ten exchanges on a periodic 2 by 1 grid, where a rank's neighbours are the other twice and itself twice.
// Three more are empty. Then rank 0, which hears from no one, is late for rank 1. Run on 2 ranks.
#include "effort.h"
#include "expect.h"

int main(void) {
    int out[4] = {0};
    int in[4];
    const int none[4] = {0};
    MPI_Comm grid;
    MPI_Comm one_way;
    MPI_Request request;
    MPI_Init(NULL, NULL);
    struct ring ring = ring_of(MPI_COMM_WORLD);
    MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){2, 1}, (int[]){1, 1}, 0, &grid);
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, ring.rank, &ring.next, (int[]){1}, 1 - ring.rank, &ring.next,
                                   (int[]){1}, MPI_INFO_NULL, 0, &one_way);
    for (int round = 0; round < 10; round++) {
        MPI_Neighbor_allgather(out, 1, MPI_INT, in, 1, MPI_INT, grid);
    }
    MPI_Neighbor_alltoallv(out, none, none, MPI_INT, in, none, none, MPI_INT, grid);
    MPI_Neighbor_alltoall(out, 0, MPI_INT, in, 0, MPI_INT, grid);
    MPI_Ineighbor_alltoall(out, 0, MPI_INT, in, 0, MPI_INT, grid, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    rest(ring.rank == 0 ? 0.5 : 0);
    MPI_Neighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, one_way);
    return MPI_Finalize();
}
