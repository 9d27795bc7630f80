// DWARF's call frame information in .eh_frame: where a function keeps its caller's registers.
#pragma once

#include "runtime/runtime.h"

#if defined(__x86_64__)
enum { CFI_STACK_POINTER = 7, CFI_RETURN_ADDRESS = 16, CFI_REGISTERS = 17 };
#else
enum { CFI_STACK_POINTER = 31, CFI_RETURN_ADDRESS = 30, CFI_REGISTERS = 32 };
#endif

struct cfi_rule {
    enum { CFI_UNCHANGED, CFI_LOST, CFI_AT_OFFSET, CFI_IN_REGISTER, CFI_AT_EXPRESSION } how;
    word value;
};

// The rules at one instruction. The CFA is the caller's stack pointer.
struct cfi_row {
    unsigned cfa_register;
    word cfa_offset;
    const uint8_t *cfa_expression; // in place of those two
    bool is_signal_frame;
    struct cfi_rule saved[CFI_REGISTERS];
};

// `index` is a file's .eh_frame_hdr.
bool cfi_row_at(const uint8_t *index, word pc, struct cfi_row *row);

// Each reads a number, and moves past it.
uint64_t cfi_unsigned(const uint8_t **at);
int64_t cfi_signed(const uint8_t **at);
uint64_t cfi_fixed(const uint8_t **at, unsigned size, bool is_signed);
