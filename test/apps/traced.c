// Wildcards, with ignored statuses, through every kind of completion. traced.F90 makes the same calls. Run on 3 ranks.
#include "expect.h"

#define ANY MPI_ANY_SOURCE, MPI_ANY_TAG

static MPI_Comm reversed;
static struct ring ring;
static int out[2];
static int in[4];
static int flag;
static int which[2];
static MPI_Request requests[4];

static void send(int tag) { MPI_Send(out, 2, MPI_INT, ring.next, tag, reversed); }
static void isend(int tag, int slot) { MPI_Isend(out, 1, MPI_INT, ring.next, tag, reversed, &requests[slot]); }

static void pass(int tag) {
    requests[0] = MPI_REQUEST_NULL;
    MPI_Irecv(in, 2, MPI_INT, ANY, reversed, &requests[1]);
    send(tag);
    flag = 0;
}

static void two_each_way(MPI_Status *statuses) {
    MPI_Irecv(in, 2, MPI_INT, MPI_ANY_SOURCE, 1, reversed, &requests[0]);
    MPI_Irecv(in + 2, 2, MPI_INT, ring.previous, MPI_ANY_TAG, reversed, &requests[1]);
    isend(1, 2);
    isend(2, 3);
    MPI_Waitall(4, requests, statuses);
}

static void completions(void) {
    MPI_Status statuses[4];
    two_each_way(MPI_STATUSES_IGNORE);
    two_each_way(statuses);
    CHECK(statuses[0].MPI_SOURCE == ring.previous && statuses[1].MPI_TAG == 2);
    pass(3);
    MPI_Waitany(2, requests, which, MPI_STATUS_IGNORE);
    pass(4);
    MPI_Waitsome(2, requests, &flag, which, MPI_STATUSES_IGNORE);
    for (pass(5); !flag;) {
        MPI_Test(&requests[1], &flag, MPI_STATUS_IGNORE);
    }
    for (pass(6); !flag;) {
        MPI_Testany(2, requests, which, &flag, MPI_STATUS_IGNORE);
    }
    for (pass(7); !flag;) {
        MPI_Testsome(2, requests, &flag, which, MPI_STATUSES_IGNORE);
    }
    for (pass(8); !flag;) {
        MPI_Testall(2, requests, &flag, MPI_STATUSES_IGNORE);
    }
    for (pass(9); !flag;) {
        MPI_Request_get_status(requests[1], &flag, statuses);
    }
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
}

// Short sends finish at once, so these and the one to no rank may all have one handle.
static void probes(void) {
    MPI_Message message;
    MPI_Sendrecv(out, 2, MPI_INT, ring.next, 10, in, 2, MPI_INT, ANY, reversed, MPI_STATUS_IGNORE);
    isend(11, 0);
    isend(12, 1);
    isend(13, 2);
    MPI_Isend(out, 1, MPI_INT, MPI_PROC_NULL, 0, reversed, &requests[3]);
    MPI_Wait(&requests[3], MPI_STATUS_IGNORE);
    MPI_Probe(ANY, reversed, MPI_STATUS_IGNORE);
    MPI_Iprobe(ANY, reversed, &flag, MPI_STATUS_IGNORE);
    MPI_Recv(in, 2, MPI_INT, ANY, reversed, MPI_STATUS_IGNORE);
    MPI_Mprobe(ANY, reversed, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, 2, MPI_INT, &message, MPI_STATUS_IGNORE);
    for (flag = 0; !flag;) {
        MPI_Improbe(ANY, reversed, &flag, &message, MPI_STATUS_IGNORE);
    }
    MPI_Imrecv(in, 2, MPI_INT, &message, &requests[3]);
    MPI_Wait(&requests[3], MPI_STATUS_IGNORE);
    MPI_Wait(&requests[2], MPI_STATUS_IGNORE);
    MPI_Request_free(&requests[0]);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
}

static void persistent_and_cancelled(void) {
    MPI_Recv_init(in, 2, MPI_INT, ANY, reversed, &requests[0]);
    for (int tag = 14; tag <= 15; tag++) {
        MPI_Start(&requests[0]);
        MPI_Ssend(out, 2, MPI_INT, ring.next, tag, reversed);
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&requests[0]);
    MPI_Irecv(in, 2, MPI_INT, ring.previous, 99, reversed, &requests[0]);
    MPI_Cancel(&requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Irecv(in, 2, MPI_INT, MPI_ANY_SOURCE, 99, reversed, &requests[0]);
    MPI_Cancel(&requests[0]);
    MPI_Request_free(&requests[0]);

    // This one has matched by the time that it is cancelled.
    MPI_Irecv(in, 2, MPI_INT, ring.previous, 16, reversed, &requests[0]);
    MPI_Ssend(out, 2, MPI_INT, ring.next, 16, reversed);
    MPI_Allreduce(MPI_IN_PLACE, out, 2, MPI_INT, MPI_SUM, reversed);
    MPI_Cancel(&requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}

static void neighbours(void) {
    MPI_Comm circle;
    const int sides[] = {ring.previous, ring.next};
    const int weights[] = {1, 1};
    MPI_Dist_graph_create_adjacent(reversed, 2, sides, weights, 2, sides, weights, MPI_INFO_NULL, 0, &circle);
    MPI_Neighbor_alltoallv(out, (int[]){1, 2}, (int[]){0, 0}, MPI_INT, in, (int[]){2, 1}, (int[]){0, 2}, MPI_INT,
                           circle);
    MPI_Ineighbor_allgather(out, 2, MPI_INT, in, 2, MPI_INT, circle, &requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}

int main(void) {
    MPI_Init(NULL, NULL);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -ring_of(MPI_COMM_WORLD).rank, &reversed);
    ring = ring_of(reversed);
    completions();
    probes();
    persistent_and_cancelled();
    neighbours();
    MPI_Igather(out, 1, MPI_INT, in, 1, MPI_INT, 0, reversed, &requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    pass(17);
    MPI_Comm_free(&reversed);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
