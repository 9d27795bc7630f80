// One thread frees the datatype and communicator of a send that another is blocked in. Run on 2 ranks.
#include <pthread.h>

#include "expect.h"

static MPI_Comm comm;
static MPI_Datatype type;
static int data[100];

static void *free_both(void *unused) {
    MPI_Comm comm_copy = comm;
    MPI_Datatype type_copy = type;
    MPI_Recv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // the send has begun
    MPI_Type_free(&type_copy);
    MPI_Comm_free(&comm_copy);
    MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
    return unused;
}

int main(void) {
    int level;
    CALL(Init_thread, 0, NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    CALL(Comm_dup, 0, MPI_COMM_WORLD, &comm);
    MPI_Type_contiguous(100, MPI_INT, &type);
    MPI_Type_commit(&type);
    if (ring_of(comm).rank == 0) {
        pthread_t other;
        CHECK(pthread_create(&other, NULL, free_both, NULL) == 0);
        MPI_Ssend(data, 1, type, 1, 0, comm);
        pthread_join(other, NULL);
        expect_calls("Ssend", 1, 400);
        expect_calls("Recv", 1, 0);
        expect_calls("Comm_free", 1, 0);
        expect_calls("Send", 1, 0);
        expect_messages(0, 1, 2, 400);
    } else {
        CALL(Probe, 0, 0, 0, comm, MPI_STATUS_IGNORE);
        CALL(Sendrecv, 0, NULL, 0, MPI_INT, 0, 0, NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        expect_messages(1, 0, 1, 0);
        CALL(Recv, 0, data, 1, type, 0, 0, comm, MPI_STATUS_IGNORE);
        MPI_Type_free(&type);
        CALL(Comm_free, 0, &comm);
    }
    // Bad arguments must still get MPI's own answer.
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    CHECK(CALL(Send, 0, data, 1, MPI_DATATYPE_NULL, 0, 0, MPI_COMM_WORLD) != MPI_SUCCESS);
    if (sizeof(MPI_Datatype) == sizeof(int)) {
        CHECK(CALL(Send, 0, data, 1, (MPI_Datatype)12345, 0, 0, MPI_COMM_WORLD) != MPI_SUCCESS);
    }
    return finish();
}
