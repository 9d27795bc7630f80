#include "environment.h"

#include <stdlib.h>
#include <string.h>

#include "files.h"
#include "text.h"

char **environment_entry(const char *name) {
    for (char **entry = *libc.environment; entry && *entry; entry++) {
        if (**entry == *name && starts_with(*entry, name) && (*entry)[strlen(name)] == '=') {
            return entry;
        }
    }
    return NULL;
}

const char *environment_value(const char *name) {
    char **entry = environment_entry(name);
    return entry ? *entry + strlen(name) + 1 : NULL;
}

void environment_put(const char *name, char *entry) {
    char **slot = environment_entry(name);
    if (slot) {
        *slot = entry;
        return;
    }
    size_t count = 0;
    char **old = *libc.environment;
    while (old && old[count]) {
        count++;
    }
    char **longer = old ? calloc(count + 2, sizeof *longer) : NULL;
    if (longer) {
        memcpy(longer, old, count * sizeof *longer);
        longer[count] = entry;
        *libc.environment = longer;
    }
}

char **program_arguments(void) {
    size_t length = 0;
    char *text = file_read_whole("/proc/self/cmdline", &length);
    char **arguments = text && length ? calloc(length + 2, sizeof *arguments) : NULL;
    for (size_t at = 0, count = 0; arguments && at < length; at += strlen(text + at) + 1) {
        arguments[count++] = text + at;
    }
    return arguments; // NOLINT(clang-analyzer-unix.Malloc): they point into the text
}

const char *program_name(void) {
    static char name[256];
    if (!name[0] && *libc.program_name) {
        memcpy(name, *libc.program_name, strnlen(*libc.program_name, sizeof name - 1));
    }
    return name;
}
