// An MPI with an ABI of its own, in layers: -DCORE holds the PMPI functions, -DFRONT the MPI
// functions, and -DPROGRAM uses them. Like a translation layer, it claims to be MPICH.
#include <stdio.h>
#include <stdlib.h>

int MPI_Init(int *argc, char ***argv);
int MPI_Send(const char *data, long count, const char *type, long to, long tag, const char *comm);
int PMPI_Init(int *argc, char ***argv);
int PMPI_Send(const char *data, long count, const char *type, long to, long tag, const char *comm);

#ifdef CORE
int PMPI_Init(int *argc, char ***argv) { return argc && argv ? 0 : 1; }

int PMPI_Send(const char *data, long count, const char *type, long to, long tag, const char *comm) {
    return printf("%s %ld %s %ld %ld %s\n", data, count, type, to, tag, comm) > 0 ? 0 : 1;
}

int PMPI_Get_library_version(char *version, int *length) {
    *length = sprintf(version, "MPICH Version: 4.0.2");
    return 0;
}

// All that the probe would call. It must call none, as it cannot know their handles.
#define FORBIDDEN(name)                                                                                                \
    int PMPI_##name(void) { abort(); }
// clang-format off
FORBIDDEN(Type_size_x) FORBIDDEN(Comm_rank) FORBIDDEN(Comm_size) FORBIDDEN(Comm_remote_size) FORBIDDEN(Comm_test_inter)
FORBIDDEN(Comm_group) FORBIDDEN(Comm_remote_group) FORBIDDEN(Comm_create_keyval) FORBIDDEN(Comm_free_keyval)
FORBIDDEN(Comm_set_attr) FORBIDDEN(Comm_get_attr) FORBIDDEN(Group_rank) FORBIDDEN(Group_size) FORBIDDEN(Group_free)
FORBIDDEN(Group_translate_ranks) FORBIDDEN(Topo_test) FORBIDDEN(Cartdim_get) FORBIDDEN(Cart_shift)
FORBIDDEN(Query_thread) FORBIDDEN(Graph_neighbors_count) FORBIDDEN(Dist_graph_neighbors_count)
FORBIDDEN(Graph_neighbors) FORBIDDEN(Dist_graph_neighbors)
#endif

#ifdef FRONT
int MPI_Init(int *argc, char ***argv) { return PMPI_Init(argc, argv); }
// clang-format on

int MPI_Send(const char *data, long count, const char *type, long to, long tag, const char *comm) {
    return PMPI_Send(data, count, type, to, tag, comm);
}
#endif

#ifdef PROGRAM
int main(int argc, char **argv) {
    return MPI_Init(&argc, &argv) + MPI_Send("data", 1L << 40, "type", -(1L << 41), 7, "comm");
}
#endif
