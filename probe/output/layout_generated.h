// Code generated from probe/segment/layout.go by `make generate`. DO NOT EDIT.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define ALLOW_VARIABLE "COMMPROF_ALLOW"
#define AWAITED_VARIABLE "COMMPROF_AWAITED"
#define BIND_VARIABLE "COMMPROF_BIND"
#define CALIBRATOR_NAME "mpi-calibrator"
#define CLASS_COUNTER 1
#define CLASS_HIGH_WATERMARK 4
#define CLASS_LEVEL 3
#define CLASS_LOW_WATERMARK 5
#define CLASS_TIMER 2
#define CONTAINER_AWAITED "awaited-"
#define CONTAINER_NOT_WANTED "not-wanted"
#define CONTAINER_REFUSED "refused"
#define CONTAINER_WRITABLE "writable"
#define DEFAULT_HARDWARE_EVENTS "default hardware events"
#define DIRECTORY_VARIABLE "COMMPROF_DIR"
#define EVENTS_VARIABLE "COMMPROF_EVENTS"
#define EXCLUDE_VARIABLE "COMMPROF_EXCLUDE"
#define FINGERPRINT_SPAN 131072
#define LIMIT_COMMS 8
#define LIMIT_MODULES 4
#define LIMIT_NOTES 64
#define LIMIT_QUEUES 128
#define LIMIT_REGION_THREADS 256
#define LIMIT_REGIONS 16
#define LIMIT_REQUESTS 1
#define LIMIT_STACKS 2
#define LIMIT_UNSEEN 512
#define LIMIT_VARIABLES 32
#define LIST_MARK "commprof-mpit"
#define LIST_VARIABLE "COMMPROF_LIST_MPIT"
#define LONGEST_MARKER_NAME 200
#define MPIT_VARIABLE "COMMPROF_MPIT"
#define MAGIC 0x666f72706d6d6f63U
#define MAX_CALLS 512
#define MAX_CELLS 16384
#define MAX_COMMS 512
#define MAX_COUNTERS 16
#define MAX_EVENTS 16
#define MAX_FRAMES 60
#define MAX_MODULES 128
#define MAX_PEERS 32768
#define MAX_REGIONS 128
#define MAX_STACKS 512
#define MAX_THREADS 256
#define MAX_VARIABLES 48
#define MOUNTED_VARIABLE "COMMPROF_MOUNTED"
#define NOTE_DIRECTORY "directory"
#define NOTE_EVENT_NEEDS_PAPI "event-needs-papi"
#define NOTE_EVENT_NO_ROOM "event-no-room"
#define NOTE_EVENT_REFUSED "event-refused"
#define NOTE_EVENT_UNKNOWN "event-unknown"
#define NOTE_EVENTS_LOST "events-lost"
#define NOTE_EVENTS_OFF "events-off"
#define NOTE_EVENTS_RIVAL "events-rival"
#define NOTE_EVENTS_THREADS "events-threads"
#define NOTE_MPIT_OFF "mpit-off"
#define NOTE_MPIT_UNAVAILABLE "mpit-unavailable"
#define NOTE_REGION_UNMATCHED "region-unmatched"
#define NOTE_USAGE_MISSING "usage-missing"
#define NOTE_VARIABLE_REFUSED "variable-refused"
#define OFF "off"
#define OFF_BY_SITE "off-by-site"
#define OFF_FILE_VARIABLE "COMMPROF_OFF_FILE"
#define OFFERS_SOCKET "offers.socket"
#define PAPI_LIBRARY_VARIABLE "COMMPROF_PAPI_LIBRARY"
#define PAPI_MISPLACED "misplaced"
#define PAPI_MISSING "missing"
#define PAPI_UNKNOWN_CPU "unknown-cpu"
#define PAPI_UNUSABLE "unusable"
#define SCRIPT_FRAME 0x8000000000000000U
#define STARTER_NAME "mpi-starter"
#define SUFFIX_BYPASSED ".bypassed"
#define SUFFIX_CONTAINER ".container"
#define SUFFIX_EXCLUDED ".excluded"
#define SUFFIX_NO_SPACE ".no-space"
#define SUFFIX_OFFERED ".offered"
#define SUFFIX_OWN_RUN ".own-run"
#define SUFFIX_RECORDING ".segment"
#define SUFFIX_STARTING ".starting"
#define SUFFIX_STATIC ".static"
#define SUFFIX_STOPPED ".stopped"
#define SUFFIX_UNKNOWN_ABI ".unknown-abi"
#define SUFFIX_UNPROBED ".unprobed"
#define TAG_CALL 0
#define TAG_CLASS 16
#define TAG_COMM 24
#define TAG_PAUSED 63
#define TAG_PIECE 23
#define TAG_REGION 52
#define TAG_THREAD 40
#define TELLTALE_OF_MPICH "**truncate %d %d"
#define TELLTALE_OF_OPEN_MPI "ompi_mpi_init: "
#define TELLTALE_SYMBOL "PMPI_Init"
#define UNNAMED_MARKER "marker"
#define USAGE_IO_FILE "/proc/self/io"
#define USES_C 8
#define USES_FORTRAN 16
#define USES_GPU 1
#define USES_MODERN_FORTRAN 32
#define USES_NCCL 2
#define USES_ONE_THREAD_COUNTERS 128
#define USES_OPEN_MP 4
#define USES_WORLD 64
#define VERSION 1
#define WORLD_VARIABLE "COMMPROF_WORLD"
#define GPU_VARIABLES "SLURM_JOB_GPUS SLURM_STEP_GPUS CUDA_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES ZE_AFFINITY_MASK"
#define NO_GPUS "NoDevFiles -1"
#define OTHER_RUNTIMES "ch-run chroot docker enroot podman podman-hpc sarus shifter udocker"
#define PROBE_NAME "libcommprof.so"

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
    uint64_t process_id;
    uint64_t paused_since;
    uint64_t paused_ticks;
    uint32_t regions_used;
    uint32_t variables_used;
    uint32_t notes_used;
    uint32_t uses;
    char key[168];
    char program[256];
    char library[192];
    char device[32];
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
_Static_assert(offsetof(struct segment_header, process_id) == 88, "differs from Go");
_Static_assert(offsetof(struct segment_header, paused_since) == 96, "differs from Go");
_Static_assert(offsetof(struct segment_header, paused_ticks) == 104, "differs from Go");
_Static_assert(offsetof(struct segment_header, regions_used) == 112, "differs from Go");
_Static_assert(offsetof(struct segment_header, variables_used) == 116, "differs from Go");
_Static_assert(offsetof(struct segment_header, notes_used) == 120, "differs from Go");
_Static_assert(offsetof(struct segment_header, uses) == 124, "differs from Go");
_Static_assert(offsetof(struct segment_header, key) == 128, "differs from Go");
_Static_assert(offsetof(struct segment_header, program) == 296, "differs from Go");
_Static_assert(offsetof(struct segment_header, library) == 552, "differs from Go");
_Static_assert(offsetof(struct segment_header, device) == 744, "differs from Go");
_Static_assert(offsetof(struct segment_header, command) == 776, "differs from Go");
_Static_assert(sizeof(struct segment_header) == 1800, "differs from Go");

