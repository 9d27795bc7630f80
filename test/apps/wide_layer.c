// Fortran's bindings as an MPI with 8-byte integers has them, and with -DPROGRAM their user. Run on 2 ranks.
// With -DBYPASSING, the bindings reach the library without its symbols.
#include <stdint.h>

#include "expect.h"
#include "unwrapped.h"

void mpi_init_(int64_t *error);
void mpi_alltoallv_(const int64_t *out, const int64_t *counts, int64_t *in, const int64_t *offsets, const int64_t *type,
                    const int64_t *receives, const int64_t *places, const int64_t *kind, const int64_t *comm,
                    int64_t *error);

#ifdef PROGRAM
int main(void) {
    int64_t error = -1;
    int64_t out[6] = {0};
    int64_t in[6];
    const int64_t counts[] = {3, 3};
    const int64_t offsets[] = {0, 3};
    const int64_t unused = 0;
    mpi_init_(&error);
    expect_calls("Init", 1, 0);
    mpi_alltoallv_(out, counts, in, offsets, &unused, counts, offsets, &unused, &unused, &error);
    expect_calls("Alltoallv", 1, sizeof out);
    CHECK(error == 0);
    return finish();
}
#else
#pragma weak pmpi_init_ = mpi_init_
void mpi_init_(int64_t *error) { *error = PMPI_Init(NULL, NULL); }

#ifdef BYPASSING
#define ALLTOALLV UNWRAPPED(Alltoallv)
#else
#define ALLTOALLV PMPI_Alltoallv
#endif

void mpi_alltoallv_(const int64_t *out, const int64_t *counts, int64_t *in, const int64_t *offsets, const int64_t *type,
                    const int64_t *receives, const int64_t *places, const int64_t *kind, const int64_t *comm,
                    int64_t *error) {
    (void)type, (void)receives, (void)places, (void)kind, (void)comm;
    const int narrow[2][2] = {{(int)counts[0], (int)counts[1]}, {(int)offsets[0], (int)offsets[1]}};
    *error = ALLTOALLV(out, narrow[0], narrow[1], MPI_INT64_T, in, narrow[0], narrow[1], MPI_INT64_T, MPI_COMM_WORLD);
}
#endif
