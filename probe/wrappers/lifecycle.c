#include "lifecycle.h"

#include "counting/record.h"
#include "counting/regions.h"
#include "mpi/comms.h"
#include "mpi/pause.h"
#include "output/modules.h"
#include "output/world_key.h"
#include "runtime/program_state.h"
#include "sources/listing.h"
#include "sources/sources.h"
#include "tracing/trace_requests.h"

extern HIDDEN const char call_names[];

static bool lifecycle_lock;
static struct program_state state_at_lock;
static uint16_t chosen_library; // the first known one to start
static bool any_has_started;
static bool world_is_open;
static word sessions[64];
static unsigned session_count;

static void begin_change(void) {
    lock(&lifecycle_lock);
    state_at_lock = program_state_save();
}

static void end_change(void) {
    program_state_restore(state_at_lock);
    unlock(&lifecycle_lock);
}

static void describe_process(struct segment_header *header) {
    header->process_id = (uint64_t)KERNEL(getpid);
    modules_note(libc.getauxval(AT_ENTRY));
    world_key(header->key, sizeof header->key);
    text_format(header->program, sizeof header->program, "%s", program_name());
    file_read("/proc/self/cmdline", header->command, sizeof header->command);
    char directory[PATH_MAX];
    segment_note(NOTE_DIRECTORY, "", KERNEL(getcwd, directory, sizeof directory) > 0 ? directory : "");
}

// The segment exists before MPI starts, so that a rank that hangs in MPI_Init leaves a trace.
static void prepare_segment(const char *library) {
    if (!segment_create()) {
        return;
    }
    struct segment_header *header = &segment->header;
    text_format(header->library, sizeof header->library, "%s", library);
    text_format(segment->call_names, sizeof segment->call_names, "%s", call_names);
    describe_process(header);
    text_format(header->device, sizeof header->device, "%s", abi_device);
    header->start_ticks = clock_start(&header->start_wall);
    sources_prepare();
}

bool startup_admit(struct call *call, word function) {
    STORE(any_has_started, true);
    if (!call_open(call, true)) {
        return false;
    }
    begin_change();
    char library[sizeof segment->header.library] = "";
    if (!chosen_library && abi_detect((void *)function, library, sizeof library)) {
        chosen_library = call->library;
        listing_run_if_asked((void *)function, library);
        prepare_segment(library);
    } else if (chosen_library && chosen_library != call->library) {
        segment_mark_unseen();
    }
    bool is_admitted = segment && call->library == chosen_library;
    end_change();
    if (is_admitted) {
        call->start = clock_ticks();
    } else {
        call_close(call->thread);
    }
    return is_admitted;
}

// An unknown library may be a translation layer over a known one, which has been chosen meanwhile.
void startup_passed(void) {
    if (!LOAD(chosen_library)) {
        listing_refuse_if_asked();
        segment_mark(SUFFIX_UNKNOWN_ABI);
    }
}

// A call can only succeed once MPI has started, so that was missed.
void call_passed(int error) {
    struct thread *thread = thread_self();
    if (thread) {
        thread->layer.has_called = true;
    }
    if (!error && !LOAD(any_has_started)) {
        segment_mark_unseen();
    }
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
    modules_offer_again();
    comms_release();
}

void rule_world_started(UNUSED struct caller as) {
    int level = 0;
    begin_change();
    pmpi.query_thread(&level);
    if (level == abi.thread_multiple) {
        overlap_allow();
    }
    world_is_open = true;
    begin_run();
    end_change();
}

void rule_world_ending(UNUSED struct caller as) {
    begin_change();
    if (world_is_open) {
        world_is_open = false;
        sources_world_ends();
        end_run_or_renew();
    }
    end_change();
}

void rule_session_started(UNUSED struct caller as, word session) {
    begin_change();
    overlap_allow(); // each session has its own thread level
    bool was_open = mpi_is_open();
    if (session_count < LENGTH(sessions)) {
        sessions[session_count++] = handle_at(session, 0);
    }
    if (!was_open) {
        begin_run();
    }
    end_change();
}

// This runs before MPI has checked the argument.
void rule_session_ending(UNUSED struct caller as, word session) {
    begin_change();
    for (unsigned i = 0; session && i < session_count; i++) {
        if (sessions[i] == handle_at(session, 0)) {
            sessions[i] = sessions[--session_count];
            if (i == 0 && !world_is_open) {
                end_run_or_renew();
            }
            break;
        }
    }
    end_change();
}

void record_apart(const struct call *call) {
    struct thread *thread = call->thread;
    if (LOAD(recording)) {
        thread_take_slot_once(thread);
        traffic_add(thread, call->as.id, call->site, no_traffic(), ticks_between(call->start, call->stop));
        thread->slot->call = 0;
        thread->slot->since = call->stop;
    }
    call_close(thread);
}

void shutdown_start(struct call *call) {
    uint64_t end = LOAD(segment->header.run_end);
    if (end) {
        trace_end(call->as.id, call->site, end);
    }
    call_start(call);
}

void shutdown_record(const struct call *call) {
    record_apart(call);
    begin_change();
    PUBLISH(recording, mpi_is_open() ? chosen_library : 0);
    end_change();
}
