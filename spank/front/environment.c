#include "environment.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "options_generated.h"

const char *environment_get(spank_t spank, const char *name) {
    char **entries = environ;
    if (spank_remote(spank) == 1 && spank_get_item(spank, S_JOB_ENV, &entries) != ESPANK_SUCCESS) {
        return NULL;
    }
    size_t length = strlen(name);
    for (; entries && *entries; entries++) {
        if (strncmp(*entries, name, length) == 0 && (*entries)[length] == '=') {
            return (*entries)[length + 1] ? *entries + length + 1 : NULL;
        }
    }
    return NULL;
}

void environment_set(spank_t spank, const char *name, const char *value) {
    if (spank_remote(spank) == 1 && value[0]) {
        spank_setenv(spank, name, value, 1);
    } else if (spank_remote(spank) == 1) {
        spank_unsetenv(spank, name);
    } else if (value[0]) {
        setenv(name, value, 1);
    } else {
        unsetenv(name);
    }
}

#define PRELOAD_VARIABLE "LD_PRELOAD"

bool environment_has_plugins_probe(spank_t spank) { return environment_get(spank, OFF_FILE_VARIABLE); }

static void copy_all_but_probe(char *list, char *kept) {
    char *end = kept;
    char *rest = NULL;
    for (const char *path = strtok_r(list, ": ", &rest); path; path = strtok_r(NULL, ": ", &rest)) {
        if (strcmp(basename(path), PROBE_NAME) != 0) {
            end = stpcpy(stpcpy(end, end == kept ? "" : ":"), path);
        }
    }
}

void environment_shed_probe(spank_t spank) {
    const char *preload = environment_get(spank, PRELOAD_VARIABLE);
    size_t size = preload && strstr(preload, PROBE_NAME) ? strlen(preload) + 1 : 0;
    char *list = size ? calloc(2, size) : NULL;
    if (list) {
        copy_all_but_probe(memcpy(list, preload, size), list + size);
        environment_set(spank, PRELOAD_VARIABLE, list + size);
    }
    free(list);
    environment_set(spank, DIRECTORY_VARIABLE, "");
    environment_set(spank, OFF_FILE_VARIABLE, "");
}
