#include "trace_collectives.h"

#include "counting/collectives.h"
#include "trace_requests.h"

static struct operation *act(struct traced call, uint64_t operation, struct comm *on, int64_t root, uint64_t sent,
                             uint64_t received) {
    int members = on->size + (on->is_inter ? on->targets : 0);
    if (on->reaches_outside || members < 1 || members > segment->header.size) {
        trace_nothing(call);
        return NULL;
    }
    uint64_t id = collective_id(call, on);
    uint64_t what = KIND_COLLECTIVE | operation << WHAT_OPERATION | (uint64_t)on->is_inter << WHAT_INTER;
    return trace_act(call, (struct step){{[FIELD_WHAT] = what,
                                          [FIELD_PEER] = (uint64_t)root,
                                          [FIELD_COMM] = id,
                                          [FIELD_COUNT] = (uint64_t)members,
                                          [FIELD_SENT] = sent,
                                          [FIELD_RECEIVED] = received}});
}

struct rooted {
    struct comm *on;
    enum part part;
    int32_t root;
};

static struct rooted rooted_on(word root, word comm) {
    struct rooted rooted = {.on = comm_of(comm), .root = NO_PEER};
    rooted.part = part_in(rooted.on, root);
    if (rooted.part == PART_ROOT) {
        rooted.root = segment->header.rank;
    } else if (rooted.part == PART_MEMBER) {
        rooted.root = comm_world_rank(as_handle(comm), as_int(root));
    }
    return rooted;
}

void trace_even(struct traced call, uint64_t operation, struct traffic traffic, word comm) {
    act(call, operation, comm_of(comm), NO_PEER, traffic.bytes, traffic.bytes);
}

void trace_broadcast(struct traced call, struct traffic traffic, word count, word type, word root, word comm) {
    struct rooted is = rooted_on(root, comm);
    act(call, OPERATION_BCAST, is.on, is.root, traffic.bytes, is.part == PART_MEMBER ? block(call.as, count, type) : 0);
}

void trace_reduce(struct traced call, struct traffic traffic, word count, word type, word root, word comm) {
    struct rooted is = rooted_on(root, comm);
    act(call, OPERATION_REDUCE, is.on, is.root, traffic.bytes, is.part == PART_ROOT ? block(call.as, count, type) : 0);
}

void trace_reduce_scatter(struct traced call, struct traffic traffic, word counts, word type, word comm) {
    struct comm *on = comm_of(comm);
    uint64_t received = bytes_of(count_at(call.as, counts, on->rank), type);
    act(call, OPERATION_REDUCE_SCATTER, on, NO_PEER, traffic.bytes, received);
}

void trace_reduce_scatter_block(struct traced call, struct traffic traffic, word count, word type, word comm) {
    uint64_t received = block(call.as, count, type);
    act(call, OPERATION_REDUCE_SCATTER_BLOCK, comm_of(comm), NO_PEER, traffic.bytes, received);
}

void trace_gather(struct traced call, struct traffic traffic, word rcount, word rtype, word root, word comm) {
    struct rooted is = rooted_on(root, comm);
    uint64_t received = is.part == PART_ROOT ? block(call.as, rcount, rtype) * (uint64_t)is.on->targets : 0;
    act(call, OPERATION_GATHER, is.on, is.root, traffic.bytes, received);
}

void trace_gatherv(struct traced call, struct traffic traffic, word rcounts, word rtype, word root, word comm) {
    struct rooted is = rooted_on(root, comm);
    uint64_t received = is.part == PART_ROOT ? all_blocks(call.as, rcounts, is.on->targets, rtype) : 0;
    act(call, OPERATION_GATHERV, is.on, is.root, traffic.bytes, received);
}

// The root may receive in place, so its block is known by what it sends.
static bool keeps_a_block(struct rooted is) { return is.part == PART_ROOT && !is.on->is_inter; }

void trace_scatter(struct traced call, struct traffic traffic, word rcount, word rtype, word root, word comm) {
    struct rooted is = rooted_on(root, comm);
    uint64_t received = is.part == PART_MEMBER ? block(call.as, rcount, rtype) : 0;
    if (keeps_a_block(is) && is.on->size > 0) {
        received = traffic.bytes / (uint64_t)is.on->size;
    }
    act(call, OPERATION_SCATTER, is.on, is.root, traffic.bytes, received);
}

void trace_scatterv(struct traced call, struct traffic traffic, word scounts, word stype, word rcount, word rtype,
                    word root, word comm) {
    struct rooted is = rooted_on(root, comm);
    uint64_t received = is.part == PART_MEMBER ? block(call.as, rcount, rtype) : 0;
    if (keeps_a_block(is)) {
        received = bytes_of(count_at(call.as, scounts, is.on->rank), stype);
    }
    act(call, OPERATION_SCATTERV, is.on, is.root, traffic.bytes, received);
}

void trace_from_all(struct traced call, uint64_t operation, struct traffic traffic, word rcount, word rtype,
                    word comm) {
    struct comm *on = comm_of(comm);
    act(call, operation, on, NO_PEER, traffic.bytes, block(call.as, rcount, rtype) * (uint64_t)on->targets);
}

void trace_from_each(struct traced call, uint64_t operation, struct traffic traffic, word rcounts, word rtype,
                     word comm) {
    struct comm *on = comm_of(comm);
    act(call, operation, on, NO_PEER, traffic.bytes, all_blocks(call.as, rcounts, on->targets, rtype));
}

void trace_alltoallw(struct traced call, struct traffic traffic, word rcounts, word rtypes, word comm) {
    struct comm *on = comm_of(comm);
    act(call, OPERATION_ALLTOALLW, on, NO_PEER, traffic.bytes, all_typed_blocks(call.as, rcounts, on->targets, rtypes));
}

void trace_derive(struct traced call, word parent) { act(call, OPERATION_CREATE, comm_of(parent), NO_PEER, 0, 0); }

void trace_derive_later(struct traced call, word parent, word created) {
    struct operation *operation = act(call, OPERATION_CREATE, comm_of(parent), NO_PEER, 0, 0);
    if (operation) {
        operation->created = handle_at(created, 0);
    }
}

void trace_assemble(struct traced call, word created) {
    word handle = handle_at(created, 0);
    if (handle != abi.comm_null) {
        act(call, OPERATION_CREATE, comm_find(handle), NO_PEER, 0, 0);
    }
}
