// System calls without libc. They leave errno alone, are no cancellation points, and cannot be redefined.
#pragma once

#include <sys/syscall.h>

#include "machine.h"

// Returns the result, or minus the error's number.
#define KERNEL(name, ...) KERNEL_PADDED(SYS_##name, ##__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define KERNEL_PADDED(number, a, b, c, d, e, f, ...)                                                                   \
    kernel_call(number, (word)(a), (word)(b), (word)(c), (word)(d), (word)(e), (word)(f))

INLINE long kernel_call(long number, word a, word b, word c, word d, word e, word f) {
#if defined(__x86_64__)
    register word r10 __asm__("r10") = d;
    register word r8 __asm__("r8") = e;
    register word r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
#else
    register long x8 __asm__("x8") = number;
    register word x0 __asm__("x0") = a;
    register word x1 __asm__("x1") = b;
    register word x2 __asm__("x2") = c;
    register word x3 __asm__("x3") = d;
    register word x4 __asm__("x4") = e;
    register word x5 __asm__("x5") = f;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
    return (long)x0;
#endif
}

// Returns NULL on failure.
void *kernel_map(unsigned long size, int protection, int flags, int fd);

enum { SMALLEST_PAGE = 4096 };

// True of a page that was used a moment ago, and not of an unmapped one or a stack's guard.
bool kernel_has_in_memory(word address);
