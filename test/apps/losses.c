// One way to lose time for each finding, and with "well" its healthy twin. Where only the length of some work
// matters, a rank sleeps through it, so that the program also behaves on a machine with few cores.
// usage: losses NAME ill|well
#include <string.h>

#include "effort.h"
#include "expect.h"

enum { ROUNDS = 20 };

static struct ring ring;
static int ill;
static char block[1 << 20];

static void send_to(int rank, int bytes) { MPI_Send(block, bytes, MPI_CHAR, rank, 0, MPI_COMM_WORLD); }
static void receive_from(int rank, int bytes) {
    MPI_Recv(block, bytes, MPI_CHAR, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}
static void agree(void) { MPI_Allreduce(MPI_IN_PLACE, block, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD); }

static void imbalance(void) {
    for (int round = 0; round < ROUNDS; round++) {
        compute(ill && ring.rank == 0 ? 0.01 : 0.04);
        agree();
    }
}

static void sleeper(void) {
    for (int round = 0; round < ROUNDS; round++) {
        rest(ill && ring.rank == 1 ? 0.04 : 0.01);
        agree();
    }
}

static void early_finish(void) { compute(ill && ring.rank == 0 ? 0.1 : 0.6); }

static void writer(void) {
    FILE *file = tmpfile();
    for (int round = 0; round < ROUNDS; round++) {
        rest(0.01);
        for (double end = seconds_on(CLOCK_MONOTONIC) + 0.03;
             ill && ring.rank == 1 && seconds_on(CLOCK_MONOTONIC) < end;) {
            CHECK(pwrite(fileno(file), block, sizeof block, 0) == sizeof block);
        }
        agree();
    }
    fclose(file);
}

// Two ranks work in turn, or at the same time.
static void turns(void) {
    for (int round = 0; round < ROUNDS; round++) {
        if (ill && ring.rank == 1) {
            receive_from(0, 8);
        }
        rest(0.02);
        send_to(ring.next, 8);
        if (!ill || ring.rank == 0) {
            receive_from(ring.next, 8);
        }
    }
}

static void moving_load(void) {
    for (int round = 0; round < ROUNDS; round++) {
        rest(!ill ? 0.02 : round % ring.size == ring.rank ? 0.035 : 0.005);
        agree();
    }
}

static void chatter(void) {
    int messages = ill ? 400000 : 4;
    for (int i = 0; i < messages; i++) {
        MPI_Sendrecv_replace(block, 3200000 / messages, MPI_CHAR, ring.next, 0, ring.previous, 0, MPI_COMM_WORLD,
                             MPI_STATUS_IGNORE);
    }
    rest(0.1);
}

static void polling(void) {
    int arrived = 0;
    for (double end = seconds_on(CLOCK_MONOTONIC) + 0.5; seconds_on(CLOCK_MONOTONIC) < end;) {
        for (int poll = 0; poll < 100; poll++) {
            MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &arrived, MPI_STATUS_IGNORE);
        }
        if (!ill) {
            rest(0.002);
        }
    }
}

// The master takes long over each result, or the workers over each task.
static void master(void) {
    for (int round = 0; round < ROUNDS; round++) {
        for (int worker = 1; ring.rank == 0 && worker < ring.size; worker++) {
            receive_from(worker, 8);
            rest(ill ? 0.01 : 0);
            send_to(worker, 8);
        }
        if (ring.rank > 0) {
            rest(ill ? 0.002 : 0.03);
            send_to(0, 8);
            receive_from(0, 8);
        }
    }
}

static void serial_part(void) {
    for (int round = 0; round < ROUNDS; round++) {
        rest(ill && ring.rank == 0 ? 0.04 : 0.01);
        MPI_Bcast(block, 8, MPI_CHAR, 0, MPI_COMM_WORLD);
    }
}

