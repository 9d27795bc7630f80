// MPI_COMM_WORLD of whichever library was loaded, through the probe's description of it.
#pragma once

#include <stdio.h>
#include <unistd.h>

#include "mpi/abi.h"

enum { LARGEST_MESSAGE = 4 << 20 };

// Room for any library's MPI_Status.
typedef uint64_t status[8];

struct world {
    int rank, size;
    word comm;
    char library[256];
    char *out, *in; // each of LARGEST_MESSAGE bytes

    int (*init)(int *, char ***);
    int (*finalize)(void);
    int (*send)(const void *, int count, word type, int peer, int tag, word comm);
    int (*recv)(void *, int count, word type, int peer, int tag, word comm, status);
    int (*isend)(const void *, int count, word type, int peer, int tag, word comm, word *request);
    int (*irecv)(void *, int count, word type, int peer, int tag, word comm, word *request);
    int (*wait)(word *request, status);
    int (*test)(word *request, int *done, status);
    int (*barrier)(word comm);
    int (*ibarrier)(word comm, word *request);
    int (*bcast)(void *, int count, word type, int root, word comm);
    int (*reduce)(const void *, void *, int count, word type, word op, int root, word comm);
    int (*allreduce)(const void *, void *, int count, word type, word op, word comm);
    int (*gather)(const void *, int, word, void *, int, word, int root, word comm);
    int (*scatter)(const void *, int, word, void *, int, word, int root, word comm);
    int (*allgather)(const void *, int, word, void *, int, word, word comm);
    int (*alltoall)(const void *, int, word, void *, int, word, word comm);
};

extern struct world world;

// Starts the library that holds a function. Returns false, having said why, if it cannot.
bool world_start(const void *function);

// Waits for all ranks, and leaves the processor to those that are still measuring.
void world_rest(void);

double seconds_now(void);

// Prints a line for commprof calibrate, on rank 0 only. Fields are separated by tabs.
#define WORLD_PRINT(format, ...)                                                                                       \
    (void)(world.rank == 0 && dprintf(STDOUT_FILENO, "commprof-calibration\t" format "\n", ##__VA_ARGS__))
