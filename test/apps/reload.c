// Loads and unloads the plugin's two libraries over and over, calling into Go each time.
// usage: reload FOLDER CONFIGURATION
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "../../spank/front/step_library.h"

static void *load(const char *folder, const char *name) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    void *library = dlopen(path, RTLD_LAZY);
    if (!library) {
        puts(dlerror());
        exit(1);
    }
    return library;
}

int main(int argc, char **argv) {
    for (uint32_t round = 0; argc == 3 && round < 100; round++) {
        void *front = load(argv[1], "spank_commprof.so");
        void *go = load(argv[1], "libcommprof-step.so");
        struct commprof_step step = {.library_dir = argv[1], .config_path = argv[2], .options = "", .step_id = round};
        ((commprof_begin_step_function *)dlsym(go, "commprof_begin_step"))(&step);
        puts(step.error ? step.error : step.changes[0]);
        close(step.locks[0]);
        close(step.locks[1]);
        dlclose(go);
        dlclose(front);
    }
    return 0;
}
