// Staying out of the way of programs that a preloaded library would disturb.
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "segment.h"

// AddressSanitizer refuses to start unless it is the first library, to be sure of intercepting
// malloc. The probe defines nothing of libc's, so it may come first.
EXPORT const char *__asan_default_options(void) { return "verify_asan_link_order=0"; }

// Whether any item of a list separated by colons or spaces matches the name as a shell pattern.
static bool any_matches(const char *patterns, const char *name) {
    for (const char *at = patterns; *at; at += strspn(at, ": ")) {
        char pattern[NAME_MAX + 1];
        size_t length = strcspn(at, ": ");
        snprintf(pattern, sizeof pattern, "%.*s", (int)length, at);
        if (fnmatch(pattern, name, 0) == 0) {
            return true;
        }
        at += length;
    }
    return false;
}

// Takes the probe out of LD_PRELOAD. Returns false if it was not there.
static bool remove_from_preload(void) {
    const char *preload = getenv("LD_PRELOAD");
    char *rest = preload ? calloc(1, strlen(preload) + 2) : NULL;
    if (!rest) {
        return false;
    }
    static const char own_name[] = "libcommprof.so";
    bool removed = false;
    size_t kept = 0;
    for (const char *at = preload + strspn(preload, ": "); *at; at += strspn(at, ": ")) {
        size_t length = strcspn(at, ": ");
        if (memmem(at, length, own_name, sizeof own_name - 1)) {
            removed = true;
        } else {
            kept += (size_t)snprintf(rest + kept, length + 2, "%s%.*s", kept ? ":" : "", (int)length, at);
        }
        at += length;
    }
    removed = removed && (kept ? setenv("LD_PRELOAD", rest, 1) : unsetenv("LD_PRELOAD")) == 0;
    free(rest);
    return removed;
}

// A program that tests a weak MPI symbol sees the probe's, and a loaded library cannot take its
// symbols back. So a program on the exclusion list is started again without it.
__attribute__((constructor)) static void leave_excluded_program(int count, char **arguments) {
    (void)count;
    const char *patterns = getenv(EXCLUDE_VARIABLE);
    if (!patterns || !any_matches(patterns, program_invocation_short_name)) {
        return;
    }
    char path[PATH_MAX] = {0};
    if (readlink("/proc/self/exe", path, sizeof path - 1) > 0 && remove_from_preload()) {
        segment_decline(SUFFIX_EXCLUDED);
        execv(path, arguments);
    }
}
