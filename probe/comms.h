// What the probe knows of each communicator. The record hangs on the communicator as an MPI
// attribute, so it dies with it however it is freed, and a reused handle starts afresh.
#pragma once

#include "call.h"
#include "thread.h"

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

enum { WORLD_ID = 1 };

// Advances whenever a communicator dies, which outdates every thread's cache.
extern HIDDEN uint64_t comms_epoch;

// MPI_COMM_WORLD's handle, or one that no communicator has while only sessions are open.
extern HIDDEN word comms_world_handle;

// Calls `visit` for the living communicators besides the world, as far as there was room to list them. None is freed
// meanwhile.
void comms_each_listed(void (*visit)(word handle, void *state), void *state);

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

// The ranks that a communicator addresses, for use after the program may have freed it. The world has no group.
struct peers {
    word group;
    uint32_t serial;
};

struct peers peers_hold(word handle);
int32_t peers_world_rank(struct peers peers, int rank);
void peers_release(struct peers *peers);

struct traffic rule_derive(struct caller as, word parent, word created);
struct traffic rule_derive_later(struct caller as, word parent, word created);
struct traffic rule_assemble(struct caller as, word created);
