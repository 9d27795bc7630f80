#include "trace_requests.h"

#include "counting/requests.h"

struct awaited awaited;

void trace_prepare(int world_size) {
    trace_file_create(world_size);
    if (!trace_file.header) {
        return;
    }
    awaited.handles = calloc(MOST_REQUESTS, sizeof *awaited.handles);
    awaited.statuses = calloc(MOST_REQUESTS, sizeof *awaited.statuses);
    if (!operations_prepare() || !awaited.handles || !awaited.statuses) {
        trace_stop(TRACE_NO_ROOM);
    }
}

void trace_nothing(struct traced call) {
    if (call.form != FORM_BLOCKING) {
        request_new(call);
    }
}

static void bundle_open(struct bundle *bundle) {
    for (struct bundled *part = bundle->parts; part < bundle->parts + bundle->count; part++) {
        part->step.fields[FIELD_REQUEST] = part->number = number_take();
        if (!part->number) {
            trace_refuse(TRACE_TOO_MANY_REQUESTS);
            return;
        }
        steps_add(part->step, NULL);
    }
}

static void bundle_close(struct bundle *bundle, uint64_t kind) {
    for (struct bundled *part = bundle->parts; part < bundle->parts + bundle->count && part->number; part++) {
        number_give_back(part->number);
        steps_add_end(kind, part->number);
        part->number = 0;
    }
}

void trace_act_all(struct traced call, struct bundle *bundle) {
    for (int i = 0; call.form == FORM_BLOCKING && i < bundle->count; i++) {
        steps_add(bundle->parts[i].step, NULL);
    }
    struct operation *operation = call.form == FORM_BLOCKING ? NULL : request_new(call);
    if (!operation) {
        free(bundle);
        return;
    }
    operation->bundle = bundle;
    if (!operation->is_persistent) {
        bundle_open(bundle);
    }
}

static void start(struct traced call, word requests, int index) {
    word address = request_address(call, requests, index);
    struct operation *operation = operation_find(request_before_start(requests, index), address, false);
    if (operation && operation->handle != handle_at(requests, index)) {
        operation_unlink(operation);
        operation_link(operation, handle_at(requests, index), address);
    }
    if (operation) {
        operation->is_active = true;
        if (operation->step.fields[FIELD_WHAT]) {
            request_add_part(operation, operation->step);
        } else if (operation->bundle) {
            bundle_open(operation->bundle);
        }
    }
}

void trace_start_all(struct traced call, word count, word requests) {
    for (int i = 0; i < as_int(count); i++) {
        start(call, requests, i);
    }
}

// Until its status says otherwise, a receive is taken to have been cancelled, and a send not.
void trace_cancel(struct traced call, word request) {
    struct operation *operation = operation_find(handle_at(request, 0), request_address(call, request, 0), true);
    if (operation && operation->part_count) {
        operation->is_cancelled = true;
        request_need_status(operation);
        if (operation->is_receive) {
            steps_set_void(operation->parts[0].mark, true);
        }
    }
}

INLINE void keep_handles(int count, word array, bool only_peeks) {
    if (UNLIKELY(count > MOST_REQUESTS)) {
        trace_stop(TRACE_TOO_MANY_REQUESTS);
        count = 0;
    }
    awaited.array = array;
    awaited.count = array ? count : 0;
    awaited.only_peeks = only_peeks;
    for (int i = 0; i < awaited.count; i++) {
        awaited.handles[i] = handle_at(array, i);
    }
}

INLINE word statuses_to_use(word statuses) {
    bool replaced = UNLIKELY(operations.need_status) && awaited.count > 0 && status_is_ignored(statuses);
    return replaced ? (word)awaited.statuses : statuses;
}

word trace_await_all(UNUSED struct traced call, word count, word requests, word statuses) {
    keep_handles(as_int(count), requests, false);
    return statuses_to_use(statuses);
}

void trace_peek_one(UNUSED struct traced call, word request) {
    awaited.array = 0;
    awaited.count = 1;
    awaited.only_peeks = true;
    awaited.handles[0] = as_handle(request);
}

void trace_peek_all(UNUSED struct traced call, word count, word requests) {
    keep_handles(as_int(count), requests, true);
}

