#include "trace_neighbors.h"

#include "counting/collectives.h"
#include "trace_messages.h"

struct blocks {
    word count, type; // for the destinations: an array where each has its own
    enum block_sizes sizes;
    bool skips_sources, skips_destinations;
};

static uint64_t bytes_to(struct caller as, struct blocks blocks, int destination) {
    if (blocks.sizes == OWN_TYPES) {
        return typed_block(as, blocks.count, blocks.type, destination);
    }
    int64_t count = blocks.sizes == OWN_COUNTS ? count_at(as, blocks.count, destination) : as_count(as, blocks.count);
    return bytes_of(count, blocks.type);
}

static void exchange(struct traced call, struct blocks blocks, word comm) {
    word handle = as_handle(comm);
    struct comm *on = comm_find(handle);
    if (on->reaches_outside) {
        trace_nothing(call);
        return;
    }
    const struct neighbors *neighbors = neighbors_of(comm);
    int64_t count = neighbors ? (int64_t)neighbors->sources + neighbors->destinations : 0;
    if (count >= MOST_REQUESTS) {
        trace_refuse(TRACE_TOO_MANY_REQUESTS);
        return;
    }
    struct bundle *bundle = neighbors ? malloc(sizeof *bundle + (size_t)count * sizeof *bundle->parts) : NULL;
    if (!bundle) {
        trace_refuse(TRACE_NO_ROOM);
        return;
    }
    bundle->count = 0;
    struct envelope envelope = {.tag = NO_TAG, .comm = collective_id(call, on)};
    for (int i = 0; i < count; i++) {
        bool is_source = i < neighbors->sources;
        bool is_skipped = neighbors->ranks[i] < 0 || (is_source ? blocks.skips_sources : blocks.skips_destinations);
        envelope.peer = is_skipped ? PEER_NONE : comm_world_rank(handle, neighbors->ranks[i]);
        if (envelope.peer >= 0) {
            uint64_t bytes = is_source ? 0 : bytes_to(call.as, blocks, i - neighbors->sources);
            struct step step = step_of(is_source ? KIND_RECEIVE : KIND_SEND, envelope, bytes);
            bundle->parts[bundle->count++] = (struct bundled){.step = step};
        }
    }
    trace_act_all(call, bundle);
}

void trace_neighbors_even(struct traced call, word count, word type, word rcount, word rtype, word comm) {
    struct blocks blocks = {.count = count, .type = type};
    const struct neighbors *neighbors =
        abi.skips_empty_exchange && call.form == FORM_BLOCKING ? neighbors_of(comm) : NULL;
    if (neighbors) {
        blocks.skips_sources = neighbors->sources > 0 && block(call.as, rcount, rtype) == 0;
        blocks.skips_destinations = neighbors->existing_destinations > 0 && block(call.as, count, type) == 0;
    }
    exchange(call, blocks, comm);
}

void trace_neighbors(struct traced call, enum block_sizes sizes, word count, word type, word comm) {
    exchange(call, (struct blocks){.sizes = sizes, .count = count, .type = type}, comm);
}
