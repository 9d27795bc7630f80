// MPI_Pcontrol, which is variadic and so is not in the table of calls.
#include "pause.h"
#include "regions.h"
#include "wrapper.h"

// What regions/commprof.h and its Fortran twin pass, with a name.
enum { COMMPROF_BEGIN_LEVEL = 0x63700001, COMMPROF_END_LEVEL = 0x63700002 };

static void obey(int level, const struct route *route) {
    if (ACQUIRE(recording) != route->library) {
        return;
    }
    if (!this_thread.slot) {
        thread_register();
    }
    if (level == 0) {
        pause_begin();
    } else if (level == 1) {
        pause_end();
    }
}

// Other tools take further arguments, which travel in these registers.
EXPORT int MPI_Pcontrol(word level, word first, word second, word third, word fourth, word fifth) {
    if ((int)level == COMMPROF_BEGIN_LEVEL || (int)level == COMMPROF_END_LEVEL) {
        ((int)level == COMMPROF_BEGIN_LEVEL ? commprof_begin : commprof_end)((const char *)first);
        return 0;
    }
    static const struct route *routes;
    const struct route *route = route_for(&routes, "MPI_Pcontrol", CALLER);
    obey((int)level, route);
    int (*next)(int, ...) = (int (*)(int, ...))route->function;
    return next ? next((int)level, first, second, third, fourth, fifth) : ERROR_NO_MPI;
}

static void from_fortran(const struct route *route, const int *level, word first, word second) {
    obey(*level, route);
    if (route->function) {
        ((void (*)(const int *, word, word))route->function)(level, first, second);
    }
}

EXPORT void mpi_pcontrol_(const int *level, word first, word second) {
    static const struct route *routes;
    from_fortran(route_for(&routes, "mpi_pcontrol_", CALLER), level, first, second);
}

EXPORT void mpi_pcontrol_f08_(const int *level, word first, word second) {
    static const struct route *routes;
    from_fortran(route_for(&routes, "mpi_pcontrol_f08_", CALLER), level, first, second);
}
