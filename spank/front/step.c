#include "step.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

#include "environment.h"

static int locks[2] = {-1, -1};

static bool describe(spank_t spank, struct commprof_step *step) {
    return spank_get_item(spank, S_JOB_ID, &step->job_id) == ESPANK_SUCCESS &&
           spank_get_item(spank, S_JOB_STEPID, &step->step_id) == ESPANK_SUCCESS &&
           spank_get_item(spank, S_JOB_UID, &step->uid) == ESPANK_SUCCESS &&
           spank_get_item(spank, S_JOB_GID, &step->gid) == ESPANK_SUCCESS &&
           spank_get_item(spank, S_JOB_SUPPLEMENTARY_GIDS, &step->groups, &step->group_count) == ESPANK_SUCCESS &&
           spank_get_item(spank, S_JOB_ARGV, &step->argument_count, &step->arguments) == ESPANK_SUCCESS &&
           spank_get_item(spank, S_JOB_ENV, &step->environment) == ESPANK_SUCCESS;
}

// The Go library and the probe lie beside this file.
static bool find_own_directory(char directory[PATH_MAX]) {
    Dl_info self;
    return dladdr((void *)step_begin, &self) && realpath(self.dli_fname, directory) && dirname(directory) == directory;
}

// Go must be called here, before slurmstepd forks, and can never be unloaded.
static void call_go(struct commprof_step *step) {
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/libcommprof-step.so", step->library_dir);

    // Go's start-up raises the limit on open files, which tasks could inherit.
    struct rlimit open_files;
    bool limit_known = getrlimit(RLIMIT_NOFILE, &open_files) == 0;
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    commprof_begin_step_function *begin = library ? dlsym(library, "commprof_begin_step") : NULL;
    if (begin) {
        begin(step);
    } else {
        const char *reason = dlerror();
        step->error = strdup(reason ? reason : path);
    }
    if (limit_known) {
        setrlimit(RLIMIT_NOFILE, &open_files);
    }
}

void step_begin(spank_t spank, struct commprof_step step) {
    char directory[PATH_MAX];
    step.library_dir = directory;
    step.locks[0] = step.locks[1] = -1;
    if (!describe(spank, &step) || !find_own_directory(directory)) {
        slurm_error("commprof: the step runs unprofiled: cannot describe it or find the plugin's folder");
        return;
    }
    call_go(&step);
    memcpy(locks, step.locks, sizeof locks);
    if (step.error) {
        slurm_error("commprof: job %u runs unprofiled: %s", step.job_id, step.error);
        free(step.error);
    }
    for (char **change = step.changes; *change; change++) {
        char *value = *change;
        const char *name = strsep(&value, "=");
        environment_set(spank, name, value ? value : "");
        free(*change);
    }
}

// Unlocks as well as closes, in case a child of slurmstepd still has a copy.
void step_end(void) {
    for (size_t i = 0; i < sizeof locks / sizeof *locks; i++) {
        if (locks[i] >= 0) {
            flock(locks[i], LOCK_UN);
            close(locks[i]);
            locks[i] = -1;
        }
    }
}
