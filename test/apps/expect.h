// Lets a test program state what its profile must say. The figures are written beside
// each call, and the tests add up the printed lines.
#pragma once

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// With -DLARGE, COUNTED calls use their large-count forms.
#ifdef LARGE
#define COUNTED_NAME(name) MPI_##name##_c
typedef MPI_Count count_t;
typedef MPI_Aint displacement_t;
#else
#define COUNTED_NAME(name) MPI_##name
typedef int count_t;
typedef int displacement_t;
#endif

#define CALL(name, bytes, ...) (expect_calls(#name, 1, bytes), MPI_##name(__VA_ARGS__))
#define COUNTED(name, bytes, ...) (expect_calls(#name, 1, bytes), COUNTED_NAME(name)(__VA_ARGS__))

// Polls until `done` holds, and expects as many calls as that took.
#define POLL(name, done, ...)                                                                                          \
    do {                                                                                                               \
        long polls = 0;                                                                                                \
        do {                                                                                                           \
            MPI_##name(__VA_ARGS__);                                                                                   \
            polls++;                                                                                                   \
        } while (!(done));                                                                                             \
        expect_calls(#name, polls, 0);                                                                                 \
    } while (0)

#define CHECK(condition)                                                                                               \
    do {                                                                                                               \
        if (!(condition)) {                                                                                            \
            fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition);                                    \
            exit(99);                                                                                                  \
        }                                                                                                              \
    } while (0)

// A launcher may cut ranks' output anywhere, so each process writes a file of its own.
static inline FILE *expectations(void) {
    static FILE *file;
    if (!file) {
        char name[] = "expected-XXXXXX";
        file = fdopen(mkstemp(name), "w");
        CHECK(file);
        setvbuf(file, NULL, _IOLBF, 0);
    }
    return file;
}

static inline void expect_calls(const char *name, long count, long bytes) {
    fprintf(expectations(), "call MPI_%s %ld %ld\n", name, count, bytes);
}

static inline void expect_messages(int from, int to, long count, long bytes) {
    fprintf(expectations(), "messages %d %d %ld %ld\n", from, to, count, bytes);
}

struct ring {
    int rank, size, next, previous;
};

static inline struct ring ring_of(MPI_Comm comm) {
    struct ring ring;
    MPI_Comm_rank(comm, &ring.rank);
    MPI_Comm_size(comm, &ring.size);
    ring.next = (ring.rank + 1) % ring.size;
    ring.previous = (ring.rank + ring.size - 1) % ring.size;
    return ring;
}

static inline struct ring start(void) {
    CALL(Init, 0, NULL, NULL);
    return ring_of(MPI_COMM_WORLD);
}

static inline int finish(void) { return CALL(Finalize, 0, ); }
