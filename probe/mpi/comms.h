// Makes and finds each communicator's record. It hangs on the communicator as an MPI attribute,
// so it dies with it however it is freed, and a reused handle starts afresh.
#pragma once

#include "freed.h"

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

// They are kept on the record, which frees them. NULL without memory.
const struct neighbors *neighbors_of(word comm);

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
