// The actions of sends, receives and probes.
#pragma once

#include "trace_requests.h"

// A negative peer, but for WILDCARD, is no rank of this world.
struct envelope {
    int64_t peer, tag;
    uint64_t comm;
};

INLINE uint64_t id_of(word comm) { return comm == LOAD(comms_world_handle) ? WORLD_ID : comm_find(comm)->id; }

INLINE struct step step_of(uint64_t what, struct envelope envelope, uint64_t bytes) {
    return (struct step){{[FIELD_WHAT] = what,
                          [FIELD_PEER] = (uint64_t)envelope.peer,
                          [FIELD_TAG] = (uint64_t)envelope.tag,
                          [FIELD_COMM] = envelope.comm,
                          [FIELD_SENT] = bytes}};
}

INLINE struct step send_of(uint64_t mode, struct traffic traffic, word tag, word comm) {
    struct envelope to = {traffic.peer, as_int(tag), id_of(as_handle(comm))};
    return step_of(KIND_SEND | mode << WHAT_MODE, to, traffic.bytes);
}

// Returns the status to pass: the probe's own, if a wildcard needs one and the program ignores it.
word trace_watch(struct traced call, word source, word tag, word status);

// `kind` is KIND_RECEIVE or KIND_PROBE.
void trace_arrival(struct traced call, uint64_t kind, word source, word tag, word comm, word status);
void trace_post_any_receive(struct traced call, word source, word tag, word comm);
void trace_exchange(struct traced call, struct traffic traffic, word stag, word source, word rtag, word comm,
                    word status);
void trace_post_exchange(struct traced call, struct traffic traffic, word stag, word source, word rtag, word comm);
void trace_match(struct traced call, word source, word tag, word comm, word status, word message);

// The commonest calls have their hooks inline, where the binding and form are constants.
INLINE void trace_send(struct traced call, uint64_t mode, struct traffic traffic, word tag, word comm) {
    if (LIKELY(traffic.peer >= 0)) {
        trace_act(call, send_of(mode, traffic, tag, comm));
    } else {
        trace_nothing(call);
    }
}

INLINE void trace_post_receive(struct traced call, word source, word tag, word comm) {
    struct envelope from = {as_int(source), as_int(tag), 0};
    word handle = as_handle(comm);
    if (UNLIKELY((from.peer | from.tag) < 0 || (from.peer = comm_world_rank(handle, (int)from.peer)) < 0)) {
        trace_post_any_receive(call, source, tag, comm);
        return;
    }
    from.comm = id_of(handle);
    struct operation *operation = trace_act(call, step_of(KIND_RECEIVE, from, 0));
    if (LIKELY(operation)) {
        operation->is_receive = true;
    }
}
