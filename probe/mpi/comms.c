#include "comms.h"

#include "output/segment.h"

#define NO_HANDLE UINTPTR_MAX

uint64_t comms_epoch = 1;
word comms_world_handle = NO_HANDLE;

static struct comm world;
static struct comm unknown = {.index = UINT16_MAX};
static word world_group;
static int keyval;
static uint32_t serials;
static bool records_lock;

// World ranks of recent destinations, a word each: serial, the rank's high bits, and the answer.
// A table for each communicator would grow with the rank count.
enum { CACHE_BITS = 15, ANSWER_BITS = 26, HIGH_RANK_BITS = ANSWER_BITS - CACHE_BITS };
static uint64_t world_ranks[1 << CACHE_BITS];

// The result of MPI_Comm_idup takes no attribute until its request completes, so its origin waits here.
static struct {
    word handle;
    uint64_t origin;
} promised[32];
static unsigned promises;

// How often each set of members has been assembled without a common parent.
static struct { uint64_t members, count; } assemblies[128];

// 0 is a free place.
static uint64_t listed[64];
static bool listed_lock;

void comms_each_listed(void (*visit)(word handle, void *state), void *state) {
    lock(&listed_lock);
    for (size_t i = 0; i < LENGTH(listed); i++) {
        if (LOAD(listed[i])) {
            visit(LOAD(listed[i]), state);
        }
    }
    unlock(&listed_lock);
}

// Open MPI reads an intercommunicator's queues by the size of the wrong group.
static void list(word handle, bool is_inter) {
    for (size_t i = 0; !is_inter && i < LENGTH(listed); i++) {
        if (claim(&listed[i], handle)) {
            return;
        }
    }
    segment_note_limit(LIMIT_QUEUES);
}

static void unlist(word handle) {
    for (size_t i = 0; i < LENGTH(listed); i++) {
        if (LOAD(listed[i]) == handle) {
            lock(&listed_lock);
            STORE(listed[i], 0);
            unlock(&listed_lock);
        }
    }
}

static int copy_nothing(word comm, int key, void *state, void *value, void *copy, int *copied) {
    (void)comm, (void)key, (void)state, (void)value, (void)copy;
    *copied = 0;
    return 0;
}

static int delete_record(word comm, int key, void *record, void *state) {
    (void)key, (void)state;
    unlist(comm & abi.handle_mask);
    FETCH_ADD(comms_epoch, 1);
    free(((struct comm *)record)->neighbors);
    free(record);
    return 0;
}

void comms_use_world_group(word group, bool has_world) {
    if (world_group) {
        pmpi.group_free(&world_group);
    } else {
        pmpi.comm_create_keyval((void *)copy_nothing, (void *)delete_record, &keyval, NULL);
    }
    world_group = group;
    pmpi.group_rank(group, &world.rank);
    pmpi.group_size(group, &world.size);
    world.targets = world.size;
    world.id = WORLD_ID;
    STORE(comms_world_handle, has_world ? abi.comm_world : NO_HANDLE);
}

void comms_release(void) {
    pmpi.group_free(&world_group);
    pmpi.comm_free_keyval(&keyval);
    world_group = 0;
    FETCH_ADD(comms_epoch, 1);
}

static int32_t translate(word group, int rank) {
    int translated = -1;
    pmpi.group_translate_ranks(group, 1, &rank, world_group, &translated);
    return translated < 0 ? PEER_OUTSIDE : translated;
}

// Size, first and last member tell apart the communicators that one call makes from a parent. Those
// without a parent need more. Every member would cost the square of the size in Open MPI.
enum sample { ENDS = 2, MANY_MEMBERS = 256 };

static uint64_t hash_members(struct comm *comm, word handle, int (*get_group)(word, word *), int size,
                             enum sample sample) {
    word group = 0;
    get_group(handle, &group);
    uint64_t hash = mix(0, (uint64_t)size);
    int64_t count = size < (int)sample ? size : (int)sample;
    for (int64_t i = 0; i < count; i++) {
        int32_t member = translate(group, i ? (int)(i * (size - 1) / (count - 1)) : 0);
        comm->reaches_outside |= member == PEER_OUTSIDE;
        hash = mix(hash, (uint64_t)member);
    }
    pmpi.group_free(&group);
    return hash;
}

