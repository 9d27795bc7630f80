// An MPI of one rank with MPICH's ABI, for systems that no real one is packaged for, such as musl and old glibcs.
// With -DPROGRAM it is a program that sends itself 3 messages of 8 bytes, and prints "3 sent".
#include <stdint.h>
#include <stdio.h>

enum { COMM_WORLD = 0x44000000, TYPE_DOUBLE = 0x4c00080b };

int MPI_Init(int *argc, char ***argv);
int MPI_Send(const void *data, int count, int type, int to, int tag, int comm);
int MPI_Finalize(void);

#ifdef PROGRAM
int tiny_run(void) {
    double value = 1;
    int sent = 0;
    MPI_Init(NULL, NULL);
    for (int i = 0; i < 3; i++) {
        sent += MPI_Send(&value, 1, TYPE_DOUBLE, 0, 0, COMM_WORLD) == 0;
    }
    printf("%d sent\n", sent);
    return MPI_Finalize();
}

int main(void) { return tiny_run(); }
#else
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)
// clang-format off
#pragma weak MPI_Init = PMPI_Init
#pragma weak MPI_Send = PMPI_Send
#pragma weak MPI_Finalize = PMPI_Finalize
int PMPI_Init(int *argc, char ***argv) { return 0; }
int PMPI_Send(const void *data, int count, int type, int to, int tag, int comm) { return to != 0 || comm != COMM_WORLD; }
int PMPI_Finalize(void) { return 0; }
int PMPI_Get_library_version(char *text, int *length) { return (*length = sprintf(text, "MPICH Version: 4.0 tiny")) < 0; }
int PMPI_Type_size_x(int type, int64_t *size) { return !(*size = type >> 8 & 0xff); }
int PMPI_Query_thread(int *level) { return *level = 0; }
int PMPI_Group_rank(int group, int *rank) { return *rank = 0; }
int PMPI_Group_size(int group, int *size) { return !(*size = 1); }
int PMPI_Comm_group(int comm, int *group) { return !(*group = 1); }

// The rest of what the probe knows MPICH by, or may call.
#define NOTHING(name) int name(void) { return 0; }
NOTHING(MPIR_Dup_fn) NOTHING(PMPI_Comm_rank) NOTHING(PMPI_Comm_size) NOTHING(PMPI_Comm_remote_size)
NOTHING(PMPI_Comm_test_inter) NOTHING(PMPI_Comm_remote_group) NOTHING(PMPI_Comm_create_keyval)
NOTHING(PMPI_Comm_free_keyval) NOTHING(PMPI_Comm_set_attr) NOTHING(PMPI_Comm_get_attr) NOTHING(PMPI_Group_free)
NOTHING(PMPI_Group_translate_ranks) NOTHING(PMPI_Test_cancelled) NOTHING(PMPI_Topo_test) NOTHING(PMPI_Cartdim_get)
NOTHING(PMPI_Cart_shift) NOTHING(PMPI_Graph_neighbors_count) NOTHING(PMPI_Dist_graph_neighbors_count)
NOTHING(PMPI_Graph_neighbors) NOTHING(PMPI_Dist_graph_neighbors)
// clang-format on
// NOLINTEND(misc-unused-parameters)
#endif
