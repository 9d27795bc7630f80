#include "proc_lists.h"

#include <dirent.h>
#include <stdio.h>
#include <unistd.h>

#include "text.h"

static void each_number(const char *folder, void (*visit)(int number, void *state), void *state) {
    DIR *entries = opendir(folder);
    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        if (entry->d_name[0] != '.') {
            visit((int)number_in(entry->d_name), state);
        }
    }
    if (entries) {
        closedir(entries);
    }
}

void proc_each_thread(void (*visit)(int thread, void *state), void *state) {
    each_number("/proc/self/task", visit, state);
}

static void count_if_perf(int descriptor, void *count) {
    char path[64];
    char target[32] = "";
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    *(unsigned *)count += readlink(path, target, sizeof target - 1) > 0 && same(target, "anon_inode:[perf_event]");
}

unsigned proc_perf_descriptors(void) {
    unsigned count = 0;
    each_number("/proc/self/fd", count_if_perf, &count);
    return count;
}
