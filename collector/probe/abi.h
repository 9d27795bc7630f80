// What differs between MPI libraries, and the few MPI functions that the probe itself calls.
#pragma once

#include "machine.h"

struct abi {
    word handle_mask; // a handle is an int or a pointer
    word comm_world, comm_null, type_null, op_no_op;
    word in_place;
    int proc_null, thread_multiple;
    int topology_cart, topology_graph, topology_dist_graph;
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
    int (*group_from_session_pset)(word session, const char *name, word *group); // NULL before MPI 4
};

enum handle_kind { HANDLE_COMM, HANDLE_TYPE, HANDLE_OP, HANDLE_REQUEST, HANDLE_SESSION, HANDLE_KINDS };

extern HIDDEN struct abi abi;
extern HIDDEN struct pmpi pmpi;

// Converts a Fortran handle to C. NULL where the two are the same number.
extern HIDDEN word (*abi_from_fortran[HANDLE_KINDS])(int handle);

// Fills in the above, and the name, for the library that holds a function. Returns false if it is unknown.
bool abi_detect(const void *function, char *name, unsigned long size);

// Fortran's MPI_IN_PLACE is the address of a variable.
bool abi_is_fortran_in_place(word address);
