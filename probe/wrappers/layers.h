// Fortran's bindings and other tools lie between the program and the library's C functions, where calls are counted.
// Their wrappers read no argument. They only say where in the program the call came from.
#pragma once

#include "counting/record.h"
#include "redirect/routes.h"
#include "redirect/spelling.h"

// The quick way in, for which a wrapper need not save its arguments. Returns the thread, or NULL.
INLINE struct thread *layer_admit_quickly(void) {
    struct thread *thread = thread_at_home();
    return LIKELY(thread && !thread->frame && !LOAD(tracing)) ? thread : NULL;
}

// Returns NULL if the thread is inside another wrapper, which then speaks for the call.
struct thread *layer_admit(const struct route *route, word site, word frame, const word *arguments);

INLINE void layer_enter(struct thread *thread, const struct route *route, word site, word frame) {
    thread->frame = thread->layer.frame = frame | FRAME_OF_LAYER;
    thread->layer.site = site;
    thread->layer.route = route;
    thread->layer.has_called = false;
}

// Returns the error that it is given.
int layer_leave_without_call(struct thread *thread, int error);

INLINE int layer_leave(struct thread *thread, int error) {
    if (UNLIKELY(!thread->layer.has_called)) {
        return layer_leave_without_call(thread, error);
    }
    thread_leave_wrappers(thread);
    return error;
}
