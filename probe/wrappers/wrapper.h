// Everything that the generated wrappers use.
#pragma once

#include "counting/collectives.h"
#include "counting/freeing.h"
#include "counting/record.h"
#include "counting/regions.h"
#include "counting/requests.h"
#include "counting/transfers.h"
#include "layers.h"
#include "lifecycle.h"
#include "tracing/trace_collectives.h"
#include "tracing/trace_messages.h"
#include "tracing/trace_neighbors.h"
#include "tracing/trace_requests.h"

// Macros, so that these are the wrapper's own.
#define CALLER ((word)__builtin_return_address(0))
#define FRAME ((word)__builtin_dwarf_cfa())
