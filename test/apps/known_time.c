// Programs whose use of time is known by construction. The first argument names the scene. A comment that starts with
// "@" marks a line that a test expects to be named.
#include <fcntl.h>
#include <math.h>
#include <omp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "effort.h"

#define APART __attribute__((noinline))

static volatile double sink = 2;

static double cpu_time(void) { return seconds_on(CLOCK_THREAD_CPUTIME_ID); }
static double wall_time(void) { return seconds_on(CLOCK_MONOTONIC); }

static void need(int holds) {
    if (!holds) {
        perror("known_time");
        _exit(1);
    }
}

APART static void heavy(double seconds) { SPIN(seconds); } // @heavy
APART static void light(double seconds) { SPIN(seconds); } // @light

__attribute__((always_inline)) static inline void inlined(double seconds) { SPIN(seconds); } // @inlined

// 60%, 30% and 10%.
static void hot(void) {
    for (int step = 0; step < 5; step++) {
        heavy(0.6);
        inlined(0.3);
        light(0.1);
    }
}

// Three quarters asleep.
static void sleepy(void) {
    for (int step = 0; step < 100; step++) {
        usleep(30000); // @sleep
        heavy(0.01);
    }
}

// 40% in synced writes of 64 bytes, 40% asleep and 20% computing. It prints how much it has written.
static void synced(void) {
    char record[64] = {0};
    long written = 0;
    int file = open("journal", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    for (int step = 0; step < 2; step++) {
        for (double end = wall_time() + 0.8; wall_time() < end; written += sizeof record) {
            need(write(file, record, sizeof record) > 0 && fsync(file) == 0); // @sync
        }
        rest(0.8);
        heavy(0.4);
    }
    printf("%ld\n", written);
    rest(0.1);
}

// It writes 64 MiB in order and reads them 256 times by offset, while as many bytes go through a socket.
static void transfers(void) {
    enum { BLOCK = 64 << 10, BLOCKS = 1024 };
    static char block[BLOCK];
    int ends[2];
    int file = open("data", O_RDWR | O_CREAT | O_TRUNC, 0600);
    int idle = open("log", O_WRONLY | O_CREAT | O_APPEND, 0600);
    need(file >= 0 && idle >= 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    heavy(0.2);
    for (int i = 0; i < BLOCKS; i++) {
        need(write(file, block, BLOCK) == BLOCK);
        heavy(0.0005);
    }
    for (int i = 0; i < BLOCKS; i++) {
        need(write(ends[0], block, BLOCK) == BLOCK && recv(ends[1], block, BLOCK, MSG_WAITALL) == BLOCK);
        heavy(0.0005);
    }
    for (int i = 0; i < 256 * BLOCKS; i++) {
        need(pread(file, block, BLOCK, (off_t)(i % BLOCKS) * BLOCK) == BLOCK);
    }
    heavy(0.2);
}

APART static void two_threads(double first, double second) {
#pragma omp parallel num_threads(2) // @region
    heavy(omp_get_thread_num() == 0 ? first : second);
    sink++;
}

// Of two cores' 8 s, 2 s are waiting in the region and 1 s is waiting for serial code.
static void openmp(void) {
    for (int step = 0; step < 20; step++) {
        step % 2 ? two_threads(0.15, 0.05) : two_threads(0.05, 0.15);
        light(0.05);
    }
}

// Four threads for whatever cores there are.
static void crowded(void) {
#pragma omp parallel num_threads(4)
    heavy(0.75);
}

static pthread_barrier_t meeting;

static void *meet(void *seconds) {
    for (int step = 0; step < 40; step++) {
        heavy(*(double *)seconds);
        pthread_barrier_wait(&meeting); // @meet
    }
    return NULL;
}

// Two threads, of which one waits for half of its time, and a third that only joins them.
static void pool(void) {
    pthread_t threads[2];
    double seconds[2] = {0.1, 0.05};
    pthread_barrier_init(&meeting, NULL, 2);
    for (int i = 0; i < 2; i++) {
        pthread_create(&threads[i], NULL, meet, &seconds[i]);
    }
    for (int i = 0; i < 2; i++) {
        pthread_join(threads[i], NULL);
    }
}

static void library(void) {
    for (double end = cpu_time() + 2; cpu_time() < end;) {
        for (int i = 0; i < 10000; i++) {
            sink = tgamma(1.5 + 1 / (sink + 1)); // @library
        }
    }
}

static char *filled(size_t bytes) {
    volatile char *block = malloc(bytes);
    for (size_t at = 0; at < bytes; at += 4096) {
        block[at] = 1;
    }
    return (char *)block;
}

// Two processes hold 200 MiB each, and the first has had 300 MiB for an instant.
static void memory(void) {
    enum { MIB = 1 << 20 };
    free(filled((size_t)300 * MIB));
    pid_t child = fork();
    char *held = filled((size_t)200 * MIB);
    rest(1);
    free(held);
    waitpid(child, NULL, 0);
}

// A thousand children, of which each lives for 2 ms.
static void brief(void) {
    for (int i = 0; i < 1000; i++) {
        pid_t child = fork();
        if (child == 0) {
            heavy(0.002);
            _exit(0);
        }
        waitpid(child, NULL, 0);
    }
}

// Two processes meet over a socket, and one has eight times the other's work.
static void uneven(void) {
    int ends[2];
    char token = 0;
    need(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    pid_t child = fork();
    for (int step = 0; step < 25; step++) {
        light(0.02);
        heavy(child ? 0 : 0.14);
        need(write(ends[!child], &token, 1) == 1 && read(ends[!child], &token, 1) == 1); // @exchange
    }
    waitpid(child, NULL, 0);
}

// It fails if a call is ever interrupted, or it is sent a signal.
static void undisturbed(void) {
    sigset_t all, pending;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    for (double end = wall_time() + 1.5; wall_time() < end;) {
        need(poll(NULL, 0, 1) == 0 && nanosleep(&(struct timespec){0, 100000}, NULL) == 0);
        heavy(0.002);
    }
    need(sigpending(&pending) == 0 && sigisemptyset(&pending));
}

static void killed(void) {
    heavy(1.5);
    raise(SIGKILL);
}

static void deleted(void) {
    char path[4096] = {0};
    need(readlink("/proc/self/exe", path, sizeof path - 1) > 0 && unlink(path) == 0);
    heavy(1);
}

static void second(void) { heavy(1); }

int main(int count, char **words) {
    const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {
        {"hot", hot},
        {"sleepy", sleepy},
        {"synced", synced},
        {"transfers", transfers},
        {"openmp", openmp},
        {"crowded", crowded},
        {"pool", pool},
        {"library", library},
        {"memory", memory},
        {"brief", brief},
        {"uneven", uneven},
        {"killed", killed},
        {"undisturbed", undisturbed},
        {"deleted", deleted},
        {"second", second},
    };
    for (size_t i = 0; count > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(words[1], scenes[i].name) == 0) {
            scenes[i].run();
            return 0;
        }
    }
    return 2;
}
