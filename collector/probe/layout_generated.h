// Code generated from collector/segment/layout.go by `make generate`. DO NOT EDIT.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define SEGMENT_MAGIC 0x666f72706d6d6f63
#define SEGMENT_VERSION 1
#define MAX_CALLS 512
#define MAX_THREADS 256
#define MAX_COMMS 512
#define MAX_MODULES 128
#define MAX_CELLS 16384
#define MAX_PEERS 32768
#define MAX_STACKS 512
#define MAX_FRAMES 60
#define SUFFIX_STARTING ".starting"
#define SUFFIX_RECORDING ".segment"
#define SUFFIX_UNKNOWN_ABI ".unknown-abi"
#define SUFFIX_NO_SPACE ".no-space"
#define SUFFIX_EXCLUDED ".excluded"
#define SUFFIX_BYPASSED ".bypassed"
#define DIRECTORY_VARIABLE "COMMPROF_DIR"
#define EXCLUDE_VARIABLE "COMMPROF_EXCLUDE"
#define LIMIT_REQUESTS 1
#define LIMIT_STACKS 2
#define LIMIT_MODULES 4
#define LIMIT_COMMS 8
#define TAG_CALL 0
#define TAG_CLASS 16
#define TAG_PIECE 23
#define TAG_COMM 24
#define TAG_THREAD 40
#define SCRIPT_FRAME 0x8000000000000000

struct segment_header {
    uint64_t magic;
    uint32_t version;
    uint32_t limits;
    int32_t rank;
    int32_t size;
    int64_t start_wall;
    uint64_t start_ticks;
    uint64_t ticks_per_second;
    uint64_t run_begin;
    uint64_t run_end;
    uint32_t threads_used;
    uint32_t comms_used;
    uint32_t modules_used;
    uint32_t text_used;
    uint64_t threads_overlap;
    char key[168];
    char program[256];
    char library[256];
    char command[1024];
};
_Static_assert(offsetof(struct segment_header, magic) == 0, "differs from Go");
_Static_assert(offsetof(struct segment_header, version) == 8, "differs from Go");
_Static_assert(offsetof(struct segment_header, limits) == 12, "differs from Go");
_Static_assert(offsetof(struct segment_header, rank) == 16, "differs from Go");
_Static_assert(offsetof(struct segment_header, size) == 20, "differs from Go");
_Static_assert(offsetof(struct segment_header, start_wall) == 24, "differs from Go");
_Static_assert(offsetof(struct segment_header, start_ticks) == 32, "differs from Go");
_Static_assert(offsetof(struct segment_header, ticks_per_second) == 40, "differs from Go");
_Static_assert(offsetof(struct segment_header, run_begin) == 48, "differs from Go");
_Static_assert(offsetof(struct segment_header, run_end) == 56, "differs from Go");
_Static_assert(offsetof(struct segment_header, threads_used) == 64, "differs from Go");
_Static_assert(offsetof(struct segment_header, comms_used) == 68, "differs from Go");
_Static_assert(offsetof(struct segment_header, modules_used) == 72, "differs from Go");
_Static_assert(offsetof(struct segment_header, text_used) == 76, "differs from Go");
_Static_assert(offsetof(struct segment_header, threads_overlap) == 80, "differs from Go");
_Static_assert(offsetof(struct segment_header, key) == 88, "differs from Go");
_Static_assert(offsetof(struct segment_header, program) == 256, "differs from Go");
_Static_assert(offsetof(struct segment_header, library) == 512, "differs from Go");
_Static_assert(offsetof(struct segment_header, command) == 768, "differs from Go");
_Static_assert(sizeof(struct segment_header) == 1792, "differs from Go");

struct segment_thread {
    uint64_t call;
    uint64_t site;
    uint64_t since;
    uint64_t ticks;
    char padding[32];
};
_Static_assert(offsetof(struct segment_thread, call) == 0, "differs from Go");
_Static_assert(offsetof(struct segment_thread, site) == 8, "differs from Go");
_Static_assert(offsetof(struct segment_thread, since) == 16, "differs from Go");
_Static_assert(offsetof(struct segment_thread, ticks) == 24, "differs from Go");
_Static_assert(offsetof(struct segment_thread, padding) == 32, "differs from Go");
_Static_assert(sizeof(struct segment_thread) == 64, "differs from Go");

