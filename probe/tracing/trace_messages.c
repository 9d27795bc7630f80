#include "trace_messages.h"

static struct status_room own;

// In every ABI the wildcards are negative, and so is only one other source: MPI_PROC_NULL.
INLINE bool has_wildcard(int source, int tag) { return (source | tag) < 0 && source != abi.proc_null; }

word trace_watch(UNUSED struct traced call, word source, word tag, word status) {
    bool needed = has_wildcard(as_int(source), as_int(tag));
    return needed && status_is_ignored(status) ? (word)&own : status;
}

// `status` is read only for a wildcard.
INLINE struct envelope matched(word source, word tag, word comm, word status) {
    int rank = as_int(source);
    int label = as_int(tag);
    if (UNLIKELY(has_wildcard(rank, label))) {
        if (status_is_ignored(status)) {
            trace_refuse(TRACE_MATCH_UNKNOWN);
            return (struct envelope){.peer = PEER_NONE};
        }
        rank = status_source(status);
        label = status_tag(status);
    }
    word handle = as_handle(comm);
    return (struct envelope){rank < 0 ? PEER_NONE : comm_world_rank(handle, rank), label, id_of(handle)};
}

void trace_arrival(UNUSED struct traced call, uint64_t kind, word source, word tag, word comm, word status) {
    struct envelope from = matched(source, tag, comm, status);
    if (from.peer >= 0) {
        steps_add(step_of(kind, from, 0), NULL);
    }
}

void trace_post_any_receive(struct traced call, word source, word tag, word comm) {
    struct operation *operation = request_new(call);
    int rank = as_int(source);
    if (UNLIKELY(!operation || rank == abi.proc_null)) {
        return;
    }
    word handle = as_handle(comm);
    struct envelope from = {WILDCARD, as_int(tag), id_of(handle)};
    if (rank < 0) {
        operation->any_source = true;
        operation->peers = peers_hold(handle);
    } else if ((from.peer = comm_world_rank(handle, rank)) < 0) {
        return;
    }
    if (from.tag < 0) {
        operation->any_tag = true;
        from.tag = WILDCARD;
    }
    operation->is_receive = true;
    request_act(operation, step_of(KIND_RECEIVE, from, 0));
}

void trace_exchange(struct traced call, struct traffic traffic, word stag, word source, word rtag, word comm,
                    word status) {
    trace_send(call, MODE_STANDARD, traffic, stag, comm);
    trace_arrival(call, KIND_RECEIVE, source, rtag, comm, status);
}

// MPICH 4.0 gives such a request no status, so a wildcard's match cannot be known.
void trace_post_exchange(struct traced call, struct traffic traffic, word stag, word source, word rtag, word comm) {
    if (has_wildcard(as_int(source), as_int(rtag))) {
        trace_refuse(TRACE_MATCH_UNKNOWN);
        return;
    }
    struct operation *operation = request_new(call);
    struct envelope from = matched(source, rtag, comm, (word)&own);
    if (operation && traffic.peer >= 0) {
        request_add_part(operation, send_of(MODE_STANDARD, traffic, stag, comm));
    }
    if (operation && from.peer >= 0) {
        request_add_part(operation, step_of(KIND_RECEIVE, from, 0));
    }
}

// No later receive can take the message, so its receive is posted here.
void trace_match(UNUSED struct traced call, word source, word tag, word comm, word status, word message) {
    struct envelope from = matched(source, tag, comm, status);
    if (from.peer < 0) {
        return;
    }
    struct operation *operation = operation_new(handle_at(message, 0) ^ MESSAGE_MARK, message);
    if (!operation) {
        trace_refuse(TRACE_TOO_MANY_REQUESTS);
        return;
    }
    steps_add(step_of(KIND_PROBE, from, 0), NULL);
    request_add_part(operation, step_of(KIND_RECEIVE, from, 0));
}