// Returns a new record whose id covers only its members.
static struct comm *attach(word handle, enum sample sample) {
    struct comm *comm = calloc(1, sizeof *comm);
    if (!comm) {
        return &unknown;
    }
    int is_inter = 0;
    pmpi.comm_test_inter(handle, &is_inter);
    pmpi.comm_rank(handle, &comm->rank);
    pmpi.comm_size(handle, &comm->size);
    comm->serial = FETCH_ADD(serials, 1) + 1;
    comm->is_inter = is_inter;
    comm->targets = comm->size;
    comm->id = hash_members(comm, handle, pmpi.comm_group, comm->size, sample);
    if (is_inter) {
        pmpi.comm_remote_size(handle, &comm->targets);
        // The sum is the same from both sides.
        comm->id += hash_members(comm, handle, pmpi.comm_remote_group, comm->targets, sample);
    }
    pmpi.comm_set_attr(handle, keyval, comm);
    if (is_inter || comm->size > 1) {
        list(handle, is_inter);
    }
    return comm;
}

static struct comm *attached(word handle) {
    struct comm *comm = NULL;
    int found = 0;
    pmpi.comm_get_attr(handle, keyval, &comm, &found);
    return found ? comm : NULL;
}

static uint64_t take_promise(word handle) {
    for (size_t i = 0; i < LENGTH(promised); i++) {
        if (promised[i].handle == handle) {
            promised[i].handle = NO_HANDLE;
            return promised[i].origin;
        }
    }
    return 0;
}

// For a communicator whose creation gave it no record, such as MPI_COMM_SELF.
static struct comm *adopt(word handle) {
    lock(&records_lock);
    struct comm *comm = attached(handle);
    if (!comm) {
        comm = attach(handle, ENDS);
        comm->id = mix(comm->id, take_promise(handle));
    }
    unlock(&records_lock);
    return comm;
}

struct comm *comm_find(word handle) {
    if (handle == LOAD(comms_world_handle)) {
        return &world;
    }
    struct freed *freed = UNLIKELY(LOAD(freed_count)) ? freed_find(handle) : NULL;
    if (freed) {
        return &freed->comm;
    }
    struct thread *thread = thread_self();
    uint64_t epoch = LOAD(comms_epoch);
    __auto_type cached = &thread->comms[mix(0, handle) % LENGTH(thread->comms)];
    if (UNLIKELY(cached->handle != handle || cached->epoch != epoch)) {
        struct comm *comm = attached(handle);
        cached->comm = comm ? comm : adopt(handle);
        cached->handle = handle;
        cached->epoch = epoch;
    }
    return cached->comm;
}

INLINE uint64_t *cached_rank(uint32_t serial, int rank) {
    return &world_ranks[(serial * 4099 + (uint32_t)rank) % LENGTH(world_ranks)];
}

INLINE uint64_t key_of_rank(uint32_t serial, int rank) {
    return ((uint64_t)serial << HIGH_RANK_BITS | (uint64_t)rank >> CACHE_BITS) << ANSWER_BITS;
}

struct peers peers_hold(word handle) {
    struct peers peers = {0, 0};
    if (handle != LOAD(comms_world_handle)) {
        const struct comm *comm = comm_find(handle);
        peers.serial = comm->serial;
        (comm->is_inter ? pmpi.comm_remote_group : pmpi.comm_group)(handle, &peers.group);
    }
    return peers;
}

void peers_release(struct peers *peers) {
    pmpi.group_free(&peers->group);
    peers->group = 0;
}

