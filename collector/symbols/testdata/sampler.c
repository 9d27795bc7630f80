// A preloaded library that stands for perf_event. It writes samples of the program's registers and stack to the file "samples",
// each with its length first, and at the end the program's mappings to "maps".
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

enum { PAGE = 4096, COPIED = 32 << 10 };
static int samples, check[2], is_busy;
static timer_t timer;

static void sample(int signal, siginfo_t *info, void *context) {
    static uint64_t record[34 + COPIED / 8];
    if (__atomic_exchange_n(&is_busy, 1, __ATOMIC_ACQUIRE)) return;
    mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
    uint64_t *next = record + 1;
#ifdef __x86_64__
    const int order[] = {REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_RIP,
                         REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    for (int i = 0; i < 17; i++) *next++ = machine->gregs[order[i]];
    char *stack = (char *)machine->gregs[REG_RSP];
#else
    for (int i = 0; i < 31; i++) *next++ = machine->regs[i];
    *next++ = machine->sp;
    *next++ = machine->pc;
    char *stack = (char *)machine->sp;
#endif
    // A pipe refuses a page that is not there.
    char *end = (char *)next;
    for (size_t left = COPIED; left > 0;) {
        size_t part = PAGE - (uintptr_t)stack % PAGE;
        if (part > left) part = left;
        if (write(check[1], stack, part) != part || read(check[0], end, part) != part) break;
        stack += part, end += part, left -= part;
    }
    record[0] = end - (char *)(record + 1);
    if (write(samples, record, end - (char *)record) < 0) abort();
    __atomic_store_n(&is_busy, 0, __ATOMIC_RELEASE);
}

__attribute__((constructor)) static void start(void) {
    unsetenv("LD_PRELOAD");
    samples = open("samples", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (samples < 0 || pipe(check)) abort();
    sigaction(SIGPROF, &(struct sigaction){.sa_sigaction = sample, .sa_flags = SA_SIGINFO | SA_RESTART}, NULL);
    long period = getenv("PERIOD") ? atol(getenv("PERIOD")) : 500000;
    timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGPROF}, &timer);
    timer_settime(timer, 0, &(struct itimerspec){{0, period}, {0, period}}, NULL);
}

__attribute__((destructor)) static void stop(void) {
    static char text[1 << 16];
    signal(SIGPROF, SIG_IGN);
    int from = open("/proc/self/maps", O_RDONLY), to = open("maps", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    for (ssize_t length; (length = read(from, text, sizeof text)) > 0;)
        if (write(to, text, length) != length) abort();
}
