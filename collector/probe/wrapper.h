// Everything that the generated wrappers use.
#pragma once

#include "collectives.h"
#include "forward.h"
#include "lifecycle.h"
#include "record.h"
#include "requests.h"
#include "trace_collectives.h"
#include "trace_messages.h"
#include "trace_neighbors.h"
#include "trace_requests.h"
#include "transfers.h"

// What a wrapper returns in a process that has no MPI to forward to: MPI_ERR_OTHER in most ABIs.
#define ERROR_NO_MPI 16

#define SHARED_BODY static __attribute__((noinline))

#define CALLER ((word)__builtin_return_address(0))

// A macro, so that the frame is the wrapper's own.
#define call_of(call_id, call_binding, call_site, call_route)                                                          \
    {                                                                                                                  \
        .as = {call_id, (uint16_t)(call_binding)}, .library = (call_route)->library, .site = (call_site),              \
        .frame = (word)__builtin_dwarf_cfa()                                                                           \
    }
