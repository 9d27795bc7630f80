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

void request_remember(struct caller as, word request, struct traffic traffic) {
    word handle = handle_at(as, HANDLE_REQUEST, request, 0);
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

// This runs before MPI has checked the argument.
void rule_forget_request(struct caller as, word request) {
    if (request) {
        forget(handle_at(as, HANDLE_REQUEST, request, 0));
    }
}

static struct traffic traffic_at(struct caller as, word requests, int index) {
    const struct entry *entry = find(handle_at(as, HANDLE_REQUEST, requests, index));
    return entry ? entry->traffic : no_traffic();
}

struct traffic rule_start(struct caller as, word request) {
    return traffic_at(as, request, 0);
}

// Each request has its own size and peer, so each is counted as a piece beside the one call.
struct traffic rule_start_all(struct caller as, word count, word requests) {
    for (int i = 0; i < as_int(as, count); i++) {
        struct traffic traffic = traffic_at(as, requests, i);
        if (traffic.size_class || traffic.comm) {
            traffic_add(as.id | 1U << TAG_PIECE, this_thread.slot->site, traffic, 0);
        }
    }
    return no_traffic();
}
