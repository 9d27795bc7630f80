#include "collectives.h"

#include "comms.h"

static struct comm *comm_of(struct caller as, word comm) { return comm_find(as_handle(as, HANDLE_COMM, comm)); }

static struct traffic without_payload(struct comm *comm) {
    struct traffic traffic = no_traffic();
    traffic.comm = comm_index(comm);
    return traffic;
}

// `size` picks the size class. It differs from `sent` where a rank only receives, or sends many blocks.
static struct traffic sized(struct comm *comm, uint64_t size, uint64_t sent) {
    struct traffic traffic = without_payload(comm);
    traffic.size_class = size_class_of(size);
    traffic.bytes = sent;
    return traffic;
}

static struct traffic sending(struct comm *comm, uint64_t bytes) { return sized(comm, bytes, bytes); }

static uint64_t block(struct caller as, word count, word type) { return bytes_of(as, as_count(as, count), type); }

static uint64_t all_blocks(struct caller as, word counts, int length, word type) {
    int64_t total = 0;
    for (int i = 0; i < length; i++) {
        total += count_at(as, counts, i);
    }
    return bytes_of(as, total, type);
}

static uint64_t typed_block(struct caller as, word counts, word types, int index) {
    int64_t count = count_at(as, counts, index);
    return count > 0 ? (uint64_t)count * size_of_type(handle_at(as, HANDLE_TYPE, types, index)) : 0;
}

static bool is_in_place(struct caller as, word buffer) {
    if (!(as.binding & BINDING_FORTRAN)) {
        return buffer == abi.in_place;
    }
    word address = as.binding & BINDING_DESCRIPTOR ? *(const word *)buffer : buffer; // every descriptor starts so
    return abi_is_fortran_in_place(address);
}

enum part { PART_ROOT, PART_MEMBER, PART_NONE };

// On an intercommunicator the root passes MPI_ROOT, and the rest of its group MPI_PROC_NULL.
static enum part part_in(struct caller as, const struct comm *comm, word root) {
    int rank = as_int(as, root);
    if (!comm->is_inter) {
        return rank == comm->rank ? PART_ROOT : PART_MEMBER;
    }
    if (rank >= 0) {
        return PART_MEMBER;
    }
    return rank == abi.proc_null ? PART_NONE : PART_ROOT;
}

static bool contributes(struct caller as, word root) { return as_int(as, root) >= 0; }

struct traffic rule_barrier(struct caller as, word comm) {
    return without_payload(comm_of(as, comm));
}

struct traffic rule_broadcast(struct caller as, word count, word type, word root, word comm) {
    struct comm *on = comm_of(as, comm);
    enum part part = part_in(as, on, root);
    if (part == PART_NONE) {
        return without_payload(on);
    }
    uint64_t size = block(as, count, type);
    return sized(on, size, part == PART_ROOT ? size : 0);
}

struct traffic rule_reduce_all(struct caller as, word count, word type, word comm) {
    return sending(comm_of(as, comm), block(as, count, type));
}

struct traffic rule_reduce(struct caller as, word count, word type, word root, word comm) {
    return contributes(as, root) ? rule_reduce_all(as, count, type, comm) : rule_barrier(as, comm);
}

struct traffic rule_reduce_scatter(struct caller as, word counts, word type, word comm) {
    struct comm *on = comm_of(as, comm);
    return sending(on, all_blocks(as, counts, on->size, type));
}

struct traffic rule_reduce_scatter_block(struct caller as, word count, word type, word comm) {
    struct comm *on = comm_of(as, comm);
    return sending(on, block(as, count, type) * (uint64_t)on->size);
}

struct traffic rule_allgather(struct caller as, word sbuf, word scount, word stype, word rcount, word rtype,
                              word comm) {
    return sending(comm_of(as, comm), is_in_place(as, sbuf) ? block(as, rcount, rtype) : block(as, scount, stype));
}

struct traffic rule_allgatherv(struct caller as, word sbuf, word scount, word stype, word rcounts, word rtype,
                               word comm) {
    struct comm *on = comm_of(as, comm);
    return sending(on, is_in_place(as, sbuf) ? bytes_of(as, count_at(as, rcounts, on->rank), rtype)
                                             : block(as, scount, stype));
}

struct traffic rule_gather(struct caller as, word sbuf, word scount, word stype, word rcount, word rtype, word root,
                           word comm) {
    return contributes(as, root) ? rule_allgather(as, sbuf, scount, stype, rcount, rtype, comm)
                                 : rule_barrier(as, comm);
}

struct traffic rule_gatherv(struct caller as, word sbuf, word scount, word stype, word rcounts, word rtype, word root,
                            word comm) {
    return contributes(as, root) ? rule_allgatherv(as, sbuf, scount, stype, rcounts, rtype, comm)
                                 : rule_barrier(as, comm);
}

static struct traffic scattered_to(struct caller as, struct comm *on, enum part part, word count, word type) {
    return part == PART_MEMBER ? sized(on, block(as, count, type), 0) : without_payload(on);
}

