// The least that any profiler which times calls must do: read the cycle counter twice and update one entry.
#include <mpi.h>
#include <stdint.h>

static volatile struct { uint64_t count, ticks; } table[4];

static inline uint64_t ticks(void) {
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#else
    uint64_t now;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(now));
    return now;
#endif
}

#define TIMED(index, call)                                                                                             \
    uint64_t start = ticks();                                                                                          \
    int error = call;                                                                                                  \
    table[index].ticks += ticks() - start;                                                                             \
    table[index].count++;                                                                                              \
    return error

int MPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm, MPI_Request *request) {
    TIMED(0, PMPI_Irecv(buf, count, datatype, source, tag, comm, request));
}

int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm) {
    TIMED(1, PMPI_Send(buf, count, datatype, dest, tag, comm));
}

int MPI_Wait(MPI_Request *request, MPI_Status *status) { TIMED(2, PMPI_Wait(request, status)); }

int MPI_Iprobe(int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status) {
    TIMED(3, PMPI_Iprobe(source, tag, comm, flag, status));
}
