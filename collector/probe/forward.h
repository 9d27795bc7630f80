// Where a wrapper sends its call: to the function that the caller would have reached without the
// probe. That is the next MPI_ symbol, not PMPI_, so another tool still sees the call.
#pragma once

#include "machine.h"

typedef void (*mpi_function)(void);

// One process can hold several MPIs and serial stubs, each in a dlopen scope of its own, so a
// route is only for the callers in one range of addresses. Routes never change or go away.
struct route {
    word first_caller, caller_span;
    mpi_function function; // NULL if there is nothing to forward to
    const void *library;   // the PMPI_Comm_rank behind the function, or ROUTE_NO_LIBRARY
    const struct route *next;
};

#define ROUTE_NO_LIBRARY ((const void *)1)

// Notes which files were loaded at start-up.
void routes_prepare(void);

const struct route *route_add(const struct route **routes, const char *name, word caller);

INLINE const struct route *route_for(const struct route **routes, const char *name, word caller) {
    const struct route *route = ACQUIRE(*routes);
    while (route && UNLIKELY(caller - route->first_caller >= route->caller_span)) {
        route = route->next;
    }
    return LIKELY(route) ? route : route_add(routes, name, caller);
}
