#include "container.h"

#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "environment.h"
#include "options_generated.h"

// Slurm tells any plugin of any other's options. Pyxis also takes each from a variable.
static const char *pyxis_option(spank_t spank, char *name, const char *variable) {
    struct spank_option option = {.name = name, .has_arg = 1};
    char *value = NULL;
    return spank_option_getopt(spank, &option, &value) == ESPANK_SUCCESS ? value : environment_get(spank, variable);
}

static bool pyxis_hides_probe(spank_t spank) {
    const char *mounts = pyxis_option(spank, "container-mounts", "PYXIS_CONTAINER_MOUNTS");
    return (pyxis_option(spank, "container-image", "PYXIS_CONTAINER_IMAGE") ||
            pyxis_option(spank, "container-name", "PYXIS_CONTAINER_NAME")) &&
           !(mounts && strstr(mounts, "lib/commprof"));
}

static bool slurm_hides_probe(spank_t spank) { return environment_get(spank, "SLURM_CONTAINER"); }

static bool could_miss_probe(spank_t spank) {
    return environment_get(spank, DIRECTORY_VARIABLE) && !environment_get(spank, MOUNTED_VARIABLE);
}

// The user may have named the folder, so this is never done with more than the user's rights.
static void mark(spank_t spank, const char *runtime) {
    char path[PATH_MAX];
    uid_t user = 0;
    int length =
        snprintf(path, sizeof path, "%s/%s" SUFFIX_CONTAINER, environment_get(spank, DIRECTORY_VARIABLE), runtime);
    if (length < PATH_MAX && spank_get_item(spank, S_JOB_UID, &user) == ESPANK_SUCCESS && user == geteuid()) {
        int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (fd >= 0) {
            close(fd);
        }
    }
}

void container_before_launch(spank_t spank) {
    if (could_miss_probe(spank) && slurm_hides_probe(spank)) {
        environment_shed_probe(spank);
    }
}

void container_before_tasks(spank_t spank) {
    if (could_miss_probe(spank) && (slurm_hides_probe(spank) || pyxis_hides_probe(spank))) {
        mark(spank, slurm_hides_probe(spank) ? "slurm" : "pyxis");
        environment_shed_probe(spank);
    }
}
