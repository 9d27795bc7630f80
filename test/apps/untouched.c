// Prints what a profiler might leave behind in a process. Its calls are long and many enough for every slow path.
#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <link.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "expect.h"

static volatile sig_atomic_t children_ended;

static void count_child(int number) { children_ended += number == SIGCHLD; }

static int print_file(struct dl_phdr_info *info, size_t size, void *state) {
    (void)size, (void)state;
    return !strstr(info->dlpi_name, "libcommprof.so") && printf("has %s\n", info->dlpi_name) < 0;
}

static int dawdle(void *state, MPI_Status *status) {
    (void)state, (void)status;
    return usleep(2000);
}

static int succeed(void *state) { return state != NULL; }
static int stay(void *state, int done) { return succeed(state) * done; }

// MPI itself has no need to touch errno or to compute in these.
static void make_calls(void) {
    MPI_Request request;
    MPI_Status status;
    MPI_Grequest_start(dawdle, succeed, stay, NULL, &request);
    MPI_Grequest_complete(request);
    CALL(Wait, 0, &request, &status);
    CALL(Barrier, 0, MPI_COMM_SELF);
}

int main(void) {
    signal(SIGCHLD, count_child);
    start();
    make_calls();
    CHECK(!dlopen("./absent.so", RTLD_NOW));
    feclearexcept(FE_ALL_EXCEPT);
    for (int round = 0; round < 100; round++) {
        if (round == 50) {
            feenableexcept(FE_ALL_EXCEPT);
        }
        errno = EDOM;
        make_calls();
        CHECK(errno == EDOM && !fetestexcept(FE_ALL_EXCEPT));
    }
    fedisableexcept(FE_ALL_EXCEPT);
    const char *message = dlerror();
    CHECK(message);
    printf("%s\n%d children ended, and wait gives %d\n", message, children_ended, waitpid(-1, NULL, WNOHANG | __WALL));
    dl_iterate_phdr(print_file, NULL);
    return finish();
}
