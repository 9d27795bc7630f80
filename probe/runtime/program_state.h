// What the probe's slow paths would change in passing, through MPI's tool interface or their own arithmetic.
#pragma once

#include "libc.h"

struct program_state {
    int error;
    uint64_t float_control, float_flags;
};

// Also stops floating-point exceptions from trapping.
INLINE struct program_state program_state_save(void) {
    struct program_state state = {.error = *libc.errno_location()};
#if defined(__x86_64__)
    const uint32_t no_traps = 0x1f80;
    __asm__ volatile("stmxcsr %0; ldmxcsr %1" : "+m"(state.float_control) : "m"(no_traps) : "memory");
#else
    __asm__ volatile("mrs %0, fpcr; mrs %1, fpsr; msr fpcr, xzr"
                     : "=r"(state.float_control), "=r"(state.float_flags)
                     :
                     : "memory");
#endif
    return state;
}

INLINE void program_state_restore(struct program_state state) {
#if defined(__x86_64__)
    __asm__ volatile("ldmxcsr %0" : : "m"(state.float_control) : "memory"); // which holds the flags too
#else
    __asm__ volatile("msr fpcr, %0; msr fpsr, %1" : : "r"(state.float_control), "r"(state.float_flags) : "memory");
#endif
    *libc.errno_location() = state.error;
}
