// Stalls while the probe chooses its clock, as a rank that loses its core would.
// Prints the wall time, in nanoseconds, at the stall's end and after MPI_Init. Link with -rdynamic.
#undef _FORTIFY_SOURCE
#include <fcntl.h>
#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static long long resumed;

static long long wall(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    if (strstr(path, "available_clocksource")) {
        sleep(1);
        resumed = wall();
    }
    return openat(AT_FDCWD, path, flags, mode);
}

int main(void) {
    resumed = wall();
    MPI_Init(NULL, NULL);
    printf("%lld %lld\n", resumed, wall());
    return MPI_Finalize();
}
