#include "load.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A launcher's folder may hold both families' libraries, as /usr/lib does. Hydra and Slurm's pmi2 set PMI_RANK.
static int suits_launcher(const char *library) {
    int is_open_mpi = strstr(library, "libmpi.so.40") != NULL;
    return getenv("OMPI_COMM_WORLD_RANK") ? is_open_mpi : getenv("PMI_RANK") ? !is_open_mpi : 1;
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
