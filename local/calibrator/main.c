// Times messages and collectives for commprof calibrate, which makes a model of the figures.
// usage: LAUNCHER... mpi-calibrator LIBRARY...
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "load.h"
#include "patterns.h"
#include "world.h"

enum { ROUNDS = 7, LEAST_ROUNDS = 3, MOST_SIZES = 32, EVERYONE = -1, HOST_LENGTH = 72 };

// In seconds: a sample's length, what a stage may take on a slow link, and the slowest message worth timing.
static const double sample_length = 0.004, stage_length = 8, slowest_message = 0.02;

// Gives rank 0's value to its peer, or to everyone.
static double agree(double value, int team) {
    if (team == EVERYONE) {
        world.bcast(&value, 1, abi.type_double, 0, world.comm);
    } else if (world.rank == 0) {
        world.send(&value, 1, abi.type_double, team, 0, world.comm);
    } else {
        world.recv(&value, 1, abi.type_double, 0, 0, world.comm, (status){0});
    }
    return value;
}

// Repeats a pattern ever more often, until that takes long enough to time. Returns the seconds of one repeat.
static double sample(const struct pattern *pattern, struct trial trial, int team) {
    for (trial.repeats = 1;; trial.repeats *= 4) {
        double start = seconds_now();
        double seconds = pattern->run(trial);
        double length = agree(seconds_now() - start, team);
        if (length > sample_length / 8) {
            if (length < sample_length) {
                trial.repeats = 1 + (int)(trial.repeats * sample_length / length);
                seconds = pattern->run(trial);
            }
            return agree(seconds / trial.repeats, team);
        }
    }
}

static double record(const char *level, const struct pattern *pattern, struct trial trial, int team) {
    double seconds = sample(pattern, trial, team);
    WORLD_PRINT("time\t%s\t%s\t%d\t%.1f", level, pattern->name, trial.bytes, seconds * 1e9);
    return seconds;
}

// Rounds take turns through all trials, so that a passing disturbance spoils one sample of each.
static bool goes_on(int round, double start, int team) {
    return round < ROUNDS && agree(seconds_now() - start, team) < stage_length * (round < LEAST_ROUNDS ? 2 : 1);
}

// The largest of 1 KiB, 4 KiB and so on that is quick enough. A link's latency alone does not make a size slow.
static int largest_size(int peer) {
    struct trial trial = {.peer = peer};
    sample(&one_way, trial, peer); // connects
    double latency = sample(&one_way, trial, peer);
    trial.bytes = 1024;
    while (trial.bytes < LARGEST_MESSAGE &&
           (trial.bytes < 1 << 16 || sample(&one_way, trial, peer) < 4 * latency + slowest_message / 4)) {
        trial.bytes *= 4;
    }
    return trial.bytes;
}

// The largest size that is sent eagerly, or `largest` if all are.
static int eager_limit(int peer, int largest) {
    int eager = 0;
    int held = 1;
    while (eager < largest && is_eager(peer, held)) {
        eager = held;
        held *= 2;
    }
    while (eager < largest && held - eager > 1) {
        int middle = (eager + held) / 2;
        *(is_eager(peer, middle) ? &eager : &held) = middle;
    }
    return eager;
}

// Returns the largest size that was timed.
static int time_pair(const char *level, int peer) {
    int largest = largest_size(peer);
    int limit = eager_limit(peer, largest);
    WORLD_PRINT("eager\t%s\t%d", level, limit);
    int sizes[MOST_SIZES] = {0};
    int count = 1;
    for (int bytes = 64; bytes <= largest; bytes *= bytes < 1024 ? 4 : 2) {
        if (bytes < limit * 0.8 || bytes > limit * 1.25) {
            sizes[count++] = bytes;
        }
    }
    sizes[count++] = limit;
    if (limit < largest) {
        sizes[count++] = limit + 1;
    }
    double start = seconds_now();
    for (int round = 0; goes_on(round, start, peer); round++) {
        for (int i = 0; i < count; i++) {
            struct trial trial = {.peer = peer, .bytes = sizes[i]};
            trial.pause = 3 * record(level, &one_way, trial, peer);
            record(level, &exchange, trial, peer);
            record(level, &stream, trial, peer);
            if (sizes[i] <= limit) {
                record(level, &sending, trial, peer);
                record(level, &receiving, trial, peer);
            }
        }
    }
    return largest;
}

