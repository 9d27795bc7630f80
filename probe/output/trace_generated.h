// Code generated from probe/segment/trace_layout.go and profile/trace by `make generate`. DO NOT EDIT.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define MOST_TRACE_BYTES 134217728
#define NOTE_TRACE "trace"
#define SUFFIX_TRACE ".trace"
#define TRACE_AT_LIMIT 2
#define TRACE_AT_SHARE 3
#define TRACE_CALL_FAILED 6
#define TRACE_MATCH_UNKNOWN 7
#define TRACE_NO_FILE "no-file"
#define TRACE_NO_FILE_NO_KEEPER "no-keeper"
#define TRACE_NO_FILE_OVER_QUOTA "over-quota"
#define TRACE_NO_KEEPER 10
#define TRACE_NO_ROOM 4
#define TRACE_OVER_QUOTA 9
#define TRACE_RUNNING 0
#define TRACE_THREADS_OVERLAP 5
#define TRACE_TOO_MANY_REQUESTS 8
#define TRACE_VARIABLE "COMMPROF_TRACE"
#define TRACE_WHOLE 1
#define CONTEXT_BITS 11
#define CONTEXT_FACTOR 0x9e3779b1U
#define FIELD_COMM 8
#define FIELD_COUNT 5
#define FIELD_PEER 1
#define FIELD_RECEIVED 4
#define FIELD_REQUEST 3
#define FIELD_SENT 0
#define FIELD_SITE 6
#define FIELD_TAG 2
#define FIELD_WHAT 7
#define FIELDS 9
#define FORMAT 1
#define HEAD_BITS 2
#define HEAD_SURPRISE 1
#define HEAD_VOID 2
#define HISTORY_MASK 1073741823
#define KIND_POLLS 15
#define LONGEST_STEP 160
#define MOST_REQUESTS 65536
#define SLOT_BITS 10
#define SLOTS 1024
#define WHAT_CALL 16
#define WHAT_INTER 7
#define WHAT_KIND 0
#define WHAT_MODE 4
#define WHAT_OPERATION 8
#define WILDCARD (-2)
#define KIND_COLLECTIVE (4)
#define KIND_COMPLETE (5)
#define KIND_PROBE (3)
#define KIND_RECEIVE (2)
#define KIND_RELEASE (6)
#define KIND_SEND (1)
#define MODE_BUFFERED (2)
#define MODE_STANDARD (0)
#define MODE_SYNCHRONOUS (1)
#define NO_PEER (-1)
#define NO_TAG (-1)
#define OPERATION_ALLGATHER (12)
#define OPERATION_ALLGATHERV (13)
#define OPERATION_ALLREDUCE (3)
#define OPERATION_ALLTOALL (14)
#define OPERATION_ALLTOALLV (15)
#define OPERATION_ALLTOALLW (16)
#define OPERATION_BARRIER (0)
#define OPERATION_BCAST (1)
#define OPERATION_CREATE (17)
#define OPERATION_EXSCAN (5)
#define OPERATION_GATHER (8)
#define OPERATION_GATHERV (9)
#define OPERATION_REDUCE (2)
#define OPERATION_REDUCE_SCATTER (6)
#define OPERATION_REDUCE_SCATTER_BLOCK (7)
#define OPERATION_SCAN (4)
#define OPERATION_SCATTER (10)
#define OPERATION_SCATTERV (11)

struct segment_trace_header {
    uint32_t format;
    uint32_t state;
    uint64_t written;
    uint64_t limit;
    uint64_t unit_bits;
    uint64_t calls[8];
    uint64_t modules[2];
};
_Static_assert(offsetof(struct segment_trace_header, format) == 0, "differs from Go");
_Static_assert(offsetof(struct segment_trace_header, state) == 4, "differs from Go");
_Static_assert(offsetof(struct segment_trace_header, written) == 8, "differs from Go");
_Static_assert(offsetof(struct segment_trace_header, limit) == 16, "differs from Go");
_Static_assert(offsetof(struct segment_trace_header, unit_bits) == 24, "differs from Go");
_Static_assert(offsetof(struct segment_trace_header, calls) == 32, "differs from Go");
_Static_assert(offsetof(struct segment_trace_header, modules) == 96, "differs from Go");
_Static_assert(sizeof(struct segment_trace_header) == 112, "differs from Go");
