#include "inherited.h"

#include <stdlib.h>
#include <string.h>

#include "environment.h"
#include "options_generated.h"

#define PRELOAD_VARIABLE "LD_PRELOAD"

bool inherited_from_plugin(spank_t spank) { return environment_get(spank, OFF_FILE_VARIABLE); }

static void copy_all_but_probe(char *list, char *kept) {
    char *end = kept;
    char *rest = NULL;
    for (const char *path = strtok_r(list, ": ", &rest); path; path = strtok_r(NULL, ": ", &rest)) {
        if (strcmp(basename(path), PROBE_NAME) != 0) {
            end = stpcpy(stpcpy(end, end == kept ? "" : ":"), path);
        }
    }
}

void inherited_shed(spank_t spank) {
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
