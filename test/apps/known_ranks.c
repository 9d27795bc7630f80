// Two ranks whose use of time is known by construction, as in known_time.c.
#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "effort.h"

__attribute__((noinline)) static void shared(double seconds) { SPIN(seconds); }
__attribute__((noinline)) static void extra(double seconds) { SPIN(seconds); } // @extra

int main(int count, char **words) {
    int rank = 0;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 20; step++) {
        if (strcmp(words[1], "uneven") == 0) { // half computing, and a quarter each waiting and asleep
            shared(0.05);
            extra(rank == 1 ? 0.1 : 0);
            MPI_Barrier(MPI_COMM_WORLD); // @barrier
            rest(0.05);
        } else if (strcmp(words[1], "child") == 0) {
            if (rank == 0 && fork() == 0) {
                extra(0.15);
                _exit(0);
            }
            wait(NULL);
            MPI_Barrier(MPI_COMM_WORLD);
        } else {
            shared(0.15);
            if (rank == 1 && step == 8) {
                raise(SIGKILL);
            }
        }
    }
    return MPI_Finalize();
}
