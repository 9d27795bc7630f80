// One intercepted call, its arguments, and the traffic that it caused.
#pragma once

#include "abi.h"
#include "output/layout_generated.h"

// What a rule may know of a call. It is small enough to travel in a register.
struct caller {
    uint16_t id;
    bool is_large; // counts are 64-bit
};

struct call {
    struct caller as;
    uint16_t library;
    word site;
    word frame;
    struct thread *thread; // once it is admitted
    uint64_t start, stop;
    struct segment_cell *poll_cell;
    bool timed;
};

// Values of traffic.peer that are not world ranks.
enum { PEER_NONE = -1, PEER_OUTSIDE = -2 };

struct traffic {
    uint64_t bytes;
    int32_t peer;
    uint16_t comm;       // index into the segment's communicators; 0 unless a collective
    uint16_t size_class; // 0 for no payload
};

INLINE uint16_t size_class_of(uint64_t bytes) { return bytes ? (uint16_t)(65 - __builtin_clzll(bytes)) : 1; }

INLINE struct traffic no_traffic(void) { return (struct traffic){.peer = PEER_NONE}; }

INLINE struct traffic traffic_of(uint64_t bytes) {
    return (struct traffic){.bytes = bytes, .peer = PEER_NONE, .size_class = size_class_of(bytes)};
}

INLINE int as_int(word argument) { return (int)argument; }

INLINE int64_t count_at(struct caller as, word counts, int index) {
    return as.is_large ? ((const int64_t *)counts)[index] : ((const int *)counts)[index];
}

INLINE int64_t as_count(struct caller as, word argument) { return as.is_large ? (int64_t)argument : (int)argument; }

// A handle in an array, or (at index 0) one that the call returned.
INLINE word handle_at(word handles, int index) {
    return abi.handle_mask == UINT32_MAX ? ((const uint32_t *)handles)[index] : ((const word *)handles)[index];
}

INLINE word as_handle(word argument) { return argument & abi.handle_mask; }

// MPI_Status is an array of ints in every ABI.
INLINE bool status_is_ignored(word status) { return status == abi.status_ignore; }

INLINE word status_at(word statuses, int index) {
    return statuses + sizeof(int) * (size_t)abi.status_ints * (size_t)index;
}

INLINE int status_source(word status) { return ((const int *)status)[abi.status_source]; }
INLINE int status_tag(word status) { return ((const int *)status)[abi.status_source + 1]; }

INLINE bool status_is_cancelled(word status) {
    int cancelled = 0;
    pmpi.test_cancelled((const struct status_room *)status, &cancelled);
    return cancelled;
}
