#include "proc_lists.h"

#include <dirent.h>

#include "files.h"
#include "text.h"

static void each_number(const char *folder, void (*visit)(int number, void *state), void *state) {
    int fd = file_open(folder, O_RDONLY | O_DIRECTORY);
    if (fd < 0) {
        return;
    }
    struct dirent64 entries[8] = {0};
    for (long length; (length = KERNEL(getdents64, fd, entries, sizeof entries)) > 0;) {
        for (const char *at = (const char *)entries; at < (const char *)entries + length;) {
            const struct dirent64 *entry = (const struct dirent64 *)at;
            if (entry->d_name[0] != '.') {
                visit((int)number_in(entry->d_name), state);
            }
            at += entry->d_reclen;
        }
    }
    file_close(fd);
}

void proc_each_thread(void (*visit)(int thread, void *state), void *state) {
    each_number("/proc/self/task", visit, state);
}

static void count_if_perf(int descriptor, void *count) {
    char path[64];
    char target[32] = "";
    text_format(path, sizeof path, "/proc/self/fd/%d", descriptor);
    *(unsigned *)count += file_read_link(path, target, sizeof target) > 0 && same(target, "anon_inode:[perf_event]");
}

unsigned proc_perf_descriptors(void) {
    unsigned count = 0;
    each_number("/proc/self/fd", count_if_perf, &count);
    return count;
}
