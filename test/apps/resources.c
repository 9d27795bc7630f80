// Known use of the processor, memory and files. Built with -fopenmp.
// usage: resources threads|early-threads|spin|killed|usage|close-all|phases|out-of-memory|cancel|worker|load LIBRARY
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

#include "effort.h"
#include "expect.h"

enum { PAGES = 5000 };

static void touch_pages(void) {
    size_t size = (size_t)PAGES * (size_t)getpagesize();
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    madvise(memory, size, MADV_NOHUGEPAGE);
    memset(memory, 1, size);
}

static void in_three_threads(double seconds) {
#pragma omp parallel num_threads(3)
    compute(seconds);
}

// Rank 1 spins in MPI while rank 0 sleeps, and its first call of each round is a quick one.
static void spin(int rank) {
    for (int round = 0; round < 20; round++) {
        compute(0.01);
        MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
        rest(rank == 0 ? 0.03 : 0);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

static void use_files(void) {
    static char block[1000000];
    FILE *file = tmpfile();
    for (int i = 0; i < 8; i++) {
        CHECK(pwrite(fileno(file), block, sizeof block, 0) == sizeof block);
    }
    CHECK(pread(fileno(file), block, sizeof block, 0) == sizeof block);
    fclose(file);
}

// Puts a file of its own under the number of each counter, and checks that no one reads or closes it.
static void take_over_descriptors(void) {
    int file = open("/proc/self/exe", O_RDONLY);
    int taken = -1;
    for (int fd = 3; fd < 256; fd++) {
        char path[64];
        char target[64] = "";
        snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
        if (readlink(path, target, sizeof target - 1) > 0 && strstr(target, "perf_event")) {
            taken = dup2(file, fd);
        }
    }
    rest(0.05);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(taken > 0 && lseek(taken, 0, SEEK_CUR) == 0);
}

static void *poll_for_ever(void *unused) {
    for (int arrived = 0; !arrived; pthread_testcancel()) {
        compute(0.02); // so that the call is read around, with the cancellation pending
        MPI_Iprobe(MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &arrived, MPI_STATUS_IGNORE);
    }
    return unused;
}

static void *reduce_a_lot(void *unused) {
    static double values[2][1 << 18];
    for (int i = 0; i < 10000; i++) {
        MPI_Allreduce(values[0], values[1], 1 << 18, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    return unused;
}

static void in_a_thread(void *(*work)(void *), int cancel) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    if (cancel) {
        rest(0.05);
        pthread_cancel(thread);
    }
    pthread_join(thread, NULL);
}

static void run(const char *mode, const char *argument, int rank) {
    if (strstr(mode, "threads")) {
        in_three_threads(0.1);
    } else if (strcmp(mode, "spin") == 0) {
        spin(rank);
    } else if (strcmp(mode, "killed") == 0) {
        touch_pages();
        compute(0.2);
        MPI_Barrier(MPI_COMM_WORLD);
        raise(SIGKILL);
    } else if (strcmp(mode, "out-of-memory") == 0) {
        for (int i = 0; i < 10; i++) {
            touch_pages();
        }
        compute(1.5);
        raise(SIGKILL);
    } else if (strcmp(mode, "cancel") == 0) {
        in_a_thread(poll_for_ever, 1);
        compute(0.2);
    } else if (strcmp(mode, "worker") == 0) {
        in_a_thread(reduce_a_lot, 0);
    } else if (strcmp(mode, "usage") == 0) {
        touch_pages();
        use_files();
        compute(0.1);
        rest(0.2);
    } else if (strcmp(mode, "close-all") == 0) {
        take_over_descriptors();
    } else if (strcmp(mode, "phases") == 0) {
        rest(rank == 0 ? 2 : 1);
        MPI_Barrier(MPI_COMM_WORLD);
        rest(1);
    } else {
        CHECK(dlopen(argument, RTLD_NOW));
    }
}

int main(int argc, char **argv) {
    if (strcmp(argv[1], "early-threads") == 0) {
        in_three_threads(0);
    }
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &(int){0});
    run(argv[1], argv[argc - 1], ring_of(MPI_COMM_WORLD).rank);
    return MPI_Finalize();
}
