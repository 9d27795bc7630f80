// Everything that the generated wrappers use.
#pragma once

#include "collectives.h"
#include "freeing.h"
#include "layers.h"
#include "lifecycle.h"
#include "record.h"
#include "regions.h"
#include "requests.h"
#include "trace_collectives.h"
#include "trace_messages.h"
#include "trace_neighbors.h"
#include "trace_requests.h"
#include "transfers.h"

// Macros, so that these are the wrapper's own.
#define CALLER ((word)__builtin_return_address(0))
#define FRAME ((word)__builtin_dwarf_cfa())
