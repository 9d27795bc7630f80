#include "world_key.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "files.h"

static const char *variable(const char *name) {
    const char *value = getenv(name);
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
    struct ucred proxy;
    socklen_t proxy_size = sizeof proxy;
    const char *fd = variable("PMI_FD");
    if (!fd[0] || getsockopt((int)strtol(fd, NULL, 10), SOL_SOCKET, SO_PEERCRED, &proxy, &proxy_size) != 0) {
        return false;
    }
    char path[64];
    char arguments[4096];
    snprintf(path, sizeof path, "/proc/%d/cmdline", proxy.pid);
    size_t length = file_read(path, arguments, sizeof arguments);
    const char *port = flag_value(arguments, length, "--control-port");
    const char *group = flag_value(arguments, length, "--pgid");
    if (port) {
        snprintf(key, size, "hydra:%.128s:%.16s:%.4s", port, group ? group : "", variable("PMI_SPAWNED"));
    }
    return port != NULL;
}

// Open MPI 4's namespace has only 16 random bits, so its transport key is added. Newer Slurms make that key from the
// job's id, which differs in each component of a heterogeneous step: all take the first's, which the namespace has.
static void pmix_key(char *key, size_t size) {
    static const char slurm[] = "slurm.pmix.";
    const char *name = variable("PMIX_NAMESPACE");
    const char *transports = variable("OMPI_MCA_orte_precondition_transports");
    if (transports[0] && strncmp(name, slurm, strlen(slurm)) == 0) {
        char *rest = NULL;
        long job = strtol(name + strlen(slurm), &rest, 10);
        long step = *rest ? strtol(rest + 1, NULL, 10) : 0;
        snprintf(key, size, "pmix:%s:%08lx%08lx-%08lx%08lx", name, job, step, job, step);
    } else {
        snprintf(key, size, "pmix:%s:%s", name, transports);
    }
}

// Hydra comes first because its ranks inherit the PMI variables of the Slurm step around them.
void world_key(char *key, size_t size) {
    if (hydra_key(key, size)) {
        return;
    }
    if (getenv("I_MPI_HYDRA_UUID")) {
        snprintf(key, size, "intel:%s:%s", variable("I_MPI_HYDRA_UUID"), variable("PMI_SPAWNED"));
    } else if (getenv("PMIX_NAMESPACE")) {
        pmix_key(key, size);
    } else if (getenv("PMI_JOBID")) {
        snprintf(key, size, "pmi:%s", variable("PMI_JOBID"));
    } else if (getenv("SLURM_STEP_ID")) {
        snprintf(key, size, "slurm:%s.%s", variable("SLURM_JOB_ID"), variable("SLURM_STEP_ID"));
    }
}
