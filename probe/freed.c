#include "freed.h"

#include <stdlib.h>

#include "neighbors.h"

uint32_t freed_count;

static struct freed *find(const struct held *held, word handle) {
    struct freed *freed = held->freed;
    while (freed && freed->handle != handle) {
        freed = freed->next;
    }
    return freed;
}

// What was left can only be meant for a call that is reading its handles.
struct freed *freed_find(word handle) {
    const struct held *held = &thread_self()->held;
    return held->is_reading ? find(held, handle) : NULL;
}

uint64_t freed_or_living_type_size(word type) {
    const struct freed *freed = freed_find(type);
    return freed ? freed->type_size : living_type_size(type);
}

void freed_forget(struct held *held) {
    for (struct freed *freed; (freed = held->freed);) {
        STORE(held->freed, freed->next);
        if (freed->comm.group) {
            pmpi.group_free(&freed->comm.group);
        }
        free(freed->comm.neighbors);
        free(freed);
        FETCH_ADD(freed_count, -1);
    }
}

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
        struct freed *freed = holds(held, handle) && !find(held, handle) ? calloc(1, sizeof *freed) : NULL;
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

void rule_free_type(word type) {
    word handle = handle_to_free(type);
    if (handle && handle != abi.type_null) {
        tell_holders(handle, holds_type, describe_type);
    }
}
