#include "files.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>

static uint64_t bytes_read;

long file_take(int fd, void *buffer, size_t size) {
    long got = KERNEL(read, fd, buffer, size);
    FETCH_ADD(bytes_read, got > 0 ? got : 0);
    return got;
}

uint64_t files_bytes_read(void) { return LOAD(bytes_read); }

size_t file_read(const char *path, char *buffer, size_t size) {
    size_t length = 0;
    int fd = file_open(path, O_RDONLY);
    if (fd >= 0) {
        for (long got; (got = file_take(fd, buffer + length, size - 1 - length)) > 0;) {
            length += (size_t)got;
        }
        file_close(fd);
    }
    buffer[length] = '\0';
    return length;
}

size_t file_read_link(const char *path, char *buffer, size_t size) {
    long got = KERNEL(readlinkat, AT_FDCWD, path, buffer, size - 1);
    size_t length = got < 0 ? 0 : (size_t)got;
    buffer[length] = '\0';
    return length;
}

// A file of /proc does not tell its size.
char *file_read_whole(const char *path, size_t *length) {
    for (size_t room = 1 << 18;; room *= 4) {
        char *text = malloc(room);
        if (!text || (*length = file_read(path, text, room)) < room - 1) {
            return text;
        }
        free(text);
    }
}

// Some file systems cannot reserve, and there it is enough to write.
static bool write_zeros(int fd, int64_t from, int64_t size) {
    enum { BLOCK = 4096 };
    for (int64_t end = size; end > from; end -= BLOCK) {
        if (KERNEL(pwrite64, fd, "", 1, end - 1) != 1) {
            return false;
        }
    }
    return true;
}

bool file_reserve(int fd, int64_t from, int64_t size) {
    struct rlimit limit = {0};
    if (KERNEL(getrlimit, RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < (rlim_t)size) {
        return false;
    }
    long result = -EINTR;
    while (result == -EINTR) {
        result = KERNEL(fallocate, fd, 0, from, size - from);
    }
    return result == -EOPNOTSUPP ? write_zeros(fd, from, size) : result == 0;
}
