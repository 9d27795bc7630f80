// MPI Sessions, alone or (with an argument) around MPI_Init. Run on 2 ranks.
#include "expect.h"

static void pass_around(MPI_Comm comm, int world_rank) {
    int values[4] = {0};
    struct ring ring = ring_of(comm);
    CALL(Sendrecv_replace, 16, values, 4, MPI_INT, ring.next, 0, ring.previous, 0, comm, MPI_STATUS_IGNORE);
    expect_messages(world_rank, 1 - world_rank, 1, 16);
}

static void use(MPI_Session session) {
    int rank;
    MPI_Group world;
    MPI_Group reversed;
    MPI_Comm comm;
    MPI_Group_from_session_pset(session, "mpi://WORLD", &world);
    MPI_Group_rank(world, &rank);
    MPI_Group_incl(world, 2, (int[]){1, 0}, &reversed);
    CALL(Comm_create_from_group, 0, reversed, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    pass_around(comm, rank);
    CALL(Barrier, 0, comm);
    CALL(Comm_free, 0, &comm);
    MPI_Group_free(&reversed);
    MPI_Group_free(&world);
}

int main(int argc, char **argv) {
    (void)argv;
    MPI_Session first;
    MPI_Session second;
    CALL(Session_init, 0, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &first);
    CALL(Session_init, 0, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &second);
    use(first);
    if (argc > 1) {
        pass_around(MPI_COMM_WORLD, start().rank);
        finish();
    }
    CALL(Session_finalize, 0, &first);
    use(second);
    return CALL(Session_finalize, 0, &second);
}
