// Says which of the names in its arguments the process has. Then it sums by the newest call that its MPI has.
#include <dlfcn.h>

#include "expect.h"

#if MPI_VERSION < 4
int MPI_Allreduce_c(const void *, void *, MPI_Count, MPI_Datatype, MPI_Op, MPI_Comm);
#endif
#pragma weak MPI_Allreduce_c

int main(int argc, char **argv) {
    struct ring ring = start();
    for (int i = 1; i < argc && ring.rank == 0; i++) {
        if (dlsym(RTLD_DEFAULT, argv[i])) {
            puts(argv[i]);
        }
    }
    int sum = 1;
    expect_calls("Allreduce", 1, sizeof sum);
    int error = MPI_Allreduce_c ? MPI_Allreduce_c(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD)
                                : MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK(error == MPI_SUCCESS && sum == ring.size);
    return finish();
}
