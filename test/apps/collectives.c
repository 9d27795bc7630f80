// Every collective in every form, with null wherever MPI ignores an argument. Run on 3 ranks.
#include "expect.h"

#define WORLD MPI_COMM_WORLD
#define NO_TYPE MPI_DATATYPE_NULL

#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION == 4
#include <mpi-ext.h>
#define CREATE(call, name, ...) (expect_calls(#name, 1, 0), MPIX_##name(__VA_ARGS__))
#else
#define CREATE(call, name, ...) call(name, 0, __VA_ARGS__)
#endif

#define PERSISTENTLY(call, name, bytes, ...)                                                                           \
    CREATE(call, name##_init, __VA_ARGS__, MPI_INFO_NULL, &request);                                                   \
    CALL(Start, bytes, &request);                                                                                      \
    CALL(Wait, 0, &request, MPI_STATUS_IGNORE);                                                                        \
    CALL(Request_free, 0, &request)

#define FORMS(call, name, immediate, bytes, ...)                                                                       \
    call(name, bytes, __VA_ARGS__);                                                                                    \
    call(immediate, bytes, __VA_ARGS__, &request);                                                                     \
    CALL(Wait, 0, &request, MPI_STATUS_IGNORE);                                                                        \
    PERSISTENTLY(call, name, bytes, __VA_ARGS__)

#define ALL_FORMS(...) FORMS(COUNTED, __VA_ARGS__)

static int rank;
static MPI_Request request;
static int out[100];
static int in[100];
static const count_t growing[3] = {1, 2, 3};
static const displacement_t places[3] = {0, 16, 32};
static const MPI_Datatype mixed[3] = {MPI_CHAR, MPI_SHORT, MPI_INT};

static void reductions(void) {
    ALL_FORMS(Reduce, Ireduce, 12, out, in, 3, MPI_INT, MPI_SUM, 1, WORLD);
    ALL_FORMS(Allreduce, Iallreduce, 16, out, in, 4, MPI_INT, MPI_SUM, WORLD);
    ALL_FORMS(Scan, Iscan, 20, out, in, 5, MPI_INT, MPI_SUM, WORLD);
    ALL_FORMS(Exscan, Iexscan, 24, out, in, 6, MPI_INT, MPI_SUM, WORLD);
    ALL_FORMS(Reduce_scatter, Ireduce_scatter, 24, out, in, growing, MPI_INT, MPI_SUM, WORLD);
    ALL_FORMS(Reduce_scatter_block, Ireduce_scatter_block, 84, out, in, 7, MPI_INT, MPI_SUM, WORLD);
    COUNTED(Allreduce, 32, MPI_IN_PLACE, in, 8, MPI_INT, MPI_SUM, WORLD);
}

static void rooted(void) {
    long mine = 4L * (rank + 1);
    ALL_FORMS(Bcast, Ibcast, rank == 1 ? 40 : 0, in, 10, MPI_INT, 1, WORLD);
    if (rank == 1) {
        ALL_FORMS(Gather, Igather, 8, MPI_IN_PLACE, 77, NO_TYPE, in, 2, MPI_INT, 1, WORLD);
        ALL_FORMS(Gatherv, Igatherv, mine, MPI_IN_PLACE, 77, NO_TYPE, in, growing, places, MPI_INT, 1, WORLD);
        ALL_FORMS(Scatter, Iscatter, 36, out, 3, MPI_INT, MPI_IN_PLACE, 77, NO_TYPE, 1, WORLD);
        ALL_FORMS(Scatterv, Iscatterv, 24, out, growing, places, MPI_INT, MPI_IN_PLACE, 77, NO_TYPE, 1, WORLD);
    } else {
        ALL_FORMS(Gather, Igather, 8, out, 2, MPI_INT, NULL, 77, NO_TYPE, 1, WORLD);
        ALL_FORMS(Gatherv, Igatherv, mine, out, rank + 1, MPI_INT, NULL, NULL, NULL, NO_TYPE, 1, WORLD);
        ALL_FORMS(Scatter, Iscatter, 0, NULL, 77, NO_TYPE, in, 3, MPI_INT, 1, WORLD);
        ALL_FORMS(Scatterv, Iscatterv, 0, NULL, NULL, NULL, NO_TYPE, in, rank + 1, MPI_INT, 1, WORLD);
    }
}

static void all_to_all(void) {
    long mine = 4L * (rank + 1);
    const count_t from_each[3] = {rank + 1, rank + 1, rank + 1};
    const count_t symmetric[3] = {rank + 1, rank + 2, rank + 3};
    const MPI_Datatype own_type[3] = {mixed[rank], mixed[rank], mixed[rank]};
    const MPI_Datatype shorts[3] = {MPI_SHORT, MPI_SHORT, MPI_SHORT};
    FORMS(CALL, Barrier, Ibarrier, 0, WORLD);
    ALL_FORMS(Allgather, Iallgather, 20, out, 5, MPI_INT, in, 5, MPI_INT, WORLD);
    ALL_FORMS(Allgatherv, Iallgatherv, mine, out, rank + 1, MPI_INT, in, growing, places, MPI_INT, WORLD);
    ALL_FORMS(Alltoall, Ialltoall, 24, out, 2, MPI_INT, in, 2, MPI_INT, WORLD);
    ALL_FORMS(Alltoallv, Ialltoallv, 24, out, growing, places, MPI_INT, in, from_each, places, MPI_INT, WORLD);
    ALL_FORMS(Alltoallw, Ialltoallw, 1 + 4 + 12, out, growing, places, mixed, in, from_each, places, own_type, WORLD);

    COUNTED(Allgather, 28, MPI_IN_PLACE, 77, NO_TYPE, in, 7, MPI_INT, WORLD);
    COUNTED(Allgatherv, mine, MPI_IN_PLACE, 77, NO_TYPE, in, growing, places, MPI_INT, WORLD);
    COUNTED(Alltoall, 36, MPI_IN_PLACE, 77, NO_TYPE, in, 3, MPI_INT, WORLD);
    COUNTED(Alltoallv, 4L * (3 * rank + 6), MPI_IN_PLACE, NULL, NULL, NO_TYPE, in, symmetric, places, MPI_INT, WORLD);
    COUNTED(Alltoallw, 2L * (3 * rank + 6), MPI_IN_PLACE, NULL, NULL, NULL, in, symmetric, places, shorts, WORLD);
}

// `count` is how many of the rank's neighbours exist.
static void neighbours(MPI_Comm comm, long count) {
    const count_t twos[2] = {2, 2};
    const MPI_Aint offsets[2] = {0, 16};
    const MPI_Datatype shorts[2] = {MPI_SHORT, MPI_SHORT};
    ALL_FORMS(Neighbor_allgather, Ineighbor_allgather, 12, out, 3, MPI_INT, in, 3, MPI_INT, comm);
    ALL_FORMS(Neighbor_allgatherv, Ineighbor_allgatherv, 8, out, 2, MPI_INT, in, twos, places, MPI_INT, comm);
    ALL_FORMS(Neighbor_alltoall, Ineighbor_alltoall, 20 * count, out, 5, MPI_INT, in, 5, MPI_INT, comm);
    ALL_FORMS(Neighbor_alltoallv, Ineighbor_alltoallv, 8 * count, out, twos, places, MPI_INT, in, twos, places, MPI_INT,
              comm);
    ALL_FORMS(Neighbor_alltoallw, Ineighbor_alltoallw, 4 * count, out, twos, offsets, shorts, in, twos, offsets, shorts,
              comm);
    CALL(Comm_free, 0, &comm);
}

static void topologies(struct ring ring) {
    MPI_Comm comm;
    CALL(Cart_create, 0, WORLD, 1, (int[]){3}, (int[]){0}, 0, &comm);
    neighbours(comm, rank == 1 ? 2 : 1);
    CALL(Graph_create, 0, WORLD, 3, (int[]){2, 3, 4}, (int[]){1, 2, 0, 0}, 0, &comm);
    neighbours(comm, rank == 0 ? 2 : 1);
    CALL(Dist_graph_create_adjacent, 0, WORLD, 1, &ring.previous, (int[]){1}, 1, &ring.next, (int[]){1}, MPI_INFO_NULL,
         0, &comm);
    neighbours(comm, 1);
}

// Ranks 0 and 1 face rank 2. Rank 0 is the root, so rank 1 takes no part.
static void across_groups(void) {
    MPI_Comm half;
    MPI_Comm across;
    CALL(Comm_split, 0, WORLD, rank == 2, 0, &half);
    CALL(Intercomm_create, 0, half, 0, WORLD, rank == 2 ? 0 : 2, 0, &across);
    int root = (int[]){MPI_ROOT, MPI_PROC_NULL, 0}[rank];
    COUNTED(Bcast, rank == 0 ? 44 : 0, in, 11, MPI_INT, root, across);
    COUNTED(Reduce, rank == 2 ? 48 : 0, out, in, 12, MPI_INT, MPI_SUM, root, across);
    COUNTED(Gather, rank == 2 ? 52 : 0, out, 13, MPI_INT, in, 13, MPI_INT, root, across);
    COUNTED(Scatter, rank == 0 ? 56 : 0, out, 14, MPI_INT, in, 14, MPI_INT, root, across);
    COUNTED(Alltoall, rank == 2 ? 120 : 60, out, 15, MPI_INT, in, 15, MPI_INT, across);
    CALL(Comm_free, 0, &across);
    CALL(Comm_free, 0, &half);
}

int main(void) {
    struct ring ring = start();
    CHECK(ring.size == 3);
    rank = ring.rank;
    reductions();
    rooted();
    all_to_all();
    topologies(ring);
    across_groups();
    return finish();
}
