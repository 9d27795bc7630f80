#include "layers.h"

struct thread *layer_admit(const struct route *route, word site, word frame, const word *arguments) {
    struct thread *thread = thread_self();
    if (!thread || (thread->frame && thread_is_within_wrapper(thread, frame, site))) {
        return NULL;
    }
    unsigned request = route->language == USES_C ? 0 : wrapped_calls[route->entry].fortran_request;
    thread->layer.requests = request ? arguments[request - 1] : 0;
    return thread;
}

// A tool may keep a call to itself, and Open MPI's bindings answer a wait for no requests. Any other call of MPI's own
// bindings has gone round the C functions.
int layer_leave_without_call(struct thread *thread, int error) {
    const struct route *route = thread->layer.route;
    const struct wrapped *call = &wrapped_calls[route->entry];
    if (route->is_mpis_layer && !call->may_stay_in_layer) {
        segment_mark_unseen();
    } else if (route->is_mpis_layer && ACQUIRE(recording)) {
        thread_take_slot_once(thread);
        traffic_add(thread, call->id, thread->layer.site, no_traffic(), 0);
    }
    thread_leave_wrappers(thread);
    return error;
}
