// The probe imports nothing, so no program can redefine what it uses, and any release of glibc or musl loads it.
// The little that only libc can do is taken straight from libc's own symbol table, by libc_find.
#pragma once

#include <link.h>
#include <stdarg.h>

#include "machine.h"

extern HIDDEN struct libc {
    int (*dl_iterate_phdr)(int (*visit)(struct dl_phdr_info *, size_t, void *), void *state);
    int (*vsnprintf)(char *text, size_t size, const char *format, va_list arguments);
    int (*clock_gettime)(int clock, void *time);
    word (*getauxval)(word type);
    int *(*errno_location)(void);
    int (*at_fork)(void (*before)(void), void (*in_parent)(void), void (*in_child)(void), void *owner);
    char ***environment;
    char **program_name;
    bool is_glibc;
} libc;
