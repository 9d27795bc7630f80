// Spends its time under a known chain of calls, in frames of each awkward kind. It is both C and C++.
#include <alloca.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))
static volatile double sink;
static volatile int size = 24;

static inline __attribute__((always_inline)) void innermost(int i) {
    sink = sink * 0.5 + i; // the hot line
}

static inline __attribute__((always_inline)) void inlined(void) {
    for (int i = 0; i < 30; i++) innermost(i); // calls innermost
}

APART void leaf(const char *text) {
    struct timespec now;
    inlined(); // calls inlined
    for (int i = 0; i < 20; i++) sink = strlen(text + (size & i)); // through the linkage table
    clock_gettime(CLOCK_MONOTONIC, &now);                          // in the vDSO
    sink = now.tv_nsec;
}

APART void realigned(int length) {
    __attribute__((aligned(64))) char fixed[64] = "text";
    char *varying = (char *)alloca(length);
    memset(varying, 0, length);
    __asm__ volatile("" : : "r"(fixed), "r"(varying) : "memory");
    leaf(fixed); // calls leaf
    sink = 1;
}

APART void outer(void) {
    for (clock_t end = clock() + CLOCKS_PER_SEC / 8; clock() < end;)
        for (int i = 0; i < 1000; i++) realigned(size); // calls realigned
}

APART void handler(int signal) {
    outer();
    sink = signal;
}

APART void deep(int left) {
    volatile char room[1000] = "";
    if (left) deep(left - 1);
    else outer();
    sink = room[size];
}

APART void waits(void) {
    char byte;
    sink = write(1, "\n", 1);
    sink = read(0, &byte, 1);
}

int main(int count, char **words) {
    signal(SIGUSR1, handler);
    if (count == 1) outer(); // calls outer
    else if (!strcmp(words[1], "signal")) raise(SIGUSR1);
    else if (!strcmp(words[1], "deep")) deep(50);
    else waits();
    sink = 0;
    return 0;
}
