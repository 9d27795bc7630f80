// What the probe knows of a communicator.
#pragma once

#include "neighbors.h"

struct comm {
    uint64_t id;          // the same on every member
    uint64_t creations;   // of communicators from this one
    uint64_t persistents; // collectives that a trace has seen made on it
    uint32_t serial;      // unique in this process; keys the cache of world ranks
    int rank, size;
    int targets; // ranks that can be addressed: the remote group's, on an intercommunicator
    bool is_inter;
    bool reaches_outside;        // it, or one that it came from, has members in another world
    uint16_t index;              // in the segment, from its first collective
    struct neighbors *neighbors; // from its first neighbourhood collective
    word group;                  // of its targets, in the copy that outlives it
};
