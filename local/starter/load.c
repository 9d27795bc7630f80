#include "load.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

// Names and version numbers do not tell the families apart. A child looks, so this process holds only one MPI.
static int is_open_mpi(const char *file) {
    signal(SIGCHLD, SIG_DFL);
    pid_t child = fork();
    if (child == 0) {
        void *library = dlopen(file, RTLD_LAZY);
        _exit(library && dlsym(library, "ompi_mpi_comm_world") ? 0 : 1);
    }
    int status = 1;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

// A launcher's folder may hold both families' libraries, as /usr/lib does. Hydra, PALS and Slurm's pmi2 set PMI_RANK.
static int suits_launcher(const char *file) {
    return getenv("OMPI_COMM_WORLD_RANK") ? is_open_mpi(file) : getenv("PMI_RANK") ? !is_open_mpi(file) : 1;
}

void *load_mpi(int count, char **files) {
    void *library = NULL;
    for (int i = 0; i < count && !library; i++) {
        if (count == 1 || suits_launcher(files[i])) {
            library = dlopen(files[i], RTLD_NOW | RTLD_GLOBAL);
        }
    }
    if (!library || !dlsym(library, "MPI_Init")) {
        const char *reason = dlerror();
        fprintf(stderr, "commprof: cannot load an MPI library: %s\n", reason ? reason : "none suits the launcher");
        return NULL;
    }
    return library;
}
