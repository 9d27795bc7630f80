// A halo exchange on an open 2D grid of ranks, with the columns varying fastest.
// usage: halo COLUMNS BYTES_ALONG_A_ROW BYTES_ALONG_A_COLUMN [ROUNDS], which are 10 by default
#include <mpi.h>
#include <stdlib.h>

enum { MOST_BYTES = 1000000 };
static char out[MOST_BYTES];
static char in[MOST_BYTES];

static int number(const char *text) { return (int)strtol(text, NULL, 10); }

int main(int argc, char **argv) {
    int size;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int dims[2] = {size / number(argv[1]), number(argv[1])};
    int periodic[2] = {0, 0};
    int bytes[2] = {number(argv[3]), number(argv[2])};
    MPI_Comm grid;
    MPI_Cart_create(MPI_COMM_WORLD, 2, dims, periodic, 0, &grid);
    for (int round = 0; round < (argc > 4 ? number(argv[4]) : 10); round++) {
        for (int dim = 0; dim < 2; dim++) {
            for (int step = -1; step <= 1; step += 2) {
                int from;
                int to;
                MPI_Cart_shift(grid, dim, step, &from, &to);
                MPI_Sendrecv(out, bytes[dim], MPI_CHAR, to, 0, in, MOST_BYTES, MPI_CHAR, from, 0, grid,
                             MPI_STATUS_IGNORE);
            }
        }
    }
    MPI_Finalize();
    return 0;
}
