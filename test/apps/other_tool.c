// Another PMPI profiler, which counts sends.
#include <mpi.h>
#include <stdio.h>

static int sends;

int MPI_Init(int *argc, char ***argv) { return PMPI_Init(argc, argv); }

int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm) {
    sends++;
    return PMPI_Send(buf, count, datatype, dest, tag, comm);
}

int MPI_Finalize(void) {
    printf("the other tool saw %d sends\n", sends);
    return PMPI_Finalize();
}
