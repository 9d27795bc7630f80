// The arguments of collectives.
#pragma once

#include "comms.h"

static inline struct comm *comm_of(word comm) { return comm_find(as_handle(comm)); }

static inline uint64_t block(struct caller as, word count, word type) { return bytes_of(as_count(as, count), type); }

static inline uint64_t all_blocks(struct caller as, word counts, int length, word type) {
    int64_t total = 0;
    for (int i = 0; i < length; i++) {
        total += count_at(as, counts, i);
    }
    return bytes_of(total, type);
}

static inline uint64_t typed_block(struct caller as, word counts, word types, int index) {
    int64_t count = count_at(as, counts, index);
    return count > 0 ? (uint64_t)count * size_of_type(handle_at(types, index)) : 0;
}

enum part { PART_ROOT, PART_MEMBER, PART_NONE };

// On an intercommunicator the root passes MPI_ROOT, and the rest of its group MPI_PROC_NULL.
static inline enum part part_in(const struct comm *comm, word root) {
    int rank = as_int(root);
    if (!comm->is_inter) {
        return rank == comm->rank ? PART_ROOT : PART_MEMBER;
    }
    if (rank >= 0) {
        return PART_MEMBER;
    }
    return rank == abi.proc_null ? PART_NONE : PART_ROOT;
}