INLINE struct operation *awaited_at(struct traced call, int index, bool is_active) {
    return operation_find(awaited.handles[index], request_address(call, awaited.array, index), is_active);
}

// Goes back to say what became of an operation. Returns false if it had no effect on this world.
static bool settle(struct operation *operation, word status) {
    operations.need_status--;
    bool happened = !operation->is_cancelled || !status_is_cancelled(status);
    operation->needs_status = operation->is_cancelled = false;
    struct mark mark = operation->parts[0].mark;
    if (happened && operation->any_source) {
        int32_t peer = peers_world_rank(operation->peers, status_source(status));
        steps_fill(&mark, peer);
        happened = peer >= 0;
    }
    if (happened && operation->any_tag) {
        steps_fill(&mark, status_tag(status));
    }
    for (int i = 0; i < operation->part_count; i++) {
        steps_set_void(operation->parts[i].mark, !happened);
    }
    return happened;
}

INLINE void close_parts(struct operation *operation, uint64_t kind, bool happened) {
    for (int i = 0; i < operation->part_count; i++) {
        number_give_back(operation->parts[i].number);
        if (happened) {
            steps_add_end(kind, operation->parts[i].number);
        }
    }
    operation->part_count = 0;
    if (UNLIKELY(operation->bundle)) {
        bundle_close(operation->bundle, kind);
    }
}

INLINE void complete(struct traced call, int index, word statuses, int status_index) {
    struct operation *operation = (unsigned)index < (unsigned)awaited.count ? awaited_at(call, index, true) : NULL;
    if (!operation) {
        return;
    }
    if (UNLIKELY(operation->needs_status) && status_is_ignored(statuses)) {
        if (!awaited.only_peeks) {
            trace_refuse(TRACE_MATCH_UNKNOWN);
        }
        return;
    }
    bool happened = LIKELY(!operation->needs_status) || settle(operation, status_at(statuses, status_index));
    close_parts(operation, KIND_COMPLETE, happened);
    if (UNLIKELY(operation->created)) {
        comm_find(operation->created); // so that its id does not hang on when each member first uses it
        operation->created = 0;
    }
    if (UNLIKELY(awaited.only_peeks)) {
        return;
    }
    if (operation->is_persistent) {
        operation->is_active = false;
    } else {
        operation_delete(operation);
    }
}

void trace_all_done(struct traced call, word statuses) {
    for (int i = 0; i < awaited.count; i++) {
        complete(call, i, statuses, i);
    }
}

void trace_one_done(struct traced call, word which, word status) { complete(call, *(const int *)which, status, 0); }

void trace_some_done(struct traced call, word done, word which, word statuses) {
    for (int i = 0; i < *(const int *)done; i++) {
        complete(call, ((const int *)which)[i], statuses, i);
    }
}

void trace_await_freeing(UNUSED struct traced call, word request) { keep_handles(1, request, false); }

// MPI is not asked for its status, as MPICH would then raise an error that the program never sees.
// Nor can the program know whether a cancellation worked, so the trace's first guess stands.
void trace_freed(struct traced call) {
    struct operation *operation = awaited_at(call, 0, true);
    operation = operation ? operation : awaited_at(call, 0, false);
    if (!operation) {
        return;
    }
    if (operation->needs_status && !operation->is_cancelled) {
        trace_refuse(TRACE_MATCH_UNKNOWN);
        return;
    }
    operations.need_status -= operation->needs_status;
    close_parts(operation, KIND_RELEASE, !(operation->is_cancelled && operation->is_receive));
    operation_delete(operation);
}

void trace_await_message(UNUSED struct traced call, word message) {
    keep_handles(1, message, false);
    awaited.handles[0] ^= MESSAGE_MARK;
}

void trace_take_message(struct traced call) { trace_all_done(call, (word)awaited.statuses); }

void trace_post_message(struct traced call) {
    struct operation *operation = awaited_at(call, 0, true);
    if (operation) {
        operation_unlink(operation);
        operation_link(operation, handle_at(call.request, 0), request_address(call, call.request, 0));
    } else {
        trace_nothing(call);
    }
}
