// Walks this thread's stack by the tables that exceptions use. libc's backtrace would load the system's libgcc_s, which
// then stays, and takes the place of the newer one that a plugin may need. Bad tables end the walk, and nothing worse.
#pragma once

#include "cfi.h"
#include "symbols.h"

struct unwinding {
    word pc;
    word registers[CFI_REGISTERS];
    bool was_interrupted;    // so pc is no return address
    word readable_page;      // of the stack
    struct loaded_file file; // that held the last pc
};

// Starts in the calling function, which must not return before the last step.
INLINE void unwind_begin(struct unwinding *frame) {
    frame->was_interrupted = true;
    frame->readable_page = frame->file.start = frame->file.size = 0;
#if defined(__x86_64__)
    __asm__ volatile("lea 0(%%rip), %0; mov %%rbx, 24(%1); mov %%rbp, 48(%1); mov %%rsp, 56(%1); mov %%r12, 96(%1);"
                     "mov %%r13, 104(%1); mov %%r14, 112(%1); mov %%r15, 120(%1)"
                     : "=&a"(frame->pc)
                     : "d"(frame->registers)
                     : "memory");
#else
    __asm__ volatile("stp x19, x20, [%1, 152]; stp x21, x22, [%1, 168]; stp x23, x24, [%1, 184];"
                     "stp x25, x26, [%1, 200]; stp x27, x28, [%1, 216]; stp x29, x30, [%1, 232];"
                     "mov %0, sp; str %0, [%1, 248]; adr %0, ."
                     : "=&r"(frame->pc)
                     : "r"(frame->registers)
                     : "memory");
#endif
}

// Moves to the caller. Returns false at the outermost frame, or where the tables give out.
bool unwind_step(struct unwinding *frame);
