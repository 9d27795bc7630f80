// Ranks that stop getting anywhere in the way that the argument names, and twins that look alike and are well.
// All but "until-told" run until they are killed.
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void wait_for_neighbour(int from) {
    int word = 0;
    MPI_Recv(&word, 1, MPI_INT, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void poll_for_neighbour(int from, int work) {
    int word = 0;
    MPI_Request request;
    MPI_Irecv(&word, 1, MPI_INT, from, 0, MPI_COMM_WORLD, &request);
    for (int done = 0; !done; MPI_Test(&request, &done, MPI_STATUS_IGNORE)) {
        for (volatile int i = 0; i < work; i++) {
        }
    }
}

int main(int argc, char **argv) {
    int rank = 0;
    int size = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const char *mode = argc > 1 ? argv[1] : "";
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        puts("started");
        fflush(stdout);
    }
    while (strcmp(mode, "healthy") == 0) {
        usleep(rank == 1 ? 200000 : 20000);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    if (strcmp(mode, "deserted") == 0) {
        if (rank == 0) {
            wait_for_neighbour(1);
        }
        return MPI_Finalize();
    }
    if (strcmp(mode, "until-told") == 0) {
        while (access("told", F_OK) != 0) {
            usleep(100000);
        }
        return MPI_Finalize();
    }
    if (rank == 0 && strcmp(mode, "one-works") == 0) {
        poll_for_neighbour(1, 1000000);
    } else if (rank == 0) {
        poll_for_neighbour(1, 0);
    } else if (rank == 1) {
        wait_for_neighbour(0);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
