// Rounds of work, each ending in an agreement. The ranks take turns to be late, or the last is always the late one.
// They sleep through their work, so that the program also behaves on a machine with few cores.
// usage: steady even|uneven ROUNDS
#include <string.h>

#include "effort.h"
#include "expect.h"

int main(int argc, char **argv) {
    CHECK(argc == 3);
    MPI_Init(NULL, NULL);
    struct ring ring = ring_of(MPI_COMM_WORLD);
    int is_uneven = strcmp(argv[1], "uneven") == 0;
    for (int round = 0; round < strtol(argv[2], NULL, 10); round++) {
        // In one round rank 0 waits and the rest work. That is the worst moment for a pause, so it tells the test.
        int is_marked = round == 10;
        if (is_marked && ring.rank == 0) {
            puts("now");
            fflush(stdout);
        }
        int naps = is_marked ? (ring.rank == 0 ? 0 : 40) : round == 9 ? (ring.rank == 0 ? 40 : 0) : 20;
        for (int nap = 0; nap < naps * (is_uneven && ring.rank == ring.size - 1 ? 2 : 1); nap++) {
            rest(0.01);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
