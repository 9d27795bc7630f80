// Every one-sided call. Run on 2 ranks.
#include "expect.h"

#define WORLD MPI_COMM_WORLD

static int out[20];
static int in[20];

static void passive(MPI_Win window, int peer) {
    MPI_Request request;
    CALL(Win_lock_all, 0, 0, window);
    COUNTED(Rput, 8, out, 2, MPI_INT, peer, 0, 2, MPI_INT, window, &request);
    CALL(Wait, 0, &request, MPI_STATUS_IGNORE);
    COUNTED(Rget, 0, in, 3, MPI_INT, peer, 20, 3, MPI_INT, window, &request);
    CALL(Wait, 0, &request, MPI_STATUS_IGNORE);
    COUNTED(Raccumulate, 16, out, 4, MPI_INT, peer, 40, 4, MPI_INT, MPI_SUM, window, &request);
    CALL(Wait, 0, &request, MPI_STATUS_IGNORE);
    COUNTED(Rget_accumulate, 20, out, 5, MPI_INT, in, 5, MPI_INT, peer, 40, 5, MPI_INT, MPI_SUM, window, &request);
    CALL(Wait, 0, &request, MPI_STATUS_IGNORE);
    CALL(Win_flush_local, 0, peer, window);
    CALL(Win_flush_local_all, 0, window);
    CALL(Win_flush_all, 0, window);
    CALL(Win_sync, 0, window);
    CALL(Win_unlock_all, 0, window);

    CALL(Win_lock, 0, MPI_LOCK_SHARED, peer, 0, window);
    COUNTED(Get_accumulate, 24, out, 6, MPI_INT, in, 6, MPI_INT, peer, 40, 6, MPI_INT, MPI_SUM, window);
    CALL(Win_flush, 0, peer, window);
    COUNTED(Get_accumulate, 0, NULL, 77, MPI_DATATYPE_NULL, in, 6, MPI_INT, peer, 40, 6, MPI_INT, MPI_NO_OP, window);
    CALL(Fetch_and_op, 4, out, in + 10, MPI_INT, peer, 60, MPI_SUM, window);
    CALL(Fetch_and_op, 0, NULL, in + 11, MPI_INT, peer, 60, MPI_NO_OP, window);
    CALL(Compare_and_swap, 8, out, out + 1, in + 12, MPI_INT, peer, 61, window);
    CALL(Win_unlock, 0, peer, window);
}

static void active(MPI_Win window, int peer) {
    CALL(Win_fence, 0, 0, window);
    COUNTED(Put, 28, out, 7, MPI_INT, peer, 0, 7, MPI_INT, window);
    COUNTED(Put, 0, out, 7, MPI_INT, MPI_PROC_NULL, 0, 7, MPI_INT, window);
    COUNTED(Get, 0, in, 8, MPI_INT, peer, 20, 8, MPI_INT, window);
    COUNTED(Accumulate, 36, out, 9, MPI_INT, peer, 40, 9, MPI_INT, MPI_SUM, window);
    CALL(Win_fence, 0, MPI_MODE_NOSUCCEED, window);

    MPI_Group all;
    MPI_Group other;
    MPI_Comm_group(WORLD, &all);
    MPI_Group_incl(all, 1, &peer, &other);
    for (int round = 0; round < 2; round++) {
        int flag;
        CALL(Win_post, 0, other, 0, window);
        CALL(Win_start, 0, other, 0, window);
        CALL(Win_complete, 0, window);
        if (round == 0) {
            CALL(Win_wait, 0, window);
        } else {
            POLL(Win_test, flag, window, &flag);
        }
    }
    MPI_Group_free(&other);
    MPI_Group_free(&all);
}

int main(void) {
    int peer = start().next;
    static int memory[100];
    void *base;
    MPI_Win window;
    MPI_Info info;
    MPI_Info_create(&info);
    COUNTED(Win_allocate, 0, sizeof memory, 4, info, WORLD, &base, &window);
    CALL(Win_set_info, 0, window, info);
    passive(window, peer);
    CALL(Barrier, 0, WORLD);
    active(window, peer);
    CALL(Win_free, 0, &window);

    COUNTED(Win_create, 0, memory, sizeof memory, 4, info, WORLD, &window);
    CALL(Win_free, 0, &window);
    COUNTED(Win_allocate_shared, 0, sizeof memory, 4, info, WORLD, &base, &window);
    CALL(Win_free, 0, &window);
    CALL(Win_create_dynamic, 0, info, WORLD, &window);
    CALL(Win_attach, 0, window, memory, sizeof memory);
    CALL(Win_detach, 0, window, memory);
    CALL(Win_free, 0, &window);
    MPI_Info_free(&info);
    return finish();
}
