#include "neighbors.h"

// The room is twice the ranks', as MPI wants arrays for a graph's weights too.
static struct neighbors *with_room_for(int sources, int destinations) {
    size_t room = 2 * ((size_t)sources + (size_t)destinations) + 1;
    struct neighbors *neighbors = calloc(1, sizeof *neighbors + room * sizeof *neighbors->ranks);
    if (neighbors) {
        neighbors->sources = sources;
        neighbors->destinations = destinations;
    }
    return neighbors;
}

static struct neighbors *in_distributed_graph(word handle) {
    int in = 0;
    int out = 0;
    int weighted = 0;
    pmpi.dist_graph_neighbors_count(handle, &in, &out, &weighted);
    struct neighbors *neighbors = with_room_for(in, out);
    if (neighbors) {
        int *weights = neighbors->ranks + in + out;
        pmpi.dist_graph_neighbors(handle, in, neighbors->ranks, weights, out, neighbors->ranks + in, weights + in);
    }
    return neighbors;
}

static struct neighbors *in_graph(word handle, int rank) {
    int count = 0;
    pmpi.graph_neighbors_count(handle, rank, &count);
    struct neighbors *neighbors = with_room_for(count, count);
    if (neighbors) {
        pmpi.graph_neighbors(handle, rank, count, neighbors->ranks);
        memcpy(neighbors->ranks + count, neighbors->ranks, (size_t)count * sizeof *neighbors->ranks);
    }
    return neighbors;
}

static struct neighbors *in_grid(word handle) {
    int dimensions = 0;
    pmpi.cartdim_get(handle, &dimensions);
    int count = 2 * dimensions;
    struct neighbors *neighbors = with_room_for(count, count);
    if (neighbors) {
        for (int i = 0; i < count; i += 2) {
            pmpi.cart_shift(handle, i / 2, 1, &neighbors->ranks[i], &neighbors->ranks[i + 1]);
        }
        memcpy(neighbors->ranks + count, neighbors->ranks, (size_t)count * sizeof *neighbors->ranks);
    }
    return neighbors;
}

static struct neighbors *in_topology(word handle, int rank) {
    int topology = 0;
    pmpi.topo_test(handle, &topology);
    if (topology == abi.topology_cart) {
        return in_grid(handle);
    }
    if (topology == abi.topology_graph) {
        return in_graph(handle, rank);
    }
    return topology == abi.topology_dist_graph ? in_distributed_graph(handle) : with_room_for(0, 0);
}

struct neighbors *neighbors_ask(word handle, int rank) {
    struct neighbors *neighbors = in_topology(handle, rank);
    for (int i = 0; neighbors && i < neighbors->destinations; i++) {
        neighbors->existing_destinations += destination_exists(neighbors, i);
    }
    return neighbors;
}
