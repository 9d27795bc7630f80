// The traffic of sends, one-sided transfers and file writes.
#pragma once

#include "comms.h"
#include "record.h"

// A negative rank is MPI_PROC_NULL in every ABI: a call, but no message.
INLINE struct traffic message_of(struct caller as, int64_t count, word type, word dest, word comm) {
    int rank = as_int(as, dest);
    if (UNLIKELY(rank < 0)) {
        return no_traffic();
    }
    struct traffic traffic = traffic_of(bytes_of(as, count, type));
    traffic.peer = comm_world_rank(as_handle(as, HANDLE_COMM, comm), rank);
    return traffic;
}

INLINE struct traffic rule_send(struct caller as, word count, word type, word dest, word comm) {
    return message_of(as, as_count(as, count), type, dest, comm);
}

// The same, ahead of the call.
struct traffic rule_send_early(struct caller as, word count, word type, word dest, word comm);

// A receive sends nothing, but the size of its buffer tells its transfer from its waiting.
INLINE struct traffic rule_receive(struct caller as, word count, word type, word source) {
    struct traffic traffic = no_traffic();
    if (!handles_may_vanish() && as_int(as, source) != abi.proc_null) {
        traffic.size_class = size_class_of(bytes_of(as, as_count(as, count), type));
    }
    return traffic;
}

// The count is always an MPI_Count, except that mpif.h libraries differ: there the low half is safe.
INLINE struct traffic rule_partitioned_send(struct caller as, word parts, word count, word type, word dest, word comm) {
    struct caller wide = as;
    wide.binding |= as.binding == BINDING_FORTRAN ? 0 : BINDING_LARGE;
    return message_of(as, as_int(as, parts) * as_count(wide, count), type, dest, comm);
}

INLINE struct traffic elements_to(struct caller as, int64_t count, word type, word target) {
    return as_int(as, target) < 0 ? no_traffic() : traffic_of(bytes_of(as, count, type));
}

INLINE bool only_reads(struct caller as, word op) { return as_handle(as, HANDLE_OP, op) == abi.op_no_op; }

INLINE struct traffic rule_put(struct caller as, word count, word type, word target) {
    return elements_to(as, as_count(as, count), type, target);
}

INLINE struct traffic rule_get_accumulate(struct caller as, word count, word type, word target, word op) {
    return only_reads(as, op) ? no_traffic() : rule_put(as, count, type, target);
}

INLINE struct traffic rule_fetch_and_op(struct caller as, word type, word target, word op) {
    return only_reads(as, op) ? no_traffic() : elements_to(as, 1, type, target);
}

// Both the new value and the one to compare with travel.
INLINE struct traffic rule_compare_and_swap(struct caller as, word type, word target) {
    return elements_to(as, 2, type, target);
}

INLINE struct traffic rule_write(struct caller as, word count, word type) {
    return traffic_of(bytes_of(as, as_count(as, count), type));
}
