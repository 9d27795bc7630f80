// Every way to make a communicator. Each gets one barrier and one ring of messages. Run on 4 ranks.
#include "expect.h"
#include "unwrapped.h"

#define WORLD MPI_COMM_WORLD

static int world_rank;

// The receiver learns the sender's world rank from the payload, which checks the probe's translation.
static void exchange(MPI_Comm comm, int to, int from) {
    static int calls;
    int out[64] = {world_rank};
    int in[64];
    MPI_Status status;
    int count = 1 + calls++ % 64;
    CALL(Sendrecv, 4L * count, out, count, MPI_INT, to, 0, in, 64, MPI_INT, from, 0, comm, &status);
    MPI_Get_count(&status, MPI_INT, &count);
    expect_messages(in[0], world_rank, 1, 4L * count);
}

static void use(MPI_Comm comm) {
    struct ring ring = ring_of(comm);
    exchange(comm, ring.next, ring.previous);
    CALL(Barrier, 0, comm);
    if (ring.rank == 0) {
        fprintf(expectations(), "communicator %d\n", ring.size);
    }
}

// The next communicator then gets the same handle.
static void use_and_free(MPI_Comm comm) {
    if (comm != MPI_COMM_NULL) {
        use(comm);
        CALL(Comm_free, 0, &comm);
    }
}

static void copies(void) {
    MPI_Comm comm;
    MPI_Request request;
    for (int i = 0; i < 2; i++) {
        CALL(Comm_dup, 0, WORLD, &comm);
        use_and_free(comm);
        CALL(Comm_idup, 0, WORLD, &comm, &request);
        CALL(Wait, 0, &request, MPI_STATUS_IGNORE);
        use_and_free(comm);
    }
    MPI_Info info;
    MPI_Info_create(&info);
    CALL(Comm_dup_with_info, 0, WORLD, info, &comm);
    CALL(Comm_set_info, 0, comm, info);
    use_and_free(comm);
#if MPI_VERSION >= 4
    CALL(Comm_idup_with_info, 0, WORLD, info, &comm, &request);
    CALL(Wait, 0, &request, MPI_STATUS_IGNORE);
    use_and_free(comm);
#endif
    MPI_Info_free(&info);
}

static void subsets(void) {
    MPI_Comm comm;
    CALL(Comm_split, 0, WORLD, world_rank % 2, -world_rank, &comm);
    use(comm);
    UNWRAPPED(Comm_free)(&comm); // out of the probe's sight
    CALL(Comm_split, 0, WORLD, world_rank == 1 ? MPI_UNDEFINED : 0, -world_rank, &comm);
    use_and_free(comm);
    CALL(Comm_split_type, 0, WORLD, MPI_COMM_TYPE_SHARED, -world_rank, MPI_INFO_NULL, &comm);
    use_and_free(comm);

    MPI_Group all;
    MPI_Group some;
    MPI_Comm_group(WORLD, &all);
    MPI_Group_incl(all, 3, (int[]){3, 0, 2}, &some);
    CALL(Comm_create, 0, WORLD, some, &comm);
    use_and_free(comm);
    for (int i = 0; i < 2 && world_rank != 1; i++) {
        CALL(Comm_create_group, 0, WORLD, some, 0, &comm);
        use_and_free(comm);
    }
    MPI_Group_free(&some);
    // The same size and ends as the last, with another member between.
    MPI_Group_incl(all, 3, (int[]){3, 1, 2}, &some);
    if (world_rank != 0) {
        CALL(Comm_create_group, 0, WORLD, some, 0, &comm);
        use_and_free(comm);
    }
    MPI_Group_free(&some);
    MPI_Group_free(&all);
}

static void topologies(void) {
    MPI_Comm grid;
    MPI_Comm comm;
    CALL(Cart_create, 0, WORLD, 2, (int[]){2, 2}, (int[]){1, 1}, 1, &grid);
    CALL(Cart_sub, 0, grid, (int[]){1, 0}, &comm);
    use_and_free(comm);
    use_and_free(grid);
#ifndef WITHOUT_DIST_GRAPH_CREATE // MVAPICH 4.1 hangs in this call, with or without a profiler
    CALL(Dist_graph_create, 0, WORLD, 1, &world_rank, (int[]){1}, (int[]){(world_rank + 1) % 4}, (int[]){1},
         MPI_INFO_NULL, 0, &comm);
    use_and_free(comm);
#endif
}

static void two_groups(void) {
    MPI_Comm half;
    MPI_Comm across;
    MPI_Comm merged;
    CALL(Comm_split, 0, WORLD, world_rank % 2, 0, &half);
    CALL(Intercomm_create, 0, half, 0, WORLD, 1 - world_rank % 2, 0, &across);
    exchange(across, 1 - world_rank / 2, MPI_ANY_SOURCE);
    CALL(Barrier, 0, across);
    if (world_rank == 0) {
        fprintf(expectations(), "communicator 4\n");
    }
    CALL(Intercomm_merge, 0, across, world_rank % 2, &merged);
    use_and_free(merged);
    CALL(Comm_free, 0, &across);
    CALL(Comm_free, 0, &half);
}

int main(void) {
    world_rank = start().rank;
    use(WORLD);
    use(MPI_COMM_SELF);
    copies();
    subsets();
    topologies();
    two_groups();
    return finish();
}
