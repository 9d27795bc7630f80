// Every way to send, receive, probe and complete. Run on 3 ranks.
#include "expect.h"
#include "unwrapped.h"

#define WORLD MPI_COMM_WORLD

static struct ring ring;
static int out[1000];
static int in[1000];
static MPI_Status statuses[2];

static long to_next(long bytes) {
    expect_messages(ring.rank, ring.next, 1, bytes);
    return bytes;
}

// A ready send needs its receive posted first.
static MPI_Request post(void) {
    MPI_Request request;
    COUNTED(Irecv, 0, in, 1000, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
    CALL(Barrier, 0, WORLD);
    return request;
}

#define BLOCKING(name, count)                                                                                          \
    requests[0] = post();                                                                                              \
    COUNTED(name, to_next(4L * (count)), out, count, MPI_INT, ring.next, 0, WORLD);                                    \
    CALL(Wait, 0, requests, MPI_STATUS_IGNORE)

#define IMMEDIATE(name, count)                                                                                         \
    requests[0] = post();                                                                                              \
    COUNTED(name, to_next(4L * (count)), out, count, MPI_INT, ring.next, 0, WORLD, &requests[1]);                      \
    CALL(Waitall, 0, 2, requests, statuses)

#define PERSISTENT(name, count)                                                                                        \
    COUNTED(name, 0, out, count, MPI_INT, ring.next, 0, WORLD, &requests[1]);                                          \
    for (int round = 0; round < 2; round++) {                                                                          \
        requests[0] = post();                                                                                          \
        CALL(Start, to_next(4L * (count)), &requests[1]);                                                              \
        CALL(Waitall, 0, 2, requests, statuses);                                                                       \
    }                                                                                                                  \
    CALL(Request_free, 0, &requests[1])

static void send_modes(void) {
    MPI_Request requests[2];
    static char buffer[100000];
    MPI_Buffer_attach(buffer, sizeof buffer);
    BLOCKING(Send, 0);
    BLOCKING(Bsend, 2);
    BLOCKING(Ssend, 3);
    BLOCKING(Rsend, 4);
    IMMEDIATE(Isend, 5);
    IMMEDIATE(Ibsend, 6);
    IMMEDIATE(Issend, 7);
    IMMEDIATE(Irsend, 8);
    PERSISTENT(Send_init, 9);
    PERSISTENT(Bsend_init, 10);
    PERSISTENT(Ssend_init, 11);
    PERSISTENT(Rsend_init, 12);
    void *address;
    count_t size;
#if MPI_VERSION * 10 + MPI_SUBVERSION >= 41
    CALL(Buffer_flush, 0, );
    CALL(Buffer_iflush, 0, requests);
    CALL(Wait, 0, requests, MPI_STATUS_IGNORE);
#endif
    COUNTED(Buffer_detach, 0, &address, &size);
#if MPI_VERSION * 10 + MPI_SUBVERSION >= 41
    MPI_Comm_attach_buffer(WORLD, buffer, sizeof buffer);
    CALL(Comm_flush_buffer, 0, WORLD);
    CALL(Comm_iflush_buffer, 0, WORLD, requests);
    CALL(Wait, 0, requests, MPI_STATUS_IGNORE);
    COUNTED(Comm_detach_buffer, 0, WORLD, &address, &size);
#endif
    CALL(Barrier, 0, WORLD);
}

static void exchanges(void) {
    COUNTED(Sendrecv, to_next(52), out, 13, MPI_INT, ring.next, 1, in, 900, MPI_INT, ring.previous, 1, WORLD, statuses);
    COUNTED(Sendrecv_replace, to_next(56), in, 14, MPI_INT, ring.next, 2, ring.previous, 2, WORLD, statuses);
#if MPI_VERSION >= 4
    MPI_Request request;
    COUNTED(Isendrecv, to_next(60), out, 15, MPI_INT, ring.next, 3, in, 15, MPI_INT, ring.previous, 3, WORLD, &request);
    CALL(Wait, 0, &request, MPI_STATUS_IGNORE);
    COUNTED(Isendrecv_replace, to_next(64), in, 16, MPI_INT, ring.next, 4, ring.previous, 4, WORLD, &request);
    CALL(Wait, 0, &request, MPI_STATUS_IGNORE);
#endif
    COUNTED(Send, 0, out, 17, MPI_INT, MPI_PROC_NULL, 0, WORLD);
}

static MPI_Request send_one(void) {
    MPI_Request request;
    COUNTED(Isend, to_next(4), out, 1, MPI_INT, ring.next, 5, WORLD, &request);
    return request;
}

static MPI_Request exchange_one(void) {
    MPI_Request request = send_one();
    COUNTED(Recv, 0, in, 1, MPI_INT, ring.previous, 5, WORLD, statuses);
    return request;
}

static void probes(void) {
    int flag;
    MPI_Message message;
    MPI_Request requests[2] = {send_one()};
    POLL(Iprobe, flag, ring.previous, 5, WORLD, &flag, statuses);
    CALL(Probe, 0, ring.previous, 5, WORLD, statuses);
    CALL(Mprobe, 0, ring.previous, 5, WORLD, &message, statuses);
    COUNTED(Mrecv, 0, in, 1, MPI_INT, &message, statuses);
    CALL(Wait, 0, requests, statuses);

    requests[0] = send_one();
    POLL(Improbe, flag, ring.previous, 5, WORLD, &flag, &message, statuses);
    COUNTED(Imrecv, 0, in, 1, MPI_INT, &message, &requests[1]);
    POLL(Testall, flag, 2, requests, &flag, statuses);
}

static void completions(void) {
    int flag;
    int which;
    MPI_Request request = exchange_one();
    POLL(Request_get_status, flag, request, &flag, statuses);
#if MPI_VERSION * 10 + MPI_SUBVERSION >= 41
    POLL(Request_get_status_all, flag, 1, &request, &flag, statuses);
    POLL(Request_get_status_any, flag, 1, &request, &which, &flag, statuses);
    POLL(Request_get_status_some, flag, 1, &request, &flag, &which, statuses);
#endif
    POLL(Test, flag, &request, &flag, statuses);
    request = exchange_one();
    POLL(Testany, flag, 1, &request, &which, &flag, statuses);
    request = exchange_one();
    POLL(Testsome, flag, 1, &request, &flag, &which, statuses);
    request = exchange_one();
    CALL(Waitany, 0, 1, &request, &which, statuses);
    request = exchange_one();
    CALL(Waitsome, 0, 1, &request, &flag, &which, statuses);
    COUNTED(Irecv, 0, in, 1, MPI_INT, ring.previous, 99, WORLD, &request);
    CALL(Cancel, 0, &request);
    CALL(Wait, 0, &request, statuses);
}

// Each round frees its datatype and requests, so the next gets the same handles with other meanings.
static void reused_handles(void) {
    for (int blocks = 1; blocks <= 4; blocks++) {
        MPI_Datatype strided;
        MPI_Type_vector(blocks, 2, 5, MPI_INT, &strided);
        MPI_Type_commit(&strided);
        MPI_Request requests[2];
        COUNTED(Send_init, 0, out, 3, strided, ring.next, 6, WORLD, &requests[blocks % 2]);
        COUNTED(Recv_init, 0, in, 3, strided, ring.previous, 6, WORLD, &requests[1 - blocks % 2]);
        MPI_Type_free(&strided);
        CALL(Startall, to_next(3L * blocks * 8), 2, requests);
        CALL(Waitall, 0, 2, requests, statuses);
        CALL(Request_free, 0, &requests[0]);
        UNWRAPPED(Request_free)(&requests[1]);
    }
}

static void partitions(void) {
#if MPI_VERSION >= 4
    int flag;
    int last = 3;
    MPI_Request requests[2];
    CALL(Psend_init, 0, out, 4, 25, MPI_INT, ring.next, 7, WORLD, MPI_INFO_NULL, &requests[0]);
    CALL(Precv_init, 0, in, 4, 25, MPI_INT, ring.previous, 7, WORLD, MPI_INFO_NULL, &requests[1]);
    CALL(Startall, to_next(400), 2, requests);
    CALL(Pready, 0, 0, requests[0]);
    CALL(Pready_range, 0, 1, 2, requests[0]);
    CALL(Pready_list, 0, 1, &last, requests[0]);
    CALL(Parrived, 0, requests[1], 0, &flag);
    CALL(Waitall, 0, 2, requests, statuses);
    CALL(Request_free, 0, &requests[0]);
    CALL(Request_free, 0, &requests[1]);
#endif
}

// A call that fails is counted, sends nothing, and returns its own error.
static void errors(void) {
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    CHECK(COUNTED(Send, 0, out, 1, MPI_DATATYPE_NULL, ring.next, 0, WORLD) != MPI_SUCCESS);
    CHECK(COUNTED(Send, 0, out, 1, MPI_INT, ring.size, 0, WORLD) != MPI_SUCCESS);
}

int main(void) {
    ring = start();
    send_modes();
    exchanges();
    probes();
    completions();
    reused_handles();
    partitions();
    errors();
    return finish();
}