struct segment_thread {
    uint64_t call;
    uint64_t site;
    uint64_t since;
    uint64_t ticks;
    uint64_t paused_ticks;
    uint64_t region;
    uint64_t region_since;
    uint64_t attention;
};
_Static_assert(offsetof(struct segment_thread, call) == 0, "differs from Go");
_Static_assert(offsetof(struct segment_thread, site) == 8, "differs from Go");
_Static_assert(offsetof(struct segment_thread, since) == 16, "differs from Go");
_Static_assert(offsetof(struct segment_thread, ticks) == 24, "differs from Go");
_Static_assert(offsetof(struct segment_thread, paused_ticks) == 32, "differs from Go");
_Static_assert(offsetof(struct segment_thread, region) == 40, "differs from Go");
_Static_assert(offsetof(struct segment_thread, region_since) == 48, "differs from Go");
_Static_assert(offsetof(struct segment_thread, attention) == 56, "differs from Go");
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

struct segment_usage {
    uint64_t ticks;
    uint64_t cpu;
    uint64_t system_cpu;
    uint64_t main_cpu;
    uint64_t main_queued;
    uint64_t peak_memory;
    uint64_t read;
    uint64_t written;
    uint64_t preemptions;
    uint64_t threads;
};
_Static_assert(offsetof(struct segment_usage, ticks) == 0, "differs from Go");
_Static_assert(offsetof(struct segment_usage, cpu) == 8, "differs from Go");
_Static_assert(offsetof(struct segment_usage, system_cpu) == 16, "differs from Go");
_Static_assert(offsetof(struct segment_usage, main_cpu) == 24, "differs from Go");
_Static_assert(offsetof(struct segment_usage, main_queued) == 32, "differs from Go");
_Static_assert(offsetof(struct segment_usage, peak_memory) == 40, "differs from Go");
_Static_assert(offsetof(struct segment_usage, read) == 48, "differs from Go");
_Static_assert(offsetof(struct segment_usage, written) == 56, "differs from Go");
_Static_assert(offsetof(struct segment_usage, preemptions) == 64, "differs from Go");
_Static_assert(offsetof(struct segment_usage, threads) == 72, "differs from Go");
_Static_assert(sizeof(struct segment_usage) == 80, "differs from Go");

struct segment_variable {
    uint64_t class;
    uint64_t reads;
    double value;
    double read_sum;
    char name[96];
};
_Static_assert(offsetof(struct segment_variable, class) == 0, "differs from Go");
_Static_assert(offsetof(struct segment_variable, reads) == 8, "differs from Go");
_Static_assert(offsetof(struct segment_variable, value) == 16, "differs from Go");
_Static_assert(offsetof(struct segment_variable, read_sum) == 24, "differs from Go");
_Static_assert(offsetof(struct segment_variable, name) == 32, "differs from Go");
_Static_assert(sizeof(struct segment_variable) == 128, "differs from Go");

