// What differs between MPI libraries, and the few MPI functions that the probe itself calls.
#pragma once

#include "runtime/runtime.h"

struct abi {
    word code_start, code_size; // of the library
    word handle_mask;           // a handle is an int or a pointer
    word comm_world, comm_null, type_null, op_no_op;
    word in_place;
    word status_ignore;                  // MPI_STATUSES_IGNORE too
    int status_ints, status_source;      // a status's size, and where MPI_SOURCE lies, with MPI_TAG next
    word type_byte, type_double, op_sum; // for the calibrator
    int proc_null, thread_multiple;
    int topology_cart, topology_graph, topology_dist_graph;
    int first_tool_class, first_tool_binding; // MPI_T_PVAR_CLASS_STATE and MPI_T_BIND_NO_OBJECT
    bool is_open_mpi;
    bool skips_empty_exchange; // a blocking MPI_Neighbor_alltoall or MPI_Neighbor_allgather of nothing returns at once
};

// Holds a status of any ABI.
struct status_room {
    uint64_t words[4];
};

struct pmpi {
    int (*type_size)(word type, int64_t *size);
    int (*query_thread)(int *level);
    int (*comm_rank)(word comm, int *rank);
    int (*comm_size)(word comm, int *size);
    int (*comm_remote_size)(word comm, int *size);
    int (*comm_test_inter)(word comm, int *flag);
    int (*comm_group)(word comm, word *group);
    int (*comm_remote_group)(word comm, word *group);
    int (*comm_create_keyval)(void *copy, void *delete, int *keyval, void *state);
    int (*comm_free_keyval)(int *keyval);
    int (*comm_set_attr)(word comm, int keyval, void *value);
    int (*comm_get_attr)(word comm, int keyval, void *value, int *found);
    int (*group_rank)(word group, int *rank);
    int (*group_size)(word group, int *size);
    int (*group_free)(word *group);
    int (*group_translate_ranks)(word from, int count, const int *ranks, word to, int *translated);
    int (*topo_test)(word comm, int *topology);
    int (*cartdim_get)(word comm, int *dimensions);
    int (*cart_shift)(word comm, int dimension, int step, int *source, int *target);
    int (*graph_neighbors_count)(word comm, int rank, int *count);
    int (*dist_graph_neighbors_count)(word comm, int *in, int *out, int *weighted);
    int (*graph_neighbors)(word comm, int rank, int room, int *ranks);
    int (*dist_graph_neighbors)(word comm, int in, int *sources, int *source_weights, int out, int *destinations,
                                int *destination_weights);
    int (*test_cancelled)(const struct status_room *status, int *cancelled);
    int (*group_from_session_pset)(word session, const char *name, word *group); // NULL before MPI 4
};

extern HIDDEN struct abi abi;
extern HIDDEN struct pmpi pmpi;

// MPICH's device, such as "ch4:ofi". Else empty.
extern HIDDEN char abi_device[32];

// Fills in the above, and the name, for the library that holds a function. Returns false if it is unknown.
bool abi_detect(const void *function, char *name, unsigned long size);

INLINE bool abi_is_librarys_code(word address) { return address - LOAD(abi.code_start) < LOAD(abi.code_size); }
