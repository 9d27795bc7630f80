// Reaches MPI_Barrier in each way that a program can. The argument is the path of solver.c as a library.
#include <dlfcn.h>

#include "expect.h"

typedef int barrier_function(MPI_Comm);

static barrier_function *volatile in_data = MPI_Barrier;
static barrier_function *const volatile in_constant = MPI_Barrier;
static barrier_function *volatile from_constructor;

__attribute__((constructor)) static void before_main(void) { from_constructor = MPI_Barrier; }

static void *handle_of_mpi(void) {
    Dl_info library;
    CHECK(dladdr(dlsym(RTLD_NEXT, "PMPI_Comm_rank"), &library));
    return dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
}

// It is loaded anew each time.
static void through_plugin(const char *path, int mode) {
    void *plugin = dlopen(path, mode);
    CHECK(plugin);
    ((int (*)(void))dlsym(plugin, "solver_solve"))();
    expect_calls("Barrier", 1, 0);
    CHECK(dlclose(plugin) == 0 && !dlopen(path, RTLD_LAZY | RTLD_NOLOAD));
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    start();
    barrier_function *const ways[] = {
        in_data,
        in_constant,
        from_constructor,
        PMPI_Barrier,
        dlsym(RTLD_DEFAULT, "MPI_Barrier"),
        dlsym(RTLD_NEXT, "MPI_Barrier"),
        dlsym(handle_of_mpi(), "MPI_Barrier"),
        dlsym(handle_of_mpi(), "PMPI_Barrier"),
    };
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        CHECK(ways[i](MPI_COMM_WORLD) == MPI_SUCCESS);
        expect_calls("Barrier", 1, 0);
        if (ring_of(MPI_COMM_WORLD).rank == 0) {
            printf("way %zu is %s\n", i, ways[i] == MPI_Barrier ? "MPI_Barrier" : "another address");
        }
    }
    through_plugin(argv[1], RTLD_NOW | RTLD_DEEPBIND);
    through_plugin(argv[1], RTLD_LAZY | RTLD_DEEPBIND);
    return finish();
}
