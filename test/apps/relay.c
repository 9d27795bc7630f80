// Rank 0 waits for rank 1, each time in another thread: a new one, or with an argument one of 4 that take turns.
// It prints the seconds that its threads waited. Run on 2 ranks.
#include <pthread.h>
#include <semaphore.h>

#include "expect.h"

enum { STEPS = 300, WORKERS = 4 };

static double waited;
static sem_t turns[WORKERS], done;

static void *meet(void *unused) {
    double begin = MPI_Wtime();
    MPI_Barrier(MPI_COMM_WORLD);
    waited += MPI_Wtime() - begin;
    return unused;
}

static void *take_turns(void *turn) {
    while (sem_wait(turn) == 0) {
        meet(NULL);
        sem_post(&done);
    }
    return NULL;
}

int main(int argc, char **argv) {
    int level;
    pthread_t thread;
    CALL(Init_thread, 0, &argc, &argv, MPI_THREAD_MULTIPLE, &level);
    int rank = ring_of(MPI_COMM_WORLD).rank;
    sem_init(&done, 0, 0);
    for (int i = 0; i < WORKERS && argc > 1; i++) {
        CHECK(sem_init(&turns[i], 0, 0) == 0 && pthread_create(&thread, NULL, take_turns, &turns[i]) == 0);
    }
    for (int step = 0; step < STEPS; step++) {
        for (double end = MPI_Wtime() + 0.004; rank == 1 && MPI_Wtime() < end;) {
        }
        if (argc > 1) {
            CHECK(sem_post(&turns[step % WORKERS]) == 0 && sem_wait(&done) == 0);
        } else {
            CHECK(pthread_create(&thread, NULL, meet, NULL) == 0 && pthread_join(thread, NULL) == 0);
        }
    }
    expect_calls("Barrier", STEPS, 0);
    if (rank == 0) {
        printf("%f\n", waited);
    }
    return finish();
}
