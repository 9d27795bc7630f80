// Regions and pauses on 2 ranks. regions.f90 and regions.py do the same as "nested".
// usage: regions nested|pause|careless|killed
#include <pthread.h>
#include <signal.h>
#include <string.h>

#include "commprof.h"
#include "effort.h"
#include "expect.h"

static char buffer[100];

static void exchange(int other, int bytes) {
    MPI_Sendrecv_replace(buffer, bytes, MPI_CHAR, other, 0, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void nested(int other) {
    for (int step = 0; step < 3; step++) {
        commprof_begin("solve");
        compute(0.02);
        commprof_begin("halo");
        exchange(other, 100);
        commprof_end("halo");
        MPI_Barrier(MPI_COMM_WORLD);
        commprof_end("solve");
    }
    exchange(other, 7);
}

static pthread_barrier_t turn;

static void *send_before_and_during_the_pause(void *unused) {
    CALL(Send, 0, NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
    MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    return unused;
}

// What is set up during the pause must count after it.
static void pause_and_resume(struct ring ring) {
    pthread_t thread;
    MPI_Comm copy;
    MPI_Request request;
    int flag = 0;
    pthread_barrier_init(&turn, NULL, 2);
    pthread_create(&thread, NULL, send_before_and_during_the_pause, NULL);
    pthread_barrier_wait(&turn);
    MPI_Pcontrol(0);
    pthread_barrier_wait(&turn);
    pthread_join(thread, NULL);
    exchange(ring.next, 50);
    MPI_Iprobe(0, 5, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Send_init(buffer, 9, MPI_CHAR, ring.next, 0, copy, &request);
    rest(ring.rank == 0 ? 0.5 : 0);
    MPI_Barrier(copy);
    MPI_Pcontrol(1);
    CALL(Start, 9, &request);
    CALL(Recv, 0, buffer + 50, 9, MPI_CHAR, ring.next, 0, copy, MPI_STATUS_IGNORE);
    CALL(Wait, 0, &request, MPI_STATUS_IGNORE);
    expect_messages(ring.rank, ring.next, 1, 9);
    MPI_Pcontrol(0);
}

static void careless(int other) {
    commprof_begin("a/b");
    commprof_begin("a/b");
    commprof_begin("inner");
    commprof_end("inner");
    commprof_end("a/b");
    commprof_begin("left open");
    exchange(other, 1);
    commprof_end("a/b");
    commprof_end("never begun");
    commprof_end(NULL);
    for (int i = 0; i < 200; i++) {
        char name[16];
        snprintf(name, sizeof name, "step %d", i);
        commprof_begin(name);
        exchange(other, 1);
        commprof_end(name);
    }
}

int main(int argc, char **argv) {
    const char *mode = argv[argc - 1];
    int provided = 0;
    commprof_begin("before MPI");
    commprof_end("before MPI");
    CALL(Init_thread, 0, NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    struct ring ring = ring_of(MPI_COMM_WORLD);
    if (strcmp(mode, "nested") == 0) {
        nested(ring.next);
    } else if (strcmp(mode, "pause") == 0) {
        pause_and_resume(ring);
    } else if (strcmp(mode, "careless") == 0) {
        careless(ring.next);
    } else {
        commprof_begin("last");
        rest(0.3);
        MPI_Barrier(MPI_COMM_WORLD);
        raise(SIGKILL);
    }
    int status = finish();
    commprof_end("after MPI");
    return status;
}