// The receiver asks for the messages last first, or in the order that they were sent.
static void queue(void) {
    enum { MESSAGES = 15000 };
    for (int i = 0; i < MESSAGES; i++) {
        if (ring.rank == 0) {
            (ill ? MPI_Send : MPI_Ssend)(block, 1, MPI_CHAR, 1, i, MPI_COMM_WORLD);
        } else {
            MPI_Recv(block, 1, MPI_CHAR, 0, ill ? MESSAGES - 1 - i : i, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    }
    agree();
    rest(0.2);
}

static void small_writes(void) {
    MPI_File file;
    int writes = ill ? 1 << 17 : 1;
    int size = (int)sizeof block / writes;
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    for (int i = 0; i < writes; i++) {
        MPI_File_write_at(file, ((MPI_Offset)i * ring.size + ring.rank) * size, block, size, MPI_CHAR,
                          MPI_STATUS_IGNORE);
    }
    MPI_File_close(&file);
    rest(ill ? 0.1 : 1);
}

// The launcher decides whether the ranks share a core, and the job whether others are idle.
static void even_work(void) {
    for (int round = 0; round < ROUNDS; round++) {
        compute(0.03);
        agree();
    }
}

// An alarm stands in for the time limit.
static void deadlock(void) {
    alarm(2);
    while (!ill) {
        even_work();
    }
    receive_from(ring.next, 8);
}

// One rank never leaves its own work.
static void runaway(void) {
    alarm(2);
    while (ill && ring.rank == 1) {
        compute(1);
    }
    agree();
}

static void bulk(void) {
    enum { LARGE = 8 << 20 };
    char *out = calloc(2, LARGE);
    char *in = calloc(2, LARGE);
    for (int round = 0; round < 10 * ROUNDS; round++) {
        MPI_Alltoall(out, ill ? LARGE : 8, MPI_CHAR, in, ill ? LARGE : 8, MPI_CHAR, MPI_COMM_WORLD);
        compute(ill ? 0 : 0.002);
    }
    free(out);
    free(in);
}

// The many quick calls must not get the blame for the few slow ones.
static void moving_load_and_chatter(void) {
    moving_load();
    for (int i = 0; i < 30000; i++) {
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

// Nor must some output, which rank 0 nearly always has.
static void imbalance_and_output(void) {
    FILE *file = tmpfile();
    for (int i = 0; ring.rank == 1 && i < 10; i++) {
        CHECK(pwrite(fileno(file), block, sizeof block, 0) == sizeof block);
    }
    fclose(file);
    imbalance();
}

static void slow_start(void) { rest(0.3); }

int main(int argc, char **argv) {
    const struct {
        const char *name;
        void (*run)(void);
    } programs[] = {
        {"imbalance", imbalance},
        {"sleeper", sleeper},
        {"early-finish", early_finish},
        {"writer", writer},
        {"turns", turns},
        {"moving-load", moving_load},
        {"chatter", chatter},
        {"polling", polling},
        {"master", master},
        {"serial-part", serial_part},
        {"queue", queue},
        {"small-writes", small_writes},
        {"even-work", even_work},
        {"deadlock", deadlock},
        {"slow-start", slow_start},
        {"runaway", runaway},
        {"bulk", bulk},
        {"moving-load-and-chatter", moving_load_and_chatter},
        {"imbalance-and-output", imbalance_and_output},
    };
    CHECK(argc == 3);
    ill = strcmp(argv[2], "ill") == 0;
    const char *rank = getenv("OMPI_COMM_WORLD_RANK");
    if (ill && strcmp(argv[1], "slow-start") == 0 && rank && rank[0] == '1') {
        rest(2);
    }
    MPI_Init(NULL, NULL);
    ring = ring_of(MPI_COMM_WORLD);
    for (size_t i = 0; i < sizeof programs / sizeof *programs; i++) {
        if (strcmp(argv[1], programs[i].name) == 0) {
            programs[i].run();
            return MPI_Finalize();
        }
    }
    return 2;
}
