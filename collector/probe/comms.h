// What the probe knows of each communicator. The record hangs on the communicator as an MPI
// attribute, so it dies with it however it is freed, and a reused handle starts afresh.
#pragma once

#include "call.h"
#include "thread.h"

struct comm {
    uint64_t id;        // the same on every member
    uint64_t creations; // of communicators from this one
    uint32_t serial;    // unique in this process; keys the cache of world ranks
    int rank, size;
    int targets; // ranks that can be addressed: the remote group's, on an intercommunicator
    bool is_inter;
    uint16_t index; // in the segment, from its first collective
};

// Advances whenever a communicator dies, which outdates every thread's cache.
extern HIDDEN uint64_t comms_epoch;

// MPI_COMM_WORLD's handle, or one that no communicator has while only sessions are open.
extern HIDDEN word comms_world_handle;

// `group` is the whole world, and the module frees it. `has_world` says whether MPI_COMM_WORLD exists.
void comms_use_world_group(word group, bool has_world);

// Gives back what the module holds of MPI's, before MPI ends.
void comms_release(void);

// Never NULL: with no memory for a record, it returns an empty one.
struct comm *comm_find(word handle);

uint16_t comm_index(struct comm *comm);

int32_t comm_translate(word handle, int rank);

// The world rank of a message's destination, or PEER_OUTSIDE.
INLINE int32_t comm_world_rank(word handle, int rank) {
    return handle == LOAD(comms_world_handle) ? rank : comm_translate(handle, rank);
}

struct traffic rule_derive(struct caller as, word parent, word created);
struct traffic rule_derive_later(struct caller as, word parent, word created);
struct traffic rule_assemble(struct caller as, word created);
