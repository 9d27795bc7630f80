// The traffic of collectives: what the rank's send buffer gives, whatever algorithm moves it.
// Each rule reads only the arguments that MPI itself reads on this rank.
#pragma once

#include "mpi/comms.h"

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

static inline uint64_t all_typed_blocks(struct caller as, word counts, int length, word types) {
    uint64_t bytes = 0;
    for (int i = 0; i < length; i++) {
        bytes += typed_block(as, counts, types, i);
    }
    return bytes;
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

struct traffic rule_barrier(struct caller as, word comm);
struct traffic rule_broadcast(struct caller as, word count, word type, word root, word comm);
struct traffic rule_reduce(struct caller as, word count, word type, word root, word comm);
struct traffic rule_reduce_all(struct caller as, word count, word type, word comm);
struct traffic rule_reduce_scatter(struct caller as, word counts, word type, word comm);
struct traffic rule_reduce_scatter_block(struct caller as, word count, word type, word comm);
struct traffic rule_gather(struct caller as, word sbuf, word scount, word stype, word rcount, word rtype, word root,
                           word comm);
struct traffic rule_gatherv(struct caller as, word sbuf, word scount, word stype, word rcounts, word rtype, word root,
                            word comm);
struct traffic rule_scatter(struct caller as, word scount, word stype, word rcount, word rtype, word root, word comm);
struct traffic rule_scatterv(struct caller as, word scounts, word stype, word rcount, word rtype, word root, word comm);
struct traffic rule_allgather(struct caller as, word sbuf, word scount, word stype, word rcount, word rtype, word comm);
struct traffic rule_allgatherv(struct caller as, word sbuf, word scount, word stype, word rcounts, word rtype,
                               word comm);
struct traffic rule_alltoall(struct caller as, word sbuf, word scount, word stype, word rcount, word rtype, word comm);
struct traffic rule_alltoallv(struct caller as, word sbuf, word scounts, word stype, word rcounts, word rtype,
                              word comm);
struct traffic rule_alltoallw(struct caller as, word sbuf, word scounts, word stypes, word rcounts, word rtypes,
                              word comm);
struct traffic rule_neighbor_allgather(struct caller as, word count, word type, word comm);
struct traffic rule_neighbor_alltoall(struct caller as, word count, word type, word comm);
struct traffic rule_neighbor_alltoallv(struct caller as, word counts, word type, word comm);
struct traffic rule_neighbor_alltoallw(struct caller as, word counts, word types, word comm);
