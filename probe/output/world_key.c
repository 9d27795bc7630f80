#include "world_key.h"

#include <sys/socket.h>

#include "layout_generated.h"

static const char *variable(const char *name) {
    const char *value = environment_value(name);
    return value ? value : "";
}

// The value after `flag` in a NUL-separated command line, or NULL.
static const char *flag_value(const char *arguments, size_t length, const char *flag) {
    for (const char *at = arguments; at < arguments + length; at += strlen(at) + 1) {
        const char *value = at + strlen(at) + 1;
        if (strcmp(at, flag) == 0 && value < arguments + length) {
            return value;
        }
    }
    return NULL;
}

// Hydra names its world nowhere in the environment, but the proxy at the other end of PMI_FD was told.
// Newer proxies start spawned worlds too, which PMI_SPAWNED sets apart from their parents.
static bool hydra_key(char *key, size_t size) {
    struct ucred proxy = {0};
    socklen_t proxy_size = sizeof proxy;
    const char *fd = variable("PMI_FD");
    if (!fd[0] || KERNEL(getsockopt, number_in(fd), SOL_SOCKET, SO_PEERCRED, &proxy, &proxy_size) != 0) {
        return false;
    }
    if (proxy.pid == 0) { // it is outside this PID namespace
        return text_format(key, size, "%s", variable(WORLD_VARIABLE)) > 0;
    }
    char path[64];
    char arguments[4096];
    text_format(path, sizeof path, "/proc/%d/cmdline", proxy.pid);
    size_t length = file_read(path, arguments, sizeof arguments);
    const char *port = flag_value(arguments, length, "--control-port");
    const char *group = flag_value(arguments, length, "--pgid");
    if (port) {
        text_format(key, size, "hydra:%.128s:%.16s:%.4s", port, group ? group : "", variable("PMI_SPAWNED"));
    }
    return port != NULL;
}

void world_key_hand_down(void) {
    static char entry[sizeof WORLD_VARIABLE + sizeof((struct segment_header *)0)->key] = WORLD_VARIABLE "=";
    if (hydra_key(entry + sizeof WORLD_VARIABLE, sizeof entry - sizeof WORLD_VARIABLE)) {
        environment_put(WORLD_VARIABLE, entry);
    }
}

// Open MPI 4's namespace has only 16 random bits, so its transport key is added. Newer Slurms make that key from the
// job's id, which differs in each component of a heterogeneous step: all take the first's, which the namespace has.
static void pmix_key(char *key, size_t size) {
    static const char slurm[] = "slurm.pmix.";
    const char *name = variable("PMIX_NAMESPACE");
    const char *transports = variable("OMPI_MCA_orte_precondition_transports");
    if (transports[0] && strncmp(name, slurm, strlen(slurm)) == 0) {
        const char *rest = name + strlen(slurm);
        unsigned long job = next_number(&rest, 10);
        unsigned long step = *rest ? number_in(rest + 1) : 0;
        text_format(key, size, "pmix:%s:%08lx%08lx-%08lx%08lx", name, job, step, job, step);
    } else {
        text_format(key, size, "pmix:%s:%s", name, transports);
    }
}

// Hydra comes first because its ranks inherit the PMI variables of the Slurm step around them.
void world_key(char *key, size_t size) {
    if (hydra_key(key, size)) {
        return;
    }
    if (environment_value("I_MPI_HYDRA_UUID")) {
        text_format(key, size, "intel:%s:%s", variable("I_MPI_HYDRA_UUID"), variable("PMI_SPAWNED"));
    } else if (environment_value("PMIX_NAMESPACE")) {
        pmix_key(key, size);
    } else if (environment_value("PALS_APID")) { // Cray's, whose PMI_JOBID is the same in all of a job's steps
        text_format(key, size, "pals:%s:%s", variable("PALS_APID"), variable("PMI_JOBID"));
    } else if (environment_value("PMI_JOBID")) {
        text_format(key, size, "pmi:%s", variable("PMI_JOBID"));
    } else if (environment_value("SLURM_STEP_ID")) {
        text_format(key, size, "slurm:%s.%s", variable("SLURM_JOB_ID"), variable("SLURM_STEP_ID"));
    }
}