struct segment_cell {
    uint64_t tag;
    uint64_t site;
    uint64_t count;
    uint64_t bytes;
    uint64_t ticks;
    uint64_t min_ticks;
    uint64_t untimed;
    uint16_t skip;
    uint16_t skipped;
    uint32_t stretch_start;
};
_Static_assert(offsetof(struct segment_cell, tag) == 0, "differs from Go");
_Static_assert(offsetof(struct segment_cell, site) == 8, "differs from Go");
_Static_assert(offsetof(struct segment_cell, count) == 16, "differs from Go");
_Static_assert(offsetof(struct segment_cell, bytes) == 24, "differs from Go");
_Static_assert(offsetof(struct segment_cell, ticks) == 32, "differs from Go");
_Static_assert(offsetof(struct segment_cell, min_ticks) == 40, "differs from Go");
_Static_assert(offsetof(struct segment_cell, untimed) == 48, "differs from Go");
_Static_assert(offsetof(struct segment_cell, skip) == 56, "differs from Go");
_Static_assert(offsetof(struct segment_cell, skipped) == 58, "differs from Go");
_Static_assert(offsetof(struct segment_cell, stretch_start) == 60, "differs from Go");
_Static_assert(sizeof(struct segment_cell) == 64, "differs from Go");

struct segment_peer {
    uint64_t tag;
    uint64_t messages;
    uint64_t bytes;
};
_Static_assert(offsetof(struct segment_peer, tag) == 0, "differs from Go");
_Static_assert(offsetof(struct segment_peer, messages) == 8, "differs from Go");
_Static_assert(offsetof(struct segment_peer, bytes) == 16, "differs from Go");
_Static_assert(sizeof(struct segment_peer) == 24, "differs from Go");

struct segment_comm {
    uint64_t id;
    uint64_t size;
};
_Static_assert(offsetof(struct segment_comm, id) == 0, "differs from Go");
_Static_assert(offsetof(struct segment_comm, size) == 8, "differs from Go");
_Static_assert(sizeof(struct segment_comm) == 16, "differs from Go");

struct segment_module {
    uint64_t base;
    uint64_t start;
    uint64_t end;
    uint64_t build_id_size;
    char build_id[32];
    char path[448];
};
_Static_assert(offsetof(struct segment_module, base) == 0, "differs from Go");
_Static_assert(offsetof(struct segment_module, start) == 8, "differs from Go");
_Static_assert(offsetof(struct segment_module, end) == 16, "differs from Go");
_Static_assert(offsetof(struct segment_module, build_id_size) == 24, "differs from Go");
_Static_assert(offsetof(struct segment_module, build_id) == 32, "differs from Go");
_Static_assert(offsetof(struct segment_module, path) == 64, "differs from Go");
_Static_assert(sizeof(struct segment_module) == 512, "differs from Go");

struct segment_stack {
    uint64_t hash;
    uint64_t samples;
    uint64_t ticks;
    uint32_t call;
    uint32_t depth;
    uint64_t frames[60];
};
_Static_assert(offsetof(struct segment_stack, hash) == 0, "differs from Go");
_Static_assert(offsetof(struct segment_stack, samples) == 8, "differs from Go");
_Static_assert(offsetof(struct segment_stack, ticks) == 16, "differs from Go");
_Static_assert(offsetof(struct segment_stack, call) == 24, "differs from Go");
_Static_assert(offsetof(struct segment_stack, depth) == 28, "differs from Go");
_Static_assert(offsetof(struct segment_stack, frames) == 32, "differs from Go");
_Static_assert(sizeof(struct segment_stack) == 512, "differs from Go");

struct segment_layout {
    struct segment_header header;
    struct segment_thread threads[256];
    struct segment_cell cells[16384];
    struct segment_cell other_cells[512];
    struct segment_peer peers[32768];
    struct segment_peer other_peers;
    struct segment_peer outside_peers;
    struct segment_comm comms[512];
    struct segment_module modules[128];
    struct segment_stack stacks[512];
    char call_names[8192];
    char text[32768];
};
_Static_assert(offsetof(struct segment_layout, header) == 0, "differs from Go");
_Static_assert(offsetof(struct segment_layout, threads) == 1792, "differs from Go");
_Static_assert(offsetof(struct segment_layout, cells) == 18176, "differs from Go");
_Static_assert(offsetof(struct segment_layout, other_cells) == 1066752, "differs from Go");
_Static_assert(offsetof(struct segment_layout, peers) == 1099520, "differs from Go");
_Static_assert(offsetof(struct segment_layout, other_peers) == 1885952, "differs from Go");
_Static_assert(offsetof(struct segment_layout, outside_peers) == 1885976, "differs from Go");
_Static_assert(offsetof(struct segment_layout, comms) == 1886000, "differs from Go");
_Static_assert(offsetof(struct segment_layout, modules) == 1894192, "differs from Go");
_Static_assert(offsetof(struct segment_layout, stacks) == 1959728, "differs from Go");
_Static_assert(offsetof(struct segment_layout, call_names) == 2221872, "differs from Go");
_Static_assert(offsetof(struct segment_layout, text) == 2230064, "differs from Go");
_Static_assert(sizeof(struct segment_layout) == 2262832, "differs from Go");
