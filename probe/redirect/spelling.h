// The wrapped calls, and the names that libraries give them in each language.
#pragma once

#include "runtime/runtime.h"

struct wrapped {
    const char *stem;          // "send"
    uint16_t id;               // 0 for a call that is not counted
    void (*wrappers[2])(void); // for the C function, and for its large-count form
    uint8_t c_arguments, fortran_arguments;
    uint8_t fortran_request; // which argument holds its requests, from 1
    bool starts, ends;
    bool may_stay_in_layer; // given no requests, Fortran's bindings may answer by themselves
};

// Generated from the table of calls, and sorted by stem.
extern HIDDEN const struct wrapped wrapped_calls[];
extern HIDDEN const uint16_t wrapped_count;

// Generated: the wrapper that hands on so many arguments.
void (*layer_wrapper(unsigned arguments))(void);

struct spelling {
    uint16_t entry;   // in wrapped_calls
    uint8_t language; // USES_C, USES_FORTRAN or USES_MODERN_FORTRAN
    bool is_large;
    bool is_reserved; // unlike mpi_send, which a C program may have taken for a function of its own
};

// Returns false unless this is a symbol of a wrapped call.
bool spelling_of(const char *name, struct spelling *spelling);

// Whether it starts as the profiling name of any call does.
bool spelling_is_profiling(const char *name);
