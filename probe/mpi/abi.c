#include "abi.h"

#include "loader/symbols.h"

struct abi abi;
struct pmpi pmpi;
char abi_device[32];

static const void *library;

static void *in_library(const char *name) { return symbol_in(library, name); }

static void describe_open_mpi(void) {
    abi = (struct abi){
        .handle_mask = UINTPTR_MAX,
        .comm_world = (word)symbol_near(library, "ompi_mpi_comm_world"),
        .comm_null = (word)symbol_near(library, "ompi_mpi_comm_null"),
        .type_null = (word)symbol_near(library, "ompi_mpi_datatype_null"),
        .thread_multiple = 3,
        .op_no_op = (word)symbol_near(library, "ompi_mpi_op_no_op"),
        .type_byte = (word)symbol_near(library, "ompi_mpi_byte"),
        .type_double = (word)symbol_near(library, "ompi_mpi_double"),
        .op_sum = (word)symbol_near(library, "ompi_mpi_op_sum"),
        .in_place = 1,
        .status_ints = 6,
        .proc_null = -2,
        .topology_cart = 1,
        .topology_graph = 2,
        .topology_dist_graph = 3,
        .is_open_mpi = true,
        .skips_empty_exchange = true,
    };
}

// Intel MPI, MVAPICH and Cray MPICH share this ABI.
static void describe_mpich(void) {
    abi = (struct abi){
        .handle_mask = UINT32_MAX,
        .comm_world = 0x44000000,
        .comm_null = 0x04000000,
        .type_null = 0x0c000000,
        .thread_multiple = 3,
        .op_no_op = 0x5800000e,
        .type_byte = 0x4c00010d,
        .type_double = 0x4c00080b,
        .op_sum = 0x58000003,
        .in_place = (word)-1,
        .status_ignore = 1,
        .status_ints = 5,
        .status_source = 2,
        .proc_null = -1,
        .topology_cart = 2,
        .topology_graph = 1,
        .topology_dist_graph = 3,
        .first_tool_class = 240,
        .first_tool_binding = 9700,
    };
}

static void describe_standard(void) {
    abi = (struct abi){
        .handle_mask = UINTPTR_MAX,
        .comm_world = 0x101,
        .comm_null = 0x100,
        .type_null = 0x200,
        .thread_multiple = 4096,
        .op_no_op = 0x3d,
        .type_byte = 0x247,
        .type_double = 0x214,
        .op_sum = 0x21,
        .in_place = 1,
        .status_ints = 8,
        .proc_null = -3,
        .topology_cart = 211,
        .topology_graph = 212,
        .topology_dist_graph = 213,
        .first_tool_class = 1,
        .first_tool_binding = 1,
    };
}

static bool speaks_standard_abi(void) {
    int (*get_version)(int *, int *) = in_library("PMPI_Abi_get_version");
    int major = 0;
    int minor = 0;
    return get_version && get_version(&major, &minor) == 0 && major == 1;
}

static bool find_functions(void) {
    const struct symbol_slot required[] = {
        {&pmpi.type_size, "PMPI_Type_size_x"},
        {&pmpi.query_thread, "PMPI_Query_thread"},
        {&pmpi.comm_rank, "PMPI_Comm_rank"},
        {&pmpi.comm_size, "PMPI_Comm_size"},
        {&pmpi.comm_remote_size, "PMPI_Comm_remote_size"},
        {&pmpi.comm_test_inter, "PMPI_Comm_test_inter"},
        {&pmpi.comm_group, "PMPI_Comm_group"},
        {&pmpi.comm_remote_group, "PMPI_Comm_remote_group"},
        {&pmpi.comm_create_keyval, "PMPI_Comm_create_keyval"},
        {&pmpi.comm_free_keyval, "PMPI_Comm_free_keyval"},
        {&pmpi.comm_set_attr, "PMPI_Comm_set_attr"},
        {&pmpi.comm_get_attr, "PMPI_Comm_get_attr"},
        {&pmpi.group_rank, "PMPI_Group_rank"},
        {&pmpi.group_size, "PMPI_Group_size"},
        {&pmpi.group_free, "PMPI_Group_free"},
        {&pmpi.group_translate_ranks, "PMPI_Group_translate_ranks"},
        {&pmpi.test_cancelled, "PMPI_Test_cancelled"},
        {&pmpi.topo_test, "PMPI_Topo_test"},
        {&pmpi.cartdim_get, "PMPI_Cartdim_get"},
        {&pmpi.cart_shift, "PMPI_Cart_shift"},
        {&pmpi.graph_neighbors_count, "PMPI_Graph_neighbors_count"},
        {&pmpi.dist_graph_neighbors_count, "PMPI_Dist_graph_neighbors_count"},
        {&pmpi.graph_neighbors, "PMPI_Graph_neighbors"},
        {&pmpi.dist_graph_neighbors, "PMPI_Dist_graph_neighbors"},
    };
    pmpi.group_from_session_pset = in_library("PMPI_Group_from_session_pset");
    return symbols_fill(required, LENGTH(required), symbol_in, library);
}

static void name_library(char *name, size_t size) {
    enum { LONGEST_VERSION = 8192 }; // MPI_MAX_LIBRARY_VERSION_STRING in MPICH and the standard ABI
    int (*get_version)(char *, int *) = in_library("PMPI_Get_library_version");
    char *version = calloc(1, LONGEST_VERSION + 1);
    int length = 0;
    if (get_version && version && get_version(version, &length) == 0) {
        text_format(name, size, "%.*s", (int)strcspn(version, "\n"), version);
        const char *device = strstr(version, " Device");
        device = device ? strchr(device, ':') : NULL;
        if (device) {
            device++;
            next_item(&device, " \t\n", abi_device, sizeof abi_device);
        }
    }
    free(version);
}

// The version string proves nothing: translation layers such as MPItrampoline repeat that of the
// library behind them while their handles differ. A symbol in the same file as the PMPI functions does.
// Open MPI 6 keeps its handles in libopen_mpi, but only its own bindings import ompi_mpi_init from there.
bool abi_detect(const void *function, char *name, unsigned long size) {
    library = function;
    if (!find_functions()) {
        return false;
    }
    if (speaks_standard_abi()) {
        describe_standard();
    } else if (in_library("ompi_mpi_comm_world") || symbol_is_known_to(library, "ompi_mpi_init")) {
        describe_open_mpi();
    } else if (in_library("MPIR_Dup_fn")) {
        describe_mpich();
    } else {
        return false;
    }
    struct loaded_file file;
    file_holding((word)function, &file);
    abi.code_start = file.start;
    abi.code_size = file.size;
    name_library(name, size);
    return true;
}
