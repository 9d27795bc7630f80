// A rank's neighbours in a communicator's topology, which never changes.
#pragma once

#include "abi.h"

struct neighbors {
    int sources, destinations;
    int existing_destinations;
    int ranks[]; // the sources, then the destinations. At the edge of an open grid some are MPI_PROC_NULL.
};

// Returns memory to free, or NULL.
struct neighbors *neighbors_ask(word handle, int rank);

static inline bool destination_exists(const struct neighbors *neighbors, int index) {
    return neighbors->ranks[neighbors->sources + index] >= 0;
}
