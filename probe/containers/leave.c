#include "leave.h"

#include "output/segment.h"

// Entries are replaced where they are. Removing one would hide what follows the environment on the stack from
// runtimes that look for it there, and bash has its own setenv, which does not work before its main.
static void replace(const char *name, char *entry) {
    char **slot = environment_entry(name);
    if (slot) {
        *slot = entry;
    }
}

bool leave_environment(void) {
    static char no_directory[] = DIRECTORY_VARIABLE "=";
    replace(DIRECTORY_VARIABLE, no_directory);

    static const char prefix[] = "LD_PRELOAD=";
    const char *preload = environment_value("LD_PRELOAD");
    size_t size = preload ? sizeof prefix + strlen(preload) : 0;
    char *entry = preload ? malloc(size) : NULL;
    if (!entry) {
        return false;
    }
    bool removed = false;
    size_t length = text_format(entry, size, "%s", prefix);
    for (char path[PATH_MAX]; next_item(&preload, ": ", path, sizeof path);) {
        if (same(file_name_of(path), PROBE_NAME)) {
            removed = true;
        } else {
            length += text_format(entry + length, size - length, "%s%s", length < sizeof prefix ? "" : ":", path);
        }
    }
    replace("LD_PRELOAD", entry);
    return removed; // NOLINT(clang-analyzer-unix.Malloc): the environment has the entry
}

void leave_by_restarting(char **arguments, char **environment) {
    char path[PATH_MAX] = {0};
    // Without a base, the executable is the loader itself, whose own arguments are gone.
    if (libc.getauxval(AT_BASE) != 0 && file_read_link("/proc/self/exe", path, sizeof path) > 0) {
        KERNEL(execve, path, arguments, environment);
    }
}
