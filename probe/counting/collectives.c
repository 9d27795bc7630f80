#include "collectives.h"

static struct traffic without_payload(struct comm *comm) {
    struct traffic traffic = no_traffic();
    traffic.comm = comm_index(comm);
    return traffic;
}

// `size` picks the size class. It differs from `sent` where a rank only receives, or sends many blocks.
static struct traffic sized(struct comm *comm, uint64_t size, uint64_t sent) {
    struct traffic traffic = without_payload(comm);
    traffic.size_class = size_class_of(size);
    traffic.bytes = sent;
    return traffic;
}

static struct traffic sending(struct comm *comm, uint64_t bytes) { return sized(comm, bytes, bytes); }

static bool is_in_place(word buffer) { return buffer == abi.in_place; }

static bool contributes(word root) { return as_int(root) >= 0; }

struct traffic rule_barrier(UNUSED struct caller as, word comm) {
    return without_payload(comm_of(comm));
}

struct traffic rule_broadcast(struct caller as, word count, word type, word root, word comm) {
    struct comm *on = comm_of(comm);
    enum part part = part_in(on, root);
    if (part == PART_NONE) {
        return without_payload(on);
    }
    uint64_t size = block(as, count, type);
    return sized(on, size, part == PART_ROOT ? size : 0);
}

struct traffic rule_reduce_all(struct caller as, word count, word type, word comm) {
    return sending(comm_of(comm), block(as, count, type));
}

struct traffic rule_reduce(struct caller as, word count, word type, word root, word comm) {
    return contributes(root) ? rule_reduce_all(as, count, type, comm) : rule_barrier(as, comm);
}

struct traffic rule_reduce_scatter(struct caller as, word counts, word type, word comm) {
    struct comm *on = comm_of(comm);
    return sending(on, all_blocks(as, counts, on->size, type));
}

struct traffic rule_reduce_scatter_block(struct caller as, word count, word type, word comm) {
    struct comm *on = comm_of(comm);
    return sending(on, block(as, count, type) * (uint64_t)on->size);
}

struct traffic rule_allgather(struct caller as, word sbuf, word scount, word stype, word rcount, word rtype,
                              word comm) {
    return sending(comm_of(comm), is_in_place(sbuf) ? block(as, rcount, rtype) : block(as, scount, stype));
}

struct traffic rule_allgatherv(struct caller as, word sbuf, word scount, word stype, word rcounts, word rtype,
                               word comm) {
    struct comm *on = comm_of(comm);
    return sending(on, is_in_place(sbuf) ? bytes_of(count_at(as, rcounts, on->rank), rtype) : block(as, scount, stype));
}

struct traffic rule_gather(struct caller as, word sbuf, word scount, word stype, word rcount, word rtype, word root,
                           word comm) {
    return contributes(root) ? rule_allgather(as, sbuf, scount, stype, rcount, rtype, comm) : rule_barrier(as, comm);
}

struct traffic rule_gatherv(struct caller as, word sbuf, word scount, word stype, word rcounts, word rtype, word root,
                            word comm) {
    return contributes(root) ? rule_allgatherv(as, sbuf, scount, stype, rcounts, rtype, comm) : rule_barrier(as, comm);
}

static struct traffic scattered_to(struct caller as, struct comm *on, enum part part, word count, word type) {
    return part == PART_MEMBER ? sized(on, block(as, count, type), 0) : without_payload(on);
}

struct traffic rule_scatter(struct caller as, word scount, word stype, word rcount, word rtype, word root, word comm) {
    struct comm *on = comm_of(comm);
    enum part part = part_in(on, root);
    if (part != PART_ROOT) {
        return scattered_to(as, on, part, rcount, rtype);
    }
    uint64_t size = block(as, scount, stype);
    return sized(on, size, size * (uint64_t)on->targets);
}

struct traffic rule_scatterv(struct caller as, word scounts, word stype, word rcount, word rtype, word root,
                             word comm) {
    struct comm *on = comm_of(comm);
    enum part part = part_in(on, root);
    return part == PART_ROOT ? sending(on, all_blocks(as, scounts, on->targets, stype))
                             : scattered_to(as, on, part, rcount, rtype);
}

struct traffic rule_alltoall(struct caller as, word sbuf, word scount, word stype, word rcount, word rtype, word comm) {
    struct comm *on = comm_of(comm);
    uint64_t size = is_in_place(sbuf) ? block(as, rcount, rtype) : block(as, scount, stype);
    return sized(on, size, size * (uint64_t)on->targets);
}

struct traffic rule_alltoallv(struct caller as, word sbuf, word scounts, word stype, word rcounts, word rtype,
                              word comm) {
    struct comm *on = comm_of(comm);
    bool in_place = is_in_place(sbuf);
    return sending(on, all_blocks(as, in_place ? rcounts : scounts, on->targets, in_place ? rtype : stype));
}

struct traffic rule_alltoallw(struct caller as, word sbuf, word scounts, word stypes, word rcounts, word rtypes,
                              word comm) {
    struct comm *on = comm_of(comm);
    bool in_place = is_in_place(sbuf);
    return sending(on, all_typed_blocks(as, in_place ? rcounts : scounts, on->targets, in_place ? rtypes : stypes));
}

static uint64_t existing_neighbors(word comm) {
    const struct neighbors *neighbors = neighbors_of(comm);
    return neighbors ? (uint64_t)neighbors->existing_destinations : 0;
}

struct traffic rule_neighbor_allgather(struct caller as, word count, word type, word comm) {
    return sending(comm_of(comm), existing_neighbors(comm) ? block(as, count, type) : 0);
}

struct traffic rule_neighbor_alltoall(struct caller as, word count, word type, word comm) {
    uint64_t existing = existing_neighbors(comm);
    uint64_t size = existing ? block(as, count, type) : 0;
    return sized(comm_of(comm), size, size * existing);
}

struct traffic rule_neighbor_alltoallv(struct caller as, word counts, word type, word comm) {
    const struct neighbors *neighbors = neighbors_of(comm);
    int64_t total = 0;
    for (int i = 0; neighbors && i < neighbors->destinations; i++) {
        total += destination_exists(neighbors, i) ? count_at(as, counts, i) : 0;
    }
    return sending(comm_of(comm), bytes_of(total, type));
}

struct traffic rule_neighbor_alltoallw(struct caller as, word counts, word types, word comm) {
    const struct neighbors *neighbors = neighbors_of(comm);
    uint64_t bytes = 0;
    for (int i = 0; neighbors && i < neighbors->destinations; i++) {
        bytes += destination_exists(neighbors, i) ? typed_block(as, counts, types, i) : 0;
    }
    return sending(comm_of(comm), bytes);
}
