// Finding the MPI library's symbols, however it was loaded.
#pragma once

#include "machine.h"

typedef void (*mpi_function)(void);

// The definition of a function that comes after the probe's own, or NULL.
void *symbol_next(const char *name);

// A symbol as the program sees it (an executable may hold its own copy of a variable), or NULL.
void *symbol_global(const char *name);

// Whether the file that defines `function` defines `name` too.
bool symbol_beside(const void *function, const char *name);

// Whether a file that comes before the probe defines this function.
bool symbol_is_shadowed(const char *name);

struct symbol_slot {
    void *pointer; // the address of a function pointer
    const char *name;
};

// Sets each pointer with `find`. Returns false if a name is missing.
bool symbols_fill(const struct symbol_slot *slots, unsigned long count, void *(*find)(const char *name));

mpi_function next_function_slowly(mpi_function *slot, const char *name);

// What a wrapper forwards to: the next MPI_ symbol, not PMPI_, so that another tool still sees the call.
INLINE mpi_function next_function(mpi_function *slot, const char *name) {
    mpi_function next = LOAD(*slot);
    return LIKELY(next) ? next : next_function_slowly(slot, name);
}
