#include "patterns.h"

#include "world.h"

enum { DATA, SIGNAL };

static bool leads(struct trial trial) { return world.rank < trial.peer; }

static void put(struct trial trial) { world.send(world.out, trial.bytes, abi.type_byte, trial.peer, DATA, world.comm); }

// What came in goes out next, so that a message's bytes are freshly written, as a program's are.
static void swap_buffers(void) {
    char *filled = world.in;
    world.in = world.out;
    world.out = filled;
}

static void get(struct trial trial) {
    world.recv(world.in, trial.bytes, abi.type_byte, trial.peer, DATA, world.comm, (status){0});
    swap_buffers();
}

static void signal_peer(int peer) { world.send(world.out, 0, abi.type_byte, peer, SIGNAL, world.comm); }
static void await_peer(int peer) { world.recv(world.in, 0, abi.type_byte, peer, SIGNAL, world.comm, (status){0}); }

static void meet(int peer) {
    if (world.rank < peer) {
        signal_peer(peer);
        await_peer(peer);
    } else {
        await_peer(peer);
        signal_peer(peer);
    }
}

static double time_one_way(struct trial trial) {
    meet(trial.peer);
    double start = seconds_now();
    for (int i = 0; i < trial.repeats; i++) {
        if (leads(trial)) {
            put(trial);
            get(trial);
        } else {
            get(trial);
            put(trial);
        }
    }
    return (seconds_now() - start) / 2;
}

static double time_exchange(struct trial trial) {
    meet(trial.peer);
    double start = seconds_now();
    for (int i = 0; i < trial.repeats; i++) {
        word request = 0;
        world.irecv(world.in, trial.bytes, abi.type_byte, trial.peer, DATA, world.comm, &request);
        put(trial);
        world.wait(&request, (status){0});
        swap_buffers();
    }
    return seconds_now() - start;
}

static void run_stream(struct trial trial) {
    for (int i = 0; i < trial.repeats; i++) {
        (leads(trial) ? put : get)(trial);
    }
    (leads(trial) ? await_peer : signal_peer)(trial.peer);
}

static double time_stream(struct trial trial) {
    (leads(trial) ? put : get)(trial); // spends what a token bucket has saved up
    meet(trial.peer);
    double start = seconds_now();
    run_stream(trial);
    return seconds_now() - start;
}

static double clock_cost(void) {
    double start = seconds_now();
    return seconds_now() - start;
}

// The time in a send whose receiver is waiting.
static double time_sending(struct trial trial) {
    double spent = 0;
    for (int i = 0; i < trial.repeats; i++) {
        if (leads(trial)) {
            double start = seconds_now();
            put(trial);
            spent += seconds_now() - start - clock_cost();
            get(trial);
        } else {
            get(trial);
            put(trial);
        }
    }
    return spent;
}

// The time in a receive whose message was sent long before.
static double time_receiving(struct trial trial) {
    double spent = 0;
    for (int i = 0; i < trial.repeats; i++) {
        if (leads(trial)) {
            put(trial);
            for (double until = seconds_now() + trial.pause; seconds_now() < until;) {
            }
            double start = seconds_now();
            get(trial);
            spent += seconds_now() - start - clock_cost();
        } else {
            get(trial);
            put(trial);
        }
    }
    return spent;
}

// Many pairs stream at once.
static double time_crowd(struct trial trial) {
    world.barrier(world.comm);
    double start = seconds_now();
    if (trial.peer >= 0) {
        run_stream(trial);
    }
    world.barrier(world.comm);
    return seconds_now() - start;
}

const struct pattern one_way = {"one way", time_one_way}, exchange = {"exchange", time_exchange},
                     stream = {"stream", time_stream}, sending = {"send", time_sending},
                     receiving = {"receive", time_receiving}, crowd = {"crowd", time_crowd};

// A barrier follows each call, or a root would run ahead and overlap one with the next.
static double time_collective(struct trial trial, void (*call)(int bytes)) {
    world.barrier(world.comm);
    double start = seconds_now();
    for (int i = 0; i < trial.repeats; i++) {
        call(trial.bytes);
        world.barrier(world.comm);
    }
    return seconds_now() - start;
}

#define COLLECTIVE(name, ...)                                                                                          \
    static void call_##name(int bytes) {                                                                               \
        (void)bytes;                                                                                                   \
        world.name(__VA_ARGS__);                                                                                       \
    }                                                                                                                  \
    static double time_##name(struct trial trial) { return time_collective(trial, call_##name); }
#define BOTH_WAYS world.out, bytes, abi.type_byte, world.in, bytes, abi.type_byte
#define SUMMED world.out, world.in, bytes / 8, abi.type_double, abi.op_sum

COLLECTIVE(barrier, world.comm)
COLLECTIVE(bcast, world.out, bytes, abi.type_byte, 0, world.comm)
COLLECTIVE(reduce, SUMMED, 0, world.comm)
COLLECTIVE(allreduce, SUMMED, world.comm)
COLLECTIVE(gather, BOTH_WAYS, 0, world.comm)
COLLECTIVE(scatter, BOTH_WAYS, 0, world.comm)
COLLECTIVE(allgather, BOTH_WAYS, world.comm)
COLLECTIVE(alltoall, BOTH_WAYS, world.comm)

const struct pattern collectives[COLLECTIVES] = {
    {"barrier", time_barrier}, {"bcast", time_bcast},     {"reduce", time_reduce},       {"allreduce", time_allreduce},
    {"gather", time_gather},   {"scatter", time_scatter}, {"allgather", time_allgather}, {"alltoall", time_alltoall},
};

// Signals follow the message down the same path, and keep both libraries working on it.
bool is_eager(int peer, int bytes) {
    enum { MEETINGS = 8 };
    int done = 0;
    word request = 0;
    if (world.rank < peer) {
        world.isend(world.out, bytes, abi.type_byte, peer, DATA, world.comm, &request);
    }
    for (int i = 0; i < MEETINGS; i++) {
        meet(peer);
        if (world.rank < peer && !done) {
            world.test(&request, &done, (status){0});
        }
    }
    if (world.rank < peer) {
        world.send(&done, sizeof done, abi.type_byte, peer, SIGNAL, world.comm);
        if (!done) {
            world.wait(&request, (status){0});
        }
    } else {
        world.recv(&done, sizeof done, abi.type_byte, peer, SIGNAL, world.comm, (status){0});
        get((struct trial){.peer = peer, .bytes = bytes});
    }
    return done;
}
