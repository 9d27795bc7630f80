// Small files of /proc and /sys.
#pragma once

#include <fcntl.h>
#include <stddef.h>
#include <unistd.h>

// Reads what fits and ends it with a NUL. Returns its length, which is 0 on any failure.
static inline size_t file_read(const char *path, char *buffer, size_t size) {
    ssize_t length = 0;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        length = read(fd, buffer, size - 1);
        length = length < 0 ? 0 : length;
        close(fd);
    }
    buffer[length] = '\0';
    return (size_t)length;
}