struct segment_event {
    uint32_t first;
    uint32_t terms;
    char name[128];
    char derivation[24];
    char postfix[256];
};
_Static_assert(offsetof(struct segment_event, first) == 0, "differs from Go");
_Static_assert(offsetof(struct segment_event, terms) == 4, "differs from Go");
_Static_assert(offsetof(struct segment_event, name) == 8, "differs from Go");
_Static_assert(offsetof(struct segment_event, derivation) == 136, "differs from Go");
_Static_assert(offsetof(struct segment_event, postfix) == 160, "differs from Go");
_Static_assert(sizeof(struct segment_event) == 416, "differs from Go");

struct segment_count {
    int64_t value;
    int64_t enabled;
    int64_t running;
};
_Static_assert(offsetof(struct segment_count, value) == 0, "differs from Go");
_Static_assert(offsetof(struct segment_count, enabled) == 8, "differs from Go");
_Static_assert(offsetof(struct segment_count, running) == 16, "differs from Go");
_Static_assert(sizeof(struct segment_count) == 24, "differs from Go");

struct segment_stretches {
    uint64_t number;
    uint64_t ticks;
    struct segment_count counts[16];
};
_Static_assert(offsetof(struct segment_stretches, number) == 0, "differs from Go");
_Static_assert(offsetof(struct segment_stretches, ticks) == 8, "differs from Go");
_Static_assert(offsetof(struct segment_stretches, counts) == 16, "differs from Go");
_Static_assert(sizeof(struct segment_stretches) == 400, "differs from Go");

struct segment_region {
    uint64_t parent;
    uint64_t visits;
    uint64_t ticks;
    uint64_t counted_ticks;
    uint64_t read_cost;
    char name[64];
    struct segment_stretches sampled;
};
_Static_assert(offsetof(struct segment_region, parent) == 0, "differs from Go");
_Static_assert(offsetof(struct segment_region, visits) == 8, "differs from Go");
_Static_assert(offsetof(struct segment_region, ticks) == 16, "differs from Go");
_Static_assert(offsetof(struct segment_region, counted_ticks) == 24, "differs from Go");
_Static_assert(offsetof(struct segment_region, read_cost) == 32, "differs from Go");
_Static_assert(offsetof(struct segment_region, name) == 40, "differs from Go");
_Static_assert(offsetof(struct segment_region, sampled) == 104, "differs from Go");
_Static_assert(sizeof(struct segment_region) == 504, "differs from Go");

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
    struct segment_usage first_usage;
    struct segment_usage last_usage;
    char affinity[256];
    struct segment_variable variables[48];
    struct segment_event events[16];
    struct segment_stretches counted;
    struct segment_stretches sampled_calls;
    struct segment_region regions[128];
    char notes[16384];
};
_Static_assert(offsetof(struct segment_layout, header) == 0, "differs from Go");
_Static_assert(offsetof(struct segment_layout, threads) == 1800, "differs from Go");
_Static_assert(offsetof(struct segment_layout, cells) == 18184, "differs from Go");
_Static_assert(offsetof(struct segment_layout, other_cells) == 1066760, "differs from Go");
_Static_assert(offsetof(struct segment_layout, peers) == 1099528, "differs from Go");
_Static_assert(offsetof(struct segment_layout, other_peers) == 1885960, "differs from Go");
_Static_assert(offsetof(struct segment_layout, outside_peers) == 1885984, "differs from Go");
_Static_assert(offsetof(struct segment_layout, comms) == 1886008, "differs from Go");
_Static_assert(offsetof(struct segment_layout, modules) == 1894200, "differs from Go");
_Static_assert(offsetof(struct segment_layout, stacks) == 1959736, "differs from Go");
_Static_assert(offsetof(struct segment_layout, call_names) == 2221880, "differs from Go");
_Static_assert(offsetof(struct segment_layout, text) == 2230072, "differs from Go");
_Static_assert(offsetof(struct segment_layout, first_usage) == 2262840, "differs from Go");
_Static_assert(offsetof(struct segment_layout, last_usage) == 2262920, "differs from Go");
_Static_assert(offsetof(struct segment_layout, affinity) == 2263000, "differs from Go");
_Static_assert(offsetof(struct segment_layout, variables) == 2263256, "differs from Go");
_Static_assert(offsetof(struct segment_layout, events) == 2269400, "differs from Go");
_Static_assert(offsetof(struct segment_layout, counted) == 2276056, "differs from Go");
_Static_assert(offsetof(struct segment_layout, sampled_calls) == 2276456, "differs from Go");
_Static_assert(offsetof(struct segment_layout, regions) == 2276856, "differs from Go");
_Static_assert(offsetof(struct segment_layout, notes) == 2341368, "differs from Go");
_Static_assert(sizeof(struct segment_layout) == 2357752, "differs from Go");
