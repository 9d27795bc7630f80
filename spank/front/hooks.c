// The SPANK hooks. Slurm loads this file into every sbatch, srun, slurmd and slurmstepd, so it is
// plain C, and no hook ever fails: a failure could drain the node. It has no hook that runs after
// slurmstepd forks, where Go would hang.
#include <slurm/spank.h>
#include <stdint.h>
#include <string.h>

#include "option.h"
#include "options_generated.h"
#include "step.h"

SPANK_PLUGIN(commprof, 1)

// Slurm puts SLURM_SPANK_ before the name, which also gets it past any --export.
#define WHOLE_JOB "COMMPROF_WHOLE_JOB"

#define EXTERN_STEP 0xfffffffcU

static const char *config_path(int count, char *arguments[]) {
    static const char key[] = "config=";
    const char *path = "";
    for (int i = 0; i < count; i++) {
        if (strncmp(arguments[i], key, strlen(key)) == 0) {
            path = arguments[i] + strlen(key);
        } else {
            slurm_error("commprof: plugstack.conf: unknown argument \"%s\"; the only one is config=PATH", arguments[i]);
        }
    }
    return path;
}

static bool in_profiled_job(spank_t spank) {
    char value[2];
    return spank_getenv(spank, "SLURM_SPANK_" WHOLE_JOB, value, sizeof value) == ESPANK_SUCCESS && value[0] == '1';
}

static bool inherits_probe(spank_t spank) {
    char value[1];
    return spank_getenv(spank, DIRECTORY_VARIABLE, value, sizeof value) != ESPANK_ENV_NOEXIST;
}

int slurm_spank_init(spank_t spank, int count, char *arguments[]) {
    (void)count, (void)arguments;
    spank_context_t context = spank_context();
    if (context == S_CTX_ALLOCATOR || context == S_CTX_LOCAL || context == S_CTX_REMOTE) {
        option_register(spank);
    }
    return 0;
}

int slurm_spank_init_post_opt(spank_t spank, int count, char *arguments[]) {
    const char *options = option_value(spank);
    if (!options) {
        return 0;
    }
    uint32_t step_id = EXTERN_STEP;
    if (spank_context() == S_CTX_ALLOCATOR) {
        spank_job_control_setenv(spank, WHOLE_JOB, option_is_off(options) ? "0" : "1", 1);
    } else if (spank_remote(spank) == 1 && spank_get_item(spank, S_JOB_STEPID, &step_id) == ESPANK_SUCCESS &&
               step_id != EXTERN_STEP) {
        // A step that opts out must shed an inherited probe, and tell a profiled job not to wait for its ranks.
        bool whole_job = in_profiled_job(spank);
        if (!option_is_off(options) || whole_job || inherits_probe(spank)) {
            step_begin(spank, options, whole_job, config_path(count, arguments));
        }
    }
    return 0;
}

int slurm_spank_exit(spank_t spank, int count, char *arguments[]) {
    (void)spank, (void)count, (void)arguments;
    step_end();
    return 0;
}
