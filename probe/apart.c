#include "apart.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "files.h"

// Another thread may have held a lock of libc's as the copy was made.
enum { PATIENCE_SECONDS = 5 };

static void set_mask(uint64_t mask, uint64_t *before) {
    KERNEL(rt_sigprocmask, SIG_SETMASK, &mask, before, sizeof mask);
}

// With the other signals blocked, a fault kills the copy, whatever handler it inherited.
static void become_quiet_and_mortal(void) {
    const word default_action[4] = {0};
    KERNEL(rt_sigaction, SIGALRM, default_action, NULL, sizeof(uint64_t));
    KERNEL(rt_sigaction, SIGABRT, default_action, NULL, sizeof(uint64_t));
    KERNEL(setitimer, ITIMER_REAL, &(struct itimerval){.it_value.tv_sec = PATIENCE_SECONDS}, NULL);
    KERNEL(prctl, PR_SET_DUMPABLE, 0);
    for (int fd = 0; fd < 3; fd++) {
        file_close(fd);
    }
    set_mask(~((uint64_t)1 << (SIGALRM - 1)), NULL);
}

void apart_run(void (*work)(void)) {
    uint64_t programs_mask = 0;
    set_mask(UINT64_MAX, &programs_mask);
    long copy = KERNEL(clone, 0); // a fork that signals nothing when it ends
    if (copy == 0) {
        become_quiet_and_mortal();
        work();
        KERNEL(exit_group, 0);
    }
    set_mask(programs_mask, NULL);
    while (copy > 0 && KERNEL(wait4, copy, NULL, __WCLONE, NULL) == -EINTR) {
    }
}
