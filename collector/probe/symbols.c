#include "symbols.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

USE_OLDEST(dladdr);
USE_OLDEST(dlclose);
USE_OLDEST(dlerror);
USE_OLDEST(dlopen);
USE_OLDEST(dlsym);

static bool same_file(const void *one, const void *other) {
    Dl_info first;
    Dl_info second;
    return dladdr(one, &first) && dladdr(other, &second) && first.dli_fbase == second.dli_fbase;
}

static void *lookup_in(const char *path, const char *name) {
    void *handle = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle) {
        return NULL;
    }
    void *symbol = dlsym(handle, name);
    dlclose(handle);
    return symbol;
}

struct nth_file {
    int remaining;
    char path[PATH_MAX];
};

static int copy_nth_path(struct dl_phdr_info *info, size_t size, void *data) {
    (void)size;
    struct nth_file *wanted = data;
    if (wanted->remaining-- > 0) {
        return 0;
    }
    snprintf(wanted->path, sizeof wanted->path, "%s", info->dlpi_name);
    return 1;
}

// Python and others load MPI with RTLD_LOCAL, out of reach of RTLD_NEXT. The list is walked afresh
// for each file because dlopen inside dl_iterate_phdr can deadlock with another thread's dlopen.
static void *lookup_in_local_scopes(const char *name) {
    bool passed_probe = false;
    for (int index = 0;; index++) {
        struct nth_file file = {.remaining = index};
        if (!dl_iterate_phdr(copy_nth_path, &file)) {
            return NULL;
        }
        // Files before the probe may be tools that forward to it: calling them back would loop.
        if (!passed_probe) {
            Dl_info probe;
            passed_probe = dladdr((void *)symbol_next, &probe) && strcmp(probe.dli_fname, file.path) == 0;
            continue;
        }
        void *symbol = lookup_in(file.path, name);
        if (symbol && !same_file(symbol, (void *)symbol_next)) {
            return symbol;
        }
    }
}

static void *or_local(void *symbol, const char *name) {
    if (!symbol) {
        symbol = lookup_in_local_scopes(name);
        dlerror(); // the program must not find our failed look-ups there
    }
    return symbol;
}

void *symbol_next(const char *name) { return or_local(dlsym(RTLD_NEXT, name), name); }

void *symbol_global(const char *name) { return or_local(dlsym(RTLD_DEFAULT, name), name); }

bool symbol_beside(const void *function, const char *name) {
    Dl_info file;
    if (!dladdr(function, &file)) {
        return false;
    }
    void *symbol = lookup_in(file.dli_fname, name);
    dlerror();
    return symbol && same_file(symbol, function);
}

bool symbols_fill(const struct symbol_slot *slots, unsigned long count, void *(*find)(const char *name)) {
    for (unsigned long i = 0; i < count; i++) {
        void *function = find(slots[i].name);
        if (!function) {
            return false;
        }
        memcpy(slots[i].pointer, &function, sizeof function);
    }
    return true;
}

mpi_function next_function_slowly(mpi_function *slot, const char *name) {
    mpi_function next = (mpi_function)symbol_next(name);
    STORE(*slot, next);
    return next;
}
