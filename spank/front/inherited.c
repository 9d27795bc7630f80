#include "inherited.h"

#include <stdlib.h>
#include <string.h>

#include "options_generated.h"

#define PRELOAD_VARIABLE "LD_PRELOAD"

// The kernel starts no program with a longer variable.
#define LONGEST_VARIABLE (128 << 10)

bool inherited_from_plugin(spank_t spank) {
    char value[1];
    return spank_getenv(spank, OFF_FILE_VARIABLE, value, sizeof value) != ESPANK_ENV_NOEXIST;
}

static void remove_from_preload(spank_t spank, char *list, char *kept) {
    char *end = kept;
    char *rest = NULL;
    for (const char *path = strtok_r(list, ": ", &rest); path; path = strtok_r(NULL, ": ", &rest)) {
        if (strcmp(basename(path), PROBE_NAME) != 0) {
            end = stpcpy(stpcpy(end, end == kept ? "" : ":"), path);
        }
    }
    if (end == kept) {
        spank_unsetenv(spank, PRELOAD_VARIABLE);
    } else {
        spank_setenv(spank, PRELOAD_VARIABLE, kept, 1);
    }
}

void inherited_shed(spank_t spank) {
    char *list = calloc(2, LONGEST_VARIABLE);
    if (list && spank_getenv(spank, PRELOAD_VARIABLE, list, LONGEST_VARIABLE) == ESPANK_SUCCESS) {
        remove_from_preload(spank, list, list + LONGEST_VARIABLE);
    }
    free(list);
    spank_unsetenv(spank, DIRECTORY_VARIABLE);
    spank_unsetenv(spank, OFF_FILE_VARIABLE);
}
