// The main thread is in MPI all the while that another forks children which load a library.
// About one in a thousand is forked during a stack sample.
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>

#include "expect.h"

static atomic_bool is_done;

static void *fork_children(void *library) {
    for (int i = 0; i < 4000; i++) {
        int status = 0;
        pid_t child = fork();
        if (child == 0) {
            alarm(20);
            _exit(!dlopen(library, RTLD_NOW));
        }
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    is_done = 1;
    return NULL;
}

int main(int argc, char **argv) {
    int level;
    pthread_t other;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    CHECK(pthread_create(&other, NULL, fork_children, argv[1]) == 0);
    while (!is_done) {
        MPI_Barrier(MPI_COMM_SELF);
    }
    pthread_join(other, NULL);
    return MPI_Finalize();
}
