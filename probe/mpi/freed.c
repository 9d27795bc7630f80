#include "freed.h"

uint32_t freed_count;

struct freed *freed_among(const struct held *held, word handle) {
    struct freed *freed = held->freed;
    while (freed && freed->handle != handle) {
        freed = freed->next;
    }
    return freed;
}

// What was left can only be meant for a call that is reading its handles.
struct freed *freed_find(word handle) {
    const struct held *held = &thread_self()->held;
    return held->is_reading ? freed_among(held, handle) : NULL;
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