// The record of an unknown communicator has serial 0.
int32_t peers_world_rank(struct peers peers, int rank) {
    if (!peers.group || rank < 0) {
        return rank;
    }
    uint64_t key = key_of_rank(peers.serial, rank);
    uint64_t answer = peers.serial ? LOAD(*cached_rank(peers.serial, rank)) ^ key : 0;
    if (answer >> ANSWER_BITS) {
        answer = (uint64_t)(translate(peers.group, rank) - PEER_OUTSIDE);
        STORE(*cached_rank(peers.serial, rank), key | answer);
    }
    return (int32_t)answer + PEER_OUTSIDE;
}

int32_t comm_translate(word handle, int rank) {
    const struct comm *comm = comm_find(handle);
    uint32_t serial = comm->serial;
    uint64_t answer = LOAD(*cached_rank(serial, rank)) ^ key_of_rank(serial, rank);
    if (LIKELY(answer >> ANSWER_BITS == 0 && serial)) {
        return (int32_t)answer + PEER_OUTSIDE;
    }
    if (comm->group) {
        return translate(comm->group, rank);
    }
    struct peers peers = peers_hold(handle);
    int32_t translated = peers_world_rank(peers, rank);
    peers_release(&peers);
    return translated;
}

uint16_t comm_index(struct comm *comm) {
    uint16_t index = LOAD(comm->index);
    if (UNLIKELY(index == 0)) {
        index = UINT16_MAX;
        uint32_t used = LOAD(segment->header.comms_used);
        used = used < MAX_COMMS ? FETCH_ADD(segment->header.comms_used, 1) : used;
        if (used < MAX_COMMS) {
            int members = comm->size + (comm->is_inter ? comm->targets : 0);
            segment->comms[used] = (struct segment_comm){.id = comm->id, .size = (uint64_t)members};
            index = (uint16_t)(used + 1);
        } else {
            segment_note_limit(LIMIT_COMMS);
        }
        STORE(comm->index, index);
    }
    return index == UINT16_MAX ? 0 : index;
}

// Every member of the parent makes the same creations in the same order, so all compute this alike.
static uint64_t next_origin(word parent) {
    struct comm *comm = comm_find(as_handle(parent));
    return mix(comm->id, FETCH_ADD(comm->creations, 1) + 1);
}

struct traffic rule_derive(UNUSED struct caller as, word parent, word created) {
    uint64_t origin = next_origin(parent);
    word handle = handle_at(created, 0);
    if (handle != abi.comm_null) {
        struct comm *comm = attach(handle, ENDS);
        comm->id = mix(comm->id, origin);
        comm->reaches_outside |= comm_find(as_handle(parent))->reaches_outside;
    }
    return no_traffic();
}

struct traffic rule_derive_later(UNUSED struct caller as, word parent, word created) {
    uint64_t origin = next_origin(parent);
    word handle = handle_at(created, 0);
    lock(&records_lock);
    take_promise(handle); // of an earlier communicator with this handle that was never used
    __auto_type promise = &promised[promises++ % LENGTH(promised)];
    promise->handle = handle;
    promise->origin = origin;
    unlock(&records_lock);
    return no_traffic();
}

// Once the table is full, further communicators with equal members share one id.
static uint64_t count_assembly(uint64_t members) {
    for (size_t i = 0; i < LENGTH(assemblies); i++) {
        if (assemblies[i].count == 0 || assemblies[i].members == members) {
            assemblies[i].members = members;
            return ++assemblies[i].count;
        }
    }
    return 0;
}

struct traffic rule_assemble(UNUSED struct caller as, word created) {
    word handle = handle_at(created, 0);
    if (handle != abi.comm_null) {
        struct comm *comm = attach(handle, MANY_MEMBERS);
        lock(&records_lock);
        comm->id = mix(comm->id, count_assembly(comm->id));
        unlock(&records_lock);
    }
    return no_traffic();
}

// No lock is needed: a program makes a communicator's collectives one at a time.
const struct neighbors *neighbors_of(word comm) {
    word handle = as_handle(comm);
    struct comm *on = comm_find(handle);
    if (!on->neighbors && on->size > 0 && !on->group) {
        on->neighbors = neighbors_ask(handle, on->rank);
    }
    return on->neighbors;
}
