// The SPANK hooks. Slurm loads this file into every sbatch, srun, slurmd and slurmstepd, so it is
// plain C, and no hook ever fails: a failure could drain the node.
#include <slurm/spank.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "container.h"
#include "environment.h"
#include "note.h"
#include "option.h"
#include "options_generated.h"
#include "site.h"
#include "step.h"

SPANK_PLUGIN(commprof, 1)

// Slurm puts SLURM_SPANK_ before the name, which also gets it past any --export.
#define WHOLE_JOB "COMMPROF_WHOLE_JOB"
#define INHERITED "COMMPROF_INHERITED"

#define EXTERN_STEP 0xfffffffcU

static bool in_profiled_job(spank_t spank) {
    char value[2];
    return spank_getenv(spank, "SLURM_SPANK_" WHOLE_JOB, value, sizeof value) == ESPANK_SUCCESS && value[0] == '1';
}

static bool in_policy_job(spank_t spank) {
    char marked[16];
    char own[16];
    return spank_getenv(spank, POLICY_JOB_VARIABLE, marked, sizeof marked) == ESPANK_SUCCESS &&
           spank_getenv(spank, "SLURM_JOB_ID", own, sizeof own) == ESPANK_SUCCESS && strcmp(marked, own) == 0;
}

static void submit_job(spank_t spank, const char *options, const struct site *site) {
    spank_job_control_setenv(spank, WHOLE_JOB, option_is_off(options) ? "0" : "1", 1);
    spank_job_control_setenv(spank, INHERITED, option_is_inherited() ? "1" : "0", 1);
    // Only a person is told: some workflow tools take any word from sbatch for a failure.
    if (!option_is_off(options) && isatty(STDERR_FILENO) && site_is_off(site)) {
        slurm_spank_log("commprof: your administrators have switched profiling off for now, so there may be no report");
    }
}

// Whether the owner is to be told even if no node reports. Of a job that inherited the option, that depends on its use
// of MPI.
static bool awaits_mail(const char *options, int count, char *arguments[]) {
    struct site site = site_from(count, arguments);
    return option_wants_mail(options) && !option_is_inherited() && !site_is_off(&site);
}

static void start_step(spank_t spank, const char *options, const struct site *site) {
    // Whatever follows, the step's ranks must not write into the job that submitted it.
    if (options || environment_has_plugins_probe(spank)) {
        environment_shed_probe(spank);
    }
    struct commprof_step step = {
        .config_path = site->config_path,
        .off_file = site->off_file,
        .options = options,
        .whole_job = options && in_profiled_job(spank),
        .policy_job = in_policy_job(spank),
    };
    // A step that opts out of a profiled job is recorded too, so that no one waits for its ranks.
    bool wanted = step.whole_job || step.policy_job || (options && !option_is_off(options));
    if (site_is_off(site)) {
        if (wanted) {
            slurm_info("commprof: the step runs unprofiled: %s exists", site->off_file);
        }
    } else if (wanted || (!options && site_may_have_policy(site))) {
        step_begin(spank, step);
    }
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
    uint32_t step_id = EXTERN_STEP;
    if (spank_remote(spank) != 1) {
        container_before_launch(spank);
    }
    // This runs for each component of a heterogeneous job, and the batch script gets only what the first had.
    if (spank_context() == S_CTX_ALLOCATOR && option_differs_from_first(options)) {
        slurm_spank_log("commprof: --profile-comm is for the whole job, so give it to the first component");
    }
    if (spank_context() == S_CTX_ALLOCATOR || (spank_context() == S_CTX_LOCAL && !getenv("SLURM_JOB_ID"))) {
        note_submission(options, options && awaits_mail(options, count, arguments));
    } else if (spank_context() == S_CTX_LOCAL && options && !option_is_inherited()) {
        unsetenv("SLURM_SPANK_" INHERITED); // this step asks, whatever its job did
    }
    if (spank_context() == S_CTX_ALLOCATOR && options) {
        struct site site = site_from(count, arguments);
        submit_job(spank, options, &site);
    } else if (spank_remote(spank) == 1 && spank_get_item(spank, S_JOB_STEPID, &step_id) == ESPANK_SUCCESS &&
               step_id != EXTERN_STEP) {
        struct site site = site_from(count, arguments);
        start_step(spank, options, &site);
    }
    return 0;
}

// Only from here on does Slurm answer for other plugins' options.
int slurm_spank_user_init(spank_t spank, int count, char *arguments[]) {
    (void)count, (void)arguments;
    container_before_tasks(spank);
    return 0;
}

int slurm_spank_exit(spank_t spank, int count, char *arguments[]) {
    (void)spank, (void)count, (void)arguments;
    step_end();
    return 0;
}
