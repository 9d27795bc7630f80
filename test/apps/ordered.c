// Reduces with an operation that is not commutative, and prints each call that gives a wrong result.
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>

enum { COUNT = 64, MOST_RANKS = 8 };

// A number is the map x -> high * x + low, and the operation applies one map after the other.
static uint64_t composed(uint64_t first, uint64_t second) {
    uint32_t factor = (uint32_t)(first >> 32U) * (uint32_t)(second >> 32U);
    uint32_t offset = (uint32_t)first * (uint32_t)(second >> 32U) + (uint32_t)second;
    return (uint64_t)factor << 32U | offset;
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature
static void compose(void *in, void *inout, int *count, MPI_Datatype *type) {
    (void)type;
    for (int i = 0; i < *count; i++) {
        ((uint64_t *)inout)[i] = composed(((uint64_t *)in)[i], ((uint64_t *)inout)[i]);
    }
}

static uint64_t operand(int rank) { return (uint64_t)(3 + 2 * rank) << 32U | (uint64_t)(7 + rank * rank); }

static void check(const char *call, const uint64_t *results, int ranks) {
    uint64_t expected = operand(0);
    for (int rank = 1; rank < ranks; rank++) {
        expected = composed(expected, operand(rank));
    }
    for (int i = 0; ranks > 0 && i < COUNT; i++) {
        if (results[i] != expected) {
            puts(call);
            return;
        }
    }
}

int main(int argc, char **argv) {
    int rank;
    int size;
    MPI_Op op;
    int counts[MOST_RANKS];
    uint64_t in[MOST_RANKS * COUNT];
    uint64_t out[MOST_RANKS * COUNT];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Op_create(compose, 0, &op);
    for (int i = 0; i < MOST_RANKS * COUNT; i++) {
        in[i] = operand(rank);
        counts[i / COUNT] = COUNT;
    }
    MPI_Allreduce(in, out, COUNT, MPI_UINT64_T, op, MPI_COMM_WORLD);
    check("allreduce", out, size);
    MPI_Reduce(in, out, COUNT, MPI_UINT64_T, op, 1, MPI_COMM_WORLD);
    check("reduce", out, rank == 1 ? size : 0);
    MPI_Reduce_scatter(in, out, counts, MPI_UINT64_T, op, MPI_COMM_WORLD);
    check("reduce_scatter", out, size);
    MPI_Reduce_scatter_block(in, out, COUNT, MPI_UINT64_T, op, MPI_COMM_WORLD);
    check("reduce_scatter_block", out, size);
    MPI_Scan(in, out, COUNT, MPI_UINT64_T, op, MPI_COMM_WORLD);
    check("scan", out, rank + 1);
    MPI_Exscan(in, out, COUNT, MPI_UINT64_T, op, MPI_COMM_WORLD);
    check("exscan", out, rank);
    return MPI_Finalize();
}
