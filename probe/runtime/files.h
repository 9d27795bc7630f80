// The few things that the probe does with files.
#pragma once

#include <fcntl.h>
#include <stddef.h>

#include "kernel.h"

// Returns a descriptor that no other program inherits, or a negative number. A new file is its owner's alone.
INLINE int file_open(const char *path, int flags) {
    return (int)KERNEL(openat, AT_FDCWD, path, flags | O_CLOEXEC, 0600);
}

INLINE void file_close(int fd) { KERNEL(close, fd); }
INLINE void file_remove(const char *path) { KERNEL(unlinkat, AT_FDCWD, path, 0); }
INLINE bool file_allows(const char *path, int access) { return KERNEL(faccessat, AT_FDCWD, path, access) == 0; }

// As read does. The probe reads in no other way, so that its bytes can be told from the program's.
long file_take(int fd, void *buffer, size_t size);
uint64_t files_bytes_read(void);

// Each reads what fits and ends it with a NUL. It returns the length, which is 0 on any failure.
size_t file_read(const char *path, char *buffer, size_t size);
size_t file_read_link(const char *path, char *buffer, size_t size);

// The same for a file of any length. Returns memory to free, or NULL.
char *file_read_whole(const char *path, size_t *length);

// Gives a file its pages now: a full tmpfs would otherwise end in SIGBUS, and a low `ulimit -f` in SIGXFSZ.
bool file_reserve(int fd, int64_t from, int64_t size);
