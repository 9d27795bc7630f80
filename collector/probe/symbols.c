#include "symbols.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

// glibc 2.34 gave the dl functions new symbol versions. Ask for the old ones, so that a probe
// built on a new system loads on an old one.
#if defined(__x86_64__)
#define USE_OLD(function, x86_version) __asm__(".symver " #function "," #function "@GLIBC_" x86_version)
#else
#define USE_OLD(function, x86_version) __asm__(".symver " #function "," #function "@GLIBC_2.17")
#endif
USE_OLD(dladdr, "2.2.5");
USE_OLD(dladdr1, "2.3.3");
USE_OLD(dlclose, "2.2.5");
USE_OLD(dlerror, "2.2.5");
USE_OLD(dlopen, "2.2.5");
USE_OLD(dlsym, "2.2.5");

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

bool symbol_is_shadowed(const char *name) {
    void *first = dlsym(RTLD_DEFAULT, name);
    Dl_info file;
    const ElfW(Sym) *entry = NULL;
    // An executable that takes a function's address gets a stub under that name, which defines nothing.
    return first && !same_file(first, (void *)symbol_next) && dladdr1(first, &file, (void **)&entry, RTLD_DL_SYMENT) &&
           entry && entry->st_shndx != SHN_UNDEF;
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
