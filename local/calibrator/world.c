#include "world.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "loader/symbols.h"

struct world world;

// All that the probe's files need of it here.
struct libc libc = {.dl_iterate_phdr = dl_iterate_phdr, .vsnprintf = vsnprintf};

bool world_start(const void *function) {
    // By their profiling names, so that a tool that the site preloads adds no time.
    const struct symbol_slot needed[] = {
        {&world.init, "PMPI_Init"},           {&world.finalize, "PMPI_Finalize"}, {&world.send, "PMPI_Send"},
        {&world.recv, "PMPI_Recv"},           {&world.isend, "PMPI_Isend"},       {&world.irecv, "PMPI_Irecv"},
        {&world.wait, "PMPI_Wait"},           {&world.test, "PMPI_Test"},         {&world.barrier, "PMPI_Barrier"},
        {&world.ibarrier, "PMPI_Ibarrier"},   {&world.bcast, "PMPI_Bcast"},       {&world.reduce, "PMPI_Reduce"},
        {&world.allreduce, "PMPI_Allreduce"}, {&world.gather, "PMPI_Gather"},     {&world.scatter, "PMPI_Scatter"},
        {&world.allgather, "PMPI_Allgather"}, {&world.alltoall, "PMPI_Alltoall"},
    };
    if (!function || !symbols_fill(needed, LENGTH(needed), symbol_in, function) ||
        !abi_detect(function, world.library, sizeof world.library)) {
        fputs("commprof: this MPI library is unknown\n", stderr);
        return false;
    }
    for (char *tab; (tab = strchr(world.library, '\t'));) {
        *tab = ' ';
    }
    world.out = calloc(2, LARGEST_MESSAGE);
    if (!world.out || world.init(NULL, NULL) != 0) {
        fputs("commprof: MPI did not start\n", stderr);
        return false;
    }
    world.in = world.out + LARGEST_MESSAGE;
    world.comm = abi.comm_world;
    pmpi.comm_rank(world.comm, &world.rank);
    pmpi.comm_size(world.comm, &world.size);
    return true;
}

void world_rest(void) {
    word request = 0;
    world.ibarrier(world.comm, &request);
    for (int done = 0; world.test(&request, &done, (status){0}) == 0 && !done;) {
        usleep(2000);
    }
}

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
