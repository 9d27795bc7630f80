#include "lifecycle.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>

#include "coexist.h"
#include "comms.h"
#include "files.h"
#include "forward.h"
#include "listing.h"
#include "modules.h"
#include "pause.h"
#include "record.h"
#include "regions.h"
#include "sources.h"
#include "trace.h"
#include "world_key.h"

extern HIDDEN const char call_names[];

static bool lifecycle_lock;
static const void *chosen_library; // the first to start
static bool world_is_open;
static word sessions[64];
static unsigned session_count;

static void describe_process(struct segment_header *header) {
    header->process_id = (uint64_t)getpid();
    modules_note(getauxval(AT_ENTRY));
    world_key(header->key, sizeof header->key);
    snprintf(header->program, sizeof header->program, "%s", program_invocation_short_name);
    size_t length = file_read("/proc/self/cmdline", header->command, sizeof header->command);
    for (size_t i = 0; i + 1 < length; i++) {
        if (header->command[i] == '\0') {
            header->command[i] = ' ';
        }
    }
}

// The segment exists before MPI starts, so that a rank that hangs in MPI_Init leaves a trace.
static void prepare_segment(void) {
    if (!segment_create()) {
        return;
    }
    struct segment_header *header = &segment->header;
    if (!abi_detect(chosen_library, header->library, sizeof header->library)) {
        segment_abandon(SUFFIX_UNKNOWN_ABI);
        return;
    }
    snprintf(segment->call_names, sizeof segment->call_names, "%s", call_names);
    describe_process(header);
    coexist_check_precedence(call_names);
    stacks_prepare();
    snprintf(header->device, sizeof header->device, "%s", abi_device);
    header->start_ticks = clock_start(&header->start_wall);
    sources_prepare();
}

bool startup_admit(struct call *call) {
    if (call_is_nested(call)) {
        return false;
    }
    if (call->library == ROUTE_NO_LIBRARY) {
        segment_mark(SUFFIX_UNKNOWN_ABI); // a serial stub, which a real MPI may yet follow
        return false;
    }
    lock(&lifecycle_lock);
    if (!chosen_library) {
        chosen_library = call->library;
        call_open(call);
        listing_run_if_asked(chosen_library);
        this_thread.frame = 0;
        prepare_segment();
    }
    unlock(&lifecycle_lock);
    if (!segment || call->library != chosen_library) {
        return false;
    }
    call_open(call);
    call->start = clock_ticks();
    return true;
}

static bool mpi_is_open(void) { return world_is_open || session_count > 0; }

// Ranks are numbered by a group of the whole world, which must come from something that is still open.
static word renew_world_group(void) {
    word group = 0;
    if (world_is_open) {
        pmpi.comm_group(abi.comm_world, &group);
    } else {
        pmpi.group_from_session_pset(sessions[0], "mpi://WORLD", &group);
    }
    comms_use_world_group(group, world_is_open);
    return group;
}

static void begin_run(void) {
    struct segment_header *header = &segment->header;
    word group = renew_world_group();
    STORE(header->run_end, 0);
    bool is_first = !header->run_begin;
    STORE(header->ticks_per_second, clock_ticks_per_second());
    sources_start();
    if (world_is_open) {
        sources_world_starts();
    }
    if (is_first) {
        pmpi.group_rank(group, &header->rank);
        pmpi.group_size(group, &header->size);
        trace_prepare(header->size);
        header->run_begin = clock_ticks();
        segment_publish();
    }
    trace_begin(header->run_begin);
    PUBLISH(recording, chosen_library);
}

static void end_run_or_renew(void) {
    if (mpi_is_open()) {
        renew_world_group();
        return;
    }
    regions_leave_all();
    pause_end();
    STORE(segment->header.run_end, clock_ticks());
    STORE(segment->header.ticks_per_second, clock_ticks_per_second());
    sources_stop();
    comms_release();
}

void rule_world_started(struct caller as) {
    (void)as;
    int level = 0;
    pmpi.query_thread(&level);
    lock(&lifecycle_lock);
    if (level == abi.thread_multiple) {
        STORE(segment->header.threads_overlap, 1);
    }
    world_is_open = true;
    begin_run();
    unlock(&lifecycle_lock);
}

void rule_world_ending(struct caller as) {
    (void)as;
    lock(&lifecycle_lock);
    if (world_is_open) {
        world_is_open = false;
        sources_world_ends();
        end_run_or_renew();
    }
    unlock(&lifecycle_lock);
}

void rule_session_started(struct caller as, word session) {
    lock(&lifecycle_lock);
    STORE(segment->header.threads_overlap, 1); // each session has its own thread level
    bool was_open = mpi_is_open();
    if (session_count < LENGTH(sessions)) {
        sessions[session_count++] = handle_at(as, HANDLE_SESSION, session, 0);
    }
    if (!was_open) {
        begin_run();
    }
    unlock(&lifecycle_lock);
}

// This runs before MPI has checked the argument.
void rule_session_ending(struct caller as, word session) {
    lock(&lifecycle_lock);
    for (unsigned i = 0; session && i < session_count; i++) {
        if (sessions[i] == handle_at(as, HANDLE_SESSION, session, 0)) {
            sessions[i] = sessions[--session_count];
            if (i == 0 && !world_is_open) {
                end_run_or_renew();
            }
            break;
        }
    }
    unlock(&lifecycle_lock);
}

// These calls get cells, but stay out of the thread's total: they lie outside the run.
static void record_apart(const struct call *call) {
    if (LOAD(recording)) {
        if (!this_thread.slot) {
            thread_register();
        }
        traffic_add(call->as.id, call->site, no_traffic(), ticks_between(call->start, call->stop));
        this_thread.slot->call = 0;
        this_thread.slot->since = call->stop;
    }
    this_thread.frame = 0;
}

void startup_record(const struct call *call) { record_apart(call); }

void shutdown_start(struct call *call) {
    uint64_t end = LOAD(segment->header.run_end);
    if (end) {
        trace_end(call->as.id, call->site, end);
    }
    call_start(call);
}

void shutdown_record(const struct call *call) {
    record_apart(call);
    lock(&lifecycle_lock);
    PUBLISH(recording, mpi_is_open() ? chosen_library : NULL);
    unlock(&lifecycle_lock);
}
