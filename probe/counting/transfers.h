// The traffic of sends, one-sided transfers and file writes.
#pragma once

#include "mpi/comms.h"

// A negative rank is MPI_PROC_NULL in every ABI: a call, but no message.
INLINE struct traffic message_of(int64_t count, word type, word dest, word comm) {
    int rank = as_int(dest);
    if (UNLIKELY(rank < 0)) {
        return no_traffic();
    }
    struct traffic traffic = traffic_of(bytes_of(count, type));
    traffic.peer = comm_world_rank(as_handle(comm), rank);
    return traffic;
}

INLINE struct traffic rule_send(struct caller as, word count, word type, word dest, word comm) {
    return message_of(as_count(as, count), type, dest, comm);
}

// A receive sends nothing, but the size of its buffer tells its transfer from its waiting.
INLINE struct traffic rule_receive(struct caller as, word count, word type, word source) {
    struct traffic traffic = no_traffic();
    if (as_int(source) != abi.proc_null) {
        traffic.size_class = size_class_of(bytes_of(as_count(as, count), type));
    }
    return traffic;
}

// The count is always an MPI_Count.
INLINE struct traffic rule_partitioned_send(UNUSED struct caller as, word parts, word count, word type, word dest,
                                            word comm) {
    return message_of(as_int(parts) * (int64_t)count, type, dest, comm);
}

INLINE struct traffic elements_to(int64_t count, word type, word target) {
    return as_int(target) < 0 ? no_traffic() : traffic_of(bytes_of(count, type));
}

INLINE bool only_reads(word op) { return as_handle(op) == abi.op_no_op; }

INLINE struct traffic rule_put(struct caller as, word count, word type, word target) {
    return elements_to(as_count(as, count), type, target);
}

INLINE struct traffic rule_get_accumulate(struct caller as, word count, word type, word target, word op) {
    return only_reads(op) ? no_traffic() : rule_put(as, count, type, target);
}

INLINE struct traffic rule_fetch_and_op(UNUSED struct caller as, word type, word target, word op) {
    return only_reads(op) ? no_traffic() : elements_to(1, type, target);
}

// Both the new value and the one to compare with travel.
INLINE struct traffic rule_compare_and_swap(UNUSED struct caller as, word type, word target) {
    return elements_to(2, type, target);
}

// These bytes are not sent, and the segment's reader keeps them apart.
INLINE struct traffic rule_read(struct caller as, word count, word type) {
    struct traffic traffic = no_traffic();
    traffic.bytes = bytes_of(as_count(as, count), type);
    return traffic;
}

INLINE struct traffic rule_write(struct caller as, word count, word type) {
    return traffic_of(bytes_of(as_count(as, count), type));
}
