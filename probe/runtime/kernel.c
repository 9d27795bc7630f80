#include "kernel.h"

#include <errno.h>

void *kernel_map(unsigned long size, int protection, int flags, int fd) {
    long address = KERNEL(mmap, NULL, size, protection, flags, fd, 0);
    return address < 0 ? NULL : (void *)address;
}

// The calls that would tell by failing draw complaints from Valgrind, or are forbidden in some containers.
// Pages are 4, 16 or 64 KiB.
bool kernel_has_in_memory(word address) {
    uint8_t state = 0;
    long result = -EINVAL;
    for (word page = SMALLEST_PAGE; result == -EINVAL && page <= 16 * (word)SMALLEST_PAGE; page *= 4) {
        result = KERNEL(mincore, address - address % page, 1, &state);
    }
    return result == 0 && state & 1;
}
