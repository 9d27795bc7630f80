// A route leads from one definition of an MPI function, through a wrapper, to that very definition. So a process may
// hold any number of MPIs, tools and serial stubs, and each caller still reaches the one that it was bound to.
#pragma once

#include "runtime/runtime.h"

struct route {
    void (*wrapper)(void);
    word function;
    uint16_t library;       // a number for each MPI library as it is loaded, or NO_LIBRARY in any other file
    uint16_t entry;         // in the table of wrapped calls
    uint16_t older;         // the route before it with that entry, from 1
    uint8_t language;       // one of the segment's USES_ bits
    bool is_mpis_layer : 1; // as against another tool's
    bool starts_or_ends : 1;
};

enum { NO_LIBRARY = UINT16_MAX };

// A wrapper's last argument, in the first floating-point register. Only MPI_Pcontrol can have something there, which
// the gate moves to the eighth.
typedef double route_register;

union carried {
    route_register carrier;
    const struct route *route;
    word address;
};

INLINE const struct route *route_in(route_register carrier) { return (union carried){carrier}.route; }

// Each returns the address that stands for the function, or 0. One thread at a time may call these.
word route_add(struct route route);
word route_find(uint16_t entry, word function);

// The same for a function of any entry, which is slower.
word route_find_any(word function);
