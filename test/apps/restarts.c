// Starts buffered sends again while their last messages are on their way, so that Open MPI hands back new requests.
// It prints how many it got. Run on 2 ranks.
#include "expect.h"

enum { ROUNDS = 10, SENDS = 3, BYTES = 100000 };

static char data[BYTES];
static char room[ROUNDS * SENDS * (BYTES + 1024)];

static void send_all(void) {
    MPI_Request requests[SENDS];
    MPI_Status statuses[SENDS];
    int replaced = 0;
    MPI_Buffer_attach(room, sizeof room);
    for (int i = 0; i < SENDS; i++) {
        CALL(Bsend_init, 0, data, BYTES - i, MPI_CHAR, 1, 0, MPI_COMM_WORLD, &requests[i]);
        expect_messages(0, 1, ROUNDS, ROUNDS * (long)(BYTES - i));
    }
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Request before[] = {requests[0], requests[2]};
        CALL(Start, BYTES, &requests[0]);
        CALL(Startall, 2 * BYTES - 3, SENDS - 1, &requests[1]);
        replaced += (requests[0] != before[0]) + (requests[2] != before[1]);
        CALL(Waitall, 0, SENDS, requests, statuses);
    }
    for (int i = 0; i < SENDS; i++) {
        CALL(Request_free, 0, &requests[i]);
    }
    printf("%d replaced\n", replaced);
}

int main(void) {
    int rank = start().rank;
    if (rank == 0) {
        send_all();
    }
    CALL(Barrier, 0, MPI_COMM_WORLD);
    for (int i = 0; rank == 1 && i < ROUNDS * SENDS; i++) {
        CALL(Recv, 0, data, BYTES, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    if (rank == 0) {
        void *address;
        int size;
        CALL(Buffer_detach, 0, &address, &size);
    }
    return finish();
}
