// The trace's file. It is mapped whole, and given memory a piece at a time, always before it is touched.
#pragma once

#include "output/trace_generated.h"
#include "runtime/runtime.h"

extern HIDDEN struct trace_file {
    struct segment_trace_header *header; // NULL if there is no file
    uint8_t *steps;
    int64_t last_start; // a step may start at this offset or before
} trace_file;

// Does nothing unless a trace was asked for. Says in the segment how it went.
void trace_file_create(int world_size);

// Moves last_start to an offset or past it, or stops the trace.
bool trace_file_grow(int64_t offset);

// Tells the collector to name a call and its site, and counts those names toward the limit.
void trace_file_name(uint16_t id, word site);

// Ends the trace after its last whole event. The first reason stands.
void trace_stop(uint32_t reason);