struct traffic rule_scatter(struct caller as, word scount, word stype, word rcount, word rtype, word root, word comm) {
    struct comm *on = comm_of(as, comm);
    enum part part = part_in(as, on, root);
    if (part != PART_ROOT) {
        return scattered_to(as, on, part, rcount, rtype);
    }
    uint64_t size = block(as, scount, stype);
    return sized(on, size, size * (uint64_t)on->targets);
}

struct traffic rule_scatterv(struct caller as, word scounts, word stype, word rcount, word rtype, word root,
                             word comm) {
    struct comm *on = comm_of(as, comm);
    enum part part = part_in(as, on, root);
    return part == PART_ROOT ? sending(on, all_blocks(as, scounts, on->targets, stype))
                             : scattered_to(as, on, part, rcount, rtype);
}

struct traffic rule_alltoall(struct caller as, word sbuf, word scount, word stype, word rcount, word rtype, word comm) {
    struct comm *on = comm_of(as, comm);
    uint64_t size = is_in_place(as, sbuf) ? block(as, rcount, rtype) : block(as, scount, stype);
    return sized(on, size, size * (uint64_t)on->targets);
}

struct traffic rule_alltoallv(struct caller as, word sbuf, word scounts, word stype, word rcounts, word rtype,
                              word comm) {
    struct comm *on = comm_of(as, comm);
    bool in_place = is_in_place(as, sbuf);
    return sending(on, all_blocks(as, in_place ? rcounts : scounts, on->targets, in_place ? rtype : stype));
}

struct traffic rule_alltoallw(struct caller as, word sbuf, word scounts, word stypes, word rcounts, word rtypes,
                              word comm) {
    struct comm *on = comm_of(as, comm);
    bool in_place = is_in_place(as, sbuf);
    uint64_t bytes = 0;
    for (int i = 0; i < on->targets; i++) {
        bytes += typed_block(as, in_place ? rcounts : scounts, in_place ? rtypes : stypes, i);
    }
    return sending(on, bytes);
}

// The destinations of a neighbourhood collective. At the edge of an open grid some are MPI_PROC_NULL.
struct neighbors {
    word handle;
    int count;
    bool is_grid;
};

static struct neighbors neighbors_of(struct caller as, word comm) {
    struct neighbors neighbors = {.handle = as_handle(as, HANDLE_COMM, comm)};
    int topology = 0;
    pmpi.topo_test(neighbors.handle, &topology);
    if (topology == abi.topology_cart) {
        pmpi.cartdim_get(neighbors.handle, &neighbors.count);
        neighbors.count *= 2;
        neighbors.is_grid = true;
    } else if (topology == abi.topology_graph) {
        pmpi.graph_neighbors_count(neighbors.handle, comm_find(neighbors.handle)->rank, &neighbors.count);
    } else if (topology == abi.topology_dist_graph) {
        int sources = 0;
        int weighted = 0;
        pmpi.dist_graph_neighbors_count(neighbors.handle, &sources, &neighbors.count, &weighted);
    }
    return neighbors;
}

static bool neighbor_exists(struct neighbors neighbors, int index) {
    int sides[2] = {0, 0};
    if (neighbors.is_grid) {
        pmpi.cart_shift(neighbors.handle, index / 2, 1, &sides[0], &sides[1]);
    }
    return sides[index % 2] >= 0;
}

static uint64_t existing_neighbors(struct caller as, word comm) {
    struct neighbors neighbors = neighbors_of(as, comm);
    uint64_t existing = 0;
    for (int i = 0; i < neighbors.count; i++) {
        existing += neighbor_exists(neighbors, i);
    }
    return existing;
}

struct traffic rule_neighbor_allgather(struct caller as, word count, word type, word comm) {
    return sending(comm_of(as, comm), existing_neighbors(as, comm) ? block(as, count, type) : 0);
}

struct traffic rule_neighbor_alltoall(struct caller as, word count, word type, word comm) {
    uint64_t existing = existing_neighbors(as, comm);
    uint64_t size = existing ? block(as, count, type) : 0;
    return sized(comm_of(as, comm), size, size * existing);
}

struct traffic rule_neighbor_alltoallv(struct caller as, word counts, word type, word comm) {
    struct neighbors neighbors = neighbors_of(as, comm);
    int64_t total = 0;
    for (int i = 0; i < neighbors.count; i++) {
        total += neighbor_exists(neighbors, i) ? count_at(as, counts, i) : 0;
    }
    return sending(comm_of(as, comm), bytes_of(as, total, type));
}

struct traffic rule_neighbor_alltoallw(struct caller as, word counts, word types, word comm) {
    struct neighbors neighbors = neighbors_of(as, comm);
    uint64_t bytes = 0;
    for (int i = 0; i < neighbors.count; i++) {
        bytes += neighbor_exists(neighbors, i) ? typed_block(as, counts, types, i) : 0;
    }
    return sending(comm_of(as, comm), bytes);
}
