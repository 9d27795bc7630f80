#include "requests.h"

#include "record.h"

// A request lies within WINDOW places of its home, and look-ups scan them all, so freeing needs no tombstone.
enum { CAPACITY = 32768, WINDOW = 32 };

// MPI lets one thread at a time use a request, so only taking and freeing an entry need be atomic.
static struct entry {
    uint64_t handle;
    struct traffic traffic;
} entries[CAPACITY + WINDOW];

static bool any_remembered;

static struct entry *home_of(word handle) { return &entries[mix(0, handle) % CAPACITY]; }

static struct entry *find(word handle) {
    struct entry *home = home_of(handle);
    for (struct entry *entry = home; entry < home + WINDOW; entry++) {
        if (ACQUIRE(entry->handle) == handle) {
            return entry;
        }
    }
    return NULL;
}

static void forget(word handle) {
    struct entry *entry = LOAD(any_remembered) ? find(handle) : NULL;
    if (entry) {
        PUBLISH(entry->handle, 0);
    }
}

static void remember(word handle, struct traffic traffic) {
    forget(handle); // its last owner may have been freed out of our sight
    if (!traffic.size_class && !traffic.comm) {
        return;
    }
    STORE(any_remembered, true);
    struct entry *home = home_of(handle);
    for (struct entry *entry = home; entry < home + WINDOW; entry++) {
        if (claim(&entry->handle, handle)) {
            entry->traffic = traffic;
            return;
        }
    }
    segment_note_limit(LIMIT_REQUESTS);
}

void request_remember(word request, struct traffic traffic) { remember(handle_at(request, 0), traffic); }

// This runs before MPI has checked the argument.
void rule_forget_request(UNUSED struct caller as, word request) {
    if (request) {
        forget(handle_at(request, 0));
    }
}

// So does this.
void rule_start_all_before(UNUSED struct caller as, word count, word requests) {
    __auto_type started = &thread_self()->started;
    if (UNLIKELY(as_int(count) > started->room)) {
        free(started->handles);
        started->handles = malloc((size_t)as_int(count) * sizeof *started->handles);
        started->room = started->handles ? as_int(count) : 0;
    }
    started->count = requests && started->handles ? as_int(count) : 0;
    for (int i = 0; i < started->count; i++) {
        started->handles[i] = handle_at(requests, i);
    }
}

void rule_start_before(struct caller as, word request) { rule_start_all_before(as, 1, request); }

word request_before_start(word requests, int index) {
    const struct thread *thread = thread_self();
    return index < thread->started.count ? thread->started.handles[index] : handle_at(requests, index);
}

static struct traffic traffic_at(word requests, int index) {
    word before = request_before_start(requests, index);
    const struct entry *entry = find(before);
    struct traffic traffic = entry ? entry->traffic : no_traffic();
    if (UNLIKELY(handle_at(requests, index) != before)) {
        forget(before);
        remember(handle_at(requests, index), traffic);
    }
    return traffic;
}

struct traffic rule_start(UNUSED struct caller as, word request) {
    return traffic_at(request, 0);
}

// Each request has its own size and peer, so each is counted as a piece beside the one call.
struct traffic rule_start_all(struct caller as, word count, word requests) {
    struct thread *thread = thread_self();
    for (int i = 0; i < as_int(count); i++) {
        struct traffic traffic = traffic_at(requests, i);
        if (traffic.size_class || traffic.comm) {
            traffic_add(thread, as.id | 1U << TAG_PIECE, thread->slot->site, traffic, 0);
        }
    }
    return no_traffic();
}
