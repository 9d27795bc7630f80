#include "freeing.h"

#include "mpi/comms.h"

static bool holds_comm(const struct held *held, word handle) { return LOAD(held->comm) == handle; }

static bool holds_type(const struct held *held, word handle) {
    word first = LOAD(held->types[0]);
    return first == handle || LOAD(held->types[1]) == handle || first == (EVERY_TYPE & abi.handle_mask);
}

static void describe_comm(struct freed *freed) {
    const struct comm *living = comm_find(freed->handle);
    freed->comm = (struct comm){
        .id = living->id,
        .creations = LOAD(living->creations),
        .rank = living->rank,
        .size = living->size,
        .targets = living->targets,
        .is_inter = living->is_inter,
        .reaches_outside = living->reaches_outside,
        .index = LOAD(living->index),
        .neighbors = neighbors_ask(freed->handle, living->rank),
        .group = peers_hold(freed->handle).group,
    };
}

static void describe_type(struct freed *freed) { freed->type_size = living_type_size(freed->handle); }

// A handle that is freed twice during one call is another object the second time.
static void tell_holders(word handle, bool (*holds)(const struct held *, word), void (*describe)(struct freed *)) {
    for (struct thread *thread = ACQUIRE(newest_thread); thread; thread = thread->older) {
        struct held *held = &thread->held;
        if (!holds(held, handle)) {
            continue;
        }
        lock(&held->lock);
        struct freed *freed = holds(held, handle) && !freed_among(held, handle) ? calloc(1, sizeof *freed) : NULL;
        if (freed) {
            freed->handle = handle;
            freed->next = held->freed;
            describe(freed);
            FETCH_ADD(freed_count, 1);
            STORE(held->freed, freed);
        }
        unlock(&held->lock);
    }
}

static word handle_to_free(word address) {
    return address && threads_may_overlap() && thread_self() ? handle_at(address, 0) : 0;
}

void rule_free_comm(UNUSED struct caller as, word comm) {
    word handle = handle_to_free(comm);
    if (handle && handle != abi.comm_null && handle != abi.comm_world) {
        tell_holders(handle, holds_comm, describe_comm);
    }
}

int wrap_type_free(word type, route_register carrier) {
    const struct route *route = route_in(carrier);
    word handle = ACQUIRE(recording) == route->library ? handle_to_free(type) : 0;
    if (handle && handle != abi.type_null) {
        tell_holders(handle, holds_type, describe_type);
    }
    return ((int (*)(word))route->function)(type);
}
