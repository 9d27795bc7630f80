// One intercepted call, its arguments in any binding, and the traffic that it caused.
#pragma once

#include "abi.h"
#include "layout_generated.h"

enum binding {
    BINDING_C = 0,
    BINDING_LARGE = 1,      // counts are 64-bit
    BINDING_FORTRAN = 2,    // arguments come by address, and handles are Fortran's
    BINDING_F08 = 4,        // through the mpi_f08 module
    BINDING_DESCRIPTOR = 8, // buffers come as array descriptors
};

// What a rule may know of a call. It is small enough to travel in a register.
struct caller {
    uint16_t id;
    uint16_t binding;
};

struct call {
    struct caller as;
    const void *library;
    word site;
    word frame;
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

INLINE int as_int(struct caller as, word argument) {
    return as.binding & BINDING_FORTRAN ? *(const int *)argument : (int)argument;
}

INLINE int64_t count_at(struct caller as, word counts, int index) {
    return as.binding & BINDING_LARGE ? ((const int64_t *)counts)[index] : ((const int *)counts)[index];
}

INLINE int64_t as_count(struct caller as, word argument) {
    if (as.binding & BINDING_FORTRAN) {
        return count_at(as, argument, 0);
    }
    return as.binding & BINDING_LARGE ? (int64_t)argument : (int)argument;
}

// A handle in an array, or (at index 0) one that the call returned.
INLINE word handle_at(struct caller as, enum handle_kind kind, word handles, int index) {
    if (as.binding & BINDING_FORTRAN && abi_from_fortran[kind]) {
        return abi_from_fortran[kind](((const int *)handles)[index]);
    }
    if (as.binding & BINDING_FORTRAN || abi.handle_mask == UINT32_MAX) {
        return ((const uint32_t *)handles)[index];
    }
    return ((const word *)handles)[index];
}

INLINE word as_handle(struct caller as, enum handle_kind kind, word argument) {
    return as.binding & BINDING_FORTRAN ? handle_at(as, kind, argument, 0) : argument & abi.handle_mask;
}

INLINE uint64_t size_of_type(word type) {
    int64_t size = 0;
    pmpi.type_size(type, &size);
    return size > 0 ? (uint64_t)size : 0;
}

// With a count of 0 the type may be MPI_DATATYPE_NULL, and asking its size would abort the program.
INLINE uint64_t bytes_of(struct caller as, int64_t count, word type) {
    return count > 0 ? (uint64_t)count * size_of_type(as_handle(as, HANDLE_TYPE, type)) : 0;
}
