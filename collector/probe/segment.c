#include "segment.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "clock.h"
#include "text.h"
#include "trace_file.h"

struct segment_layout *segment;
const void *recording;

// The file's path without its suffix. The time keeps it unique across PID namespaces.
static char stem[PATH_MAX - 32];

static const char *directory(void) {
    const char *path = getenv(DIRECTORY_VARIABLE);
    return path && path[0] ? path : NULL;
}

const char *segment_path(char path[PATH_MAX], const char *suffix) {
    snprintf(path, PATH_MAX, "%s%s", stem, suffix);
    return path;
}

// Reserves every page now: a full tmpfs would otherwise end in SIGBUS, and a low `ulimit -f` in SIGXFSZ.
static bool reserve(int fd) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < sizeof *segment) {
        return false;
    }
    int error = EINTR;
    while (error == EINTR) {
        error = posix_fallocate(fd, 0, sizeof *segment);
    }
    return error == 0;
}

static void stop_in_child(void) {
    recording = NULL;
    tracing = false;
    segment = NULL;
}

bool segment_create(void) {
    if (!directory()) {
        return false;
    }
    char path[PATH_MAX];
    snprintf(stem, sizeof stem, "%s/%016llx-%d", directory(), (long long)clock_wall(), getpid());
    int fd = open(segment_path(path, SUFFIX_STARTING), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0) {
        return false;
    }
    // The mapping keeps the lock after the close, and until the process dies: that is how the
    // collector tells a living rank from a dead one without a pid.
    void *memory = MAP_FAILED;
    if (flock(fd, LOCK_EX | LOCK_NB) == 0 && reserve(fd)) {
        memory = mmap(NULL, sizeof *segment, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, fd, 0);
    }
    close(fd);
    if (memory == MAP_FAILED) {
        segment_abandon(SUFFIX_NO_SPACE);
        return false;
    }
    madvise(memory, sizeof *segment, MADV_DONTFORK);
    pthread_atfork(NULL, NULL, stop_in_child);
    segment = memory;
    segment->header.magic = MAGIC;
    segment->header.version = VERSION;
    return true;
}

void segment_publish(void) {
    char from[PATH_MAX];
    char to[PATH_MAX];
    rename(segment_path(from, SUFFIX_STARTING), segment_path(to, SUFFIX_RECORDING));
}

void segment_abandon(const char *suffix) {
    char path[PATH_MAX];
    if (segment) {
        munmap(segment, sizeof *segment);
        segment = NULL;
    }
    unlink(segment_path(path, SUFFIX_STARTING));
    segment_mark(suffix);
}

// All processes share one marker of each kind, so a script that starts thousands leaves one file.
void segment_mark(const char *suffix) {
    if (directory()) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/marker%s", directory(), suffix);
        int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
        if (fd >= 0) {
            close(fd);
        }
    }
}

// Settings may not take the room that reasons need.
void segment_note(const char *kind, const char *subject, const char *detail) {
    enum { LONGEST_DETAIL = 4096, KEPT_FOR_REASONS = 8192 };
    size_t lengths[] = {strlen(kind), strnlen(subject, 128), strnlen(detail, LONGEST_DETAIL)};
    size_t size = lengths[0] + lengths[1] + lengths[2] + LENGTH(lengths);
    size_t room = sizeof segment->notes - (same(kind, "environment") ? KEPT_FOR_REASONS : 0);
    uint32_t used = LOAD(segment->header.notes_used);
    if (used + size > room || (used = FETCH_ADD(segment->header.notes_used, size)) + size > sizeof segment->notes) {
        segment_note_limit(LIMIT_NOTES);
        return;
    }
    char *place = &segment->notes[used];
    memcpy(place, kind, lengths[0]);
    memcpy(place + lengths[0] + 1, subject, lengths[1]);
    memcpy(place + lengths[0] + lengths[1] + 2, detail, lengths[2]);
}
