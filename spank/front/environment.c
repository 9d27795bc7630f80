#include "environment.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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
