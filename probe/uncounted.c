#include "uncounted.h"

#include "freed.h"
#include "pause.h"
#include "regions.h"

// What regions/commprof.h and its Fortran twin pass, with a name.
enum { COMMPROF_BEGIN_LEVEL = 0x63700001, COMMPROF_END_LEVEL = 0x63700002 };

static void obey(int level) {
    struct thread *thread = ACQUIRE(recording) ? thread_self() : NULL;
    if (!thread) {
        return;
    }
    thread_take_slot_once(thread);
    if (level == 0) {
        pause_begin();
    } else if (level == 1) {
        pause_end();
    }
}

int wrap_pcontrol(word level, word first, word second, word third, word fourth, word fifth, route_register carrier,
                  double f1, double f2, double f3, double f4, double f5, double f6, double f0) {
    if (as_int(level) == COMMPROF_BEGIN_LEVEL || as_int(level) == COMMPROF_END_LEVEL) {
        (as_int(level) == COMMPROF_BEGIN_LEVEL ? commprof_begin : commprof_end)((const char *)first);
        return 0;
    }
    obey(as_int(level));
    return ((int (*)(int, ...))route_in(carrier)->function)(as_int(level), first, second, third, fourth, fifth, f0, f1,
                                                            f2, f3, f4, f5, f6);
}

int wrap_type_free(word type, route_register carrier) {
    const struct route *route = route_in(carrier);
    if (ACQUIRE(recording) == route->library) {
        rule_free_type(type);
    }
    return ((int (*)(word))route->function)(type);
}
