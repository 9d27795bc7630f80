// An MPI program for any MPI: it loads the launcher's library, starts it and ends it.
// usage: LAUNCHER... mpi-starter LIBRARY...
#include <dlfcn.h>
#include <stddef.h>

#include "load.h"

int main(int argc, char **argv) {
    if (!load_mpi(argc - 1, argv + 1)) {
        return 1;
    }
    int (*init)(int *, char ***) = (int (*)(int *, char ***))dlsym(RTLD_DEFAULT, "MPI_Init");
    int (*finalize)(void) = (int (*)(void))dlsym(RTLD_DEFAULT, "MPI_Finalize");
    return init(NULL, NULL) != 0 || finalize() != 0;
}
