#include "forward.h"

#include <stdlib.h>

#include "abi.h"
#include "symbols.h"

// Files with a lower index stay loaded, and come first for every caller.
static int startup_files;

void routes_prepare(void) {
    if (!LOAD(startup_files)) {
        STORE(startup_files, files_loaded());
    }
}

// A file binds to the global scope as it was when its group was loaded, and otherwise within that group.
static void *as_bound_by(struct loaded_file caller, void *global, const char *name) {
    struct loaded_file home;
    file_to_group_root(&caller);
    if (global && file_holding((word)global, &home) && home.index < caller.index) {
        return global;
    }
    void *own = symbol_seen_by(caller.path, name);
    if (own || global) {
        return own ? own : global;
    }
    // The caller names no MPI: the real one made a tail call.
    void *in_use = symbol_seen_from(LOAD(pmpi.comm_rank), name);
    return in_use ? in_use : symbol_anywhere(name);
}

static struct route resolve(const char *name, word caller) {
    routes_prepare();
    struct route route = {.first_caller = 0, .caller_span = UINTPTR_MAX};
    struct loaded_file file;
    void *function = symbol_next(name);
    if (function && file_holding((word)function, &file) && file.index < LOAD(startup_files)) {
        route.library = symbol_next("PMPI_Comm_rank");
    } else {
        if (!file_holding(caller, &file)) {
            // Generated code, which can only have looked in the global scope.
            file = (struct loaded_file){.index = files_loaded(), .start = caller, .size = 1, .path = ""};
        }
        route.first_caller = file.start;
        route.caller_span = file.size;
        function = as_bound_by(file, function, name);
        route.library = symbol_seen_from(function, "PMPI_Comm_rank");
        symbol_keep_loaded(function);
        if (function && !route.library) {
            symbol_keep_loaded((void *)caller); // or a real MPI's user, loaded in its place, would get the stub
        }
    }
    route.function = (mpi_function)function;
    route.library = route.library ? route.library : ROUTE_NO_LIBRARY;
    return route;
}

const struct route *route_add(const struct route **routes, const char *name, word caller) {
    // A miss is not kept, as the library may be loaded later.
    static __thread struct route passing __attribute__((tls_model("initial-exec")));
    passing = resolve(name, caller);
    struct route *kept = passing.function ? malloc(sizeof *kept) : NULL;
    if (!kept) {
        return &passing;
    }
    *kept = passing;
    kept->next = ACQUIRE(*routes);
    while (!__atomic_compare_exchange_n(routes, &kept->next, kept, false, __ATOMIC_RELEASE, __ATOMIC_ACQUIRE)) {
    }
    return kept;
}