// Rank 0's pair is timed alone, and then all pairs at once. A rank's peer is negative if it has none.
static void time_level(const char *level, int peer, int peer_of_first, int pairs) {
    int largest = world.rank == 0 || world.rank == peer_of_first ? time_pair(level, peer) : 0;
    world_rest();
    WORLD_PRINT("pairs\t%s\t%d", level, pairs);
    struct trial trial = {.peer = peer, .bytes = (int)agree(largest, EVERYONE)};
    double start = seconds_now();
    for (int round = 0; pairs > 1 && goes_on(2 * round, start, EVERYONE); round++) {
        record(level, &crowd, trial, EVERYONE);
    }
}

// Lists the ranks on the host of a rank, and returns their number.
static int ranks_beside(int rank, const char *hosts, int *ranks) {
    int count = 0;
    for (int other = 0; other < world.size; other++) {
        if (strcmp(hosts + (size_t)other * HOST_LENGTH, hosts + (size_t)rank * HOST_LENGTH) == 0) {
            ranks[count++] = other;
        }
    }
    return count;
}

// Pairs the ranks of two lists, in order.
static void time_between(const char *level, const int *these, const int *those, int pairs) {
    int peer = -1;
    for (int i = 0; i < pairs; i++) {
        peer = these[i] == world.rank ? those[i] : those[i] == world.rank ? these[i] : peer;
    }
    if (pairs > 0) {
        time_level(level, peer, those[0], pairs);
    }
}

// Times rank 0's node, and the link from it to the next.
static bool time_levels(void) {
    char own[HOST_LENGTH] = "";
    gethostname(own, sizeof own - 1);
    char *hosts = calloc(world.size, HOST_LENGTH);
    int *here = calloc(world.size, 2 * sizeof *here);
    bool has_memory = hosts && here;
    if (has_memory) {
        world.allgather(own, HOST_LENGTH, abi.type_byte, hosts, HOST_LENGTH, abi.type_byte, world.comm);
        int elsewhere = 0;
        for (int rank = 0; rank < world.size; rank++) {
            const char *host = hosts + (size_t)rank * HOST_LENGTH;
            WORLD_PRINT("host\t%s", host);
            elsewhere = elsewhere || strcmp(host, hosts) == 0 ? elsewhere : rank;
        }
        int *there = here + world.size;
        int ranks_here = ranks_beside(0, hosts, here);
        int ranks_there = elsewhere ? ranks_beside(elsewhere, hosts, there) : 0;
        time_between("node", here, here + ranks_here / 2, ranks_here / 2);
        time_between("cluster", here, there, ranks_here < ranks_there ? ranks_here : ranks_there);
    }
    free(hosts);
    free(here);
    return has_memory;
}

static void time_collectives(void) {
    int sizes[] = {8, 16384};
    while (sizes[1] > LARGEST_MESSAGE / world.size) {
        sizes[1] /= 2;
    }
    double start = seconds_now();
    for (int round = 0; sizes[1] >= sizes[0] && goes_on(round, start, EVERYONE); round++) {
        for (int i = 0; i < 2 * COLLECTIVES; i++) {
            record("world", &collectives[i / 2], (struct trial){.bytes = sizes[i % 2]}, EVERYONE);
        }
    }
}

int main(int argc, char **argv) {
    void *library = load_mpi(argc - 1, argv + 1);
    if (!library || !world_start(dlsym(library, "PMPI_Init"))) {
        return 1;
    }
    WORLD_PRINT("library\t%s\t%s", world.library, abi_device);
    if (!time_levels()) {
        return 1;
    }
    if (world.size >= 4) { // among fewer, a tree and a chain take as many steps
        time_collectives();
    }
    WORLD_PRINT("end");
    return world.finalize() != 0;
}
