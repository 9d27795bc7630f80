#include "unwind.h"

static bool read_stack(struct unwinding *frame, word address, word *value) {
    word page = address - address % SMALLEST_PAGE;
    if (!page || address % sizeof *value || (page != frame->readable_page && !kernel_has_in_memory(address))) {
        return false;
    }
    frame->readable_page = page;
    *value = *(const word *)address;
    return true;
}

// DWARF's operations, as far as compilers use them for realigned stacks, and libc for signal handlers.
enum { DEREF = 0x06, CONST1U = 0x08, CONST8S = 0x0f, DROP = 0x13, AND = 0x1a, MINUS = 0x1c, PLUS = 0x22 };
enum { PLUS_UCONST = 0x23, LIT0 = 0x30, LIT31 = 0x4f, BREG0 = 0x70 };

static bool evaluate(struct unwinding *frame, const uint8_t *code, word first, word *result) {
    word stack[8] = {first};
    word *top = stack;
    uint64_t length = cfi_unsigned(&code);
    for (const uint8_t *end = code + length; code < end;) {
        unsigned operation = *code++;
        bool has_room = top + 1 < stack + LENGTH(stack);
        if (has_room && operation >= BREG0 && operation < BREG0 + CFI_REGISTERS) {
            *++top = frame->registers[operation - BREG0] + (word)cfi_signed(&code);
        } else if (has_room && operation >= LIT0 && operation <= LIT31) {
            *++top = operation - LIT0;
        } else if (has_room && operation >= CONST1U && operation <= CONST8S) {
            *++top = cfi_fixed(&code, 1U << (operation - CONST1U) / 2, operation % 2);
        } else if (operation == PLUS_UCONST) {
            *top += cfi_unsigned(&code);
        } else if (top > stack && (operation == DROP || operation == AND || operation == MINUS || operation == PLUS)) {
            word right = *top--;
            *top = operation == DROP  ? *top
                   : operation == AND ? *top & right
                                      : *top + (operation == PLUS ? right : -right);
        } else if (operation != DEREF || !read_stack(frame, *top, top)) {
            return false;
        }
    }
    *result = *top;
    return true;
}

static bool restore(struct unwinding *frame, struct cfi_rule rule, word cfa, word *value) {
    switch (rule.how) {
    case CFI_UNCHANGED:
        return true;
    case CFI_AT_OFFSET:
        return read_stack(frame, cfa + rule.value, value);
    case CFI_IN_REGISTER:
        *value = rule.value < CFI_REGISTERS ? frame->registers[rule.value] : 0;
        return true;
    case CFI_AT_EXPRESSION:
        return evaluate(frame, (const uint8_t *)rule.value, cfa, value) && read_stack(frame, *value, value);
    default:
        *value = 0;
        return true;
    }
}

static bool find_row(struct unwinding *frame, struct cfi_row *row) {
    word pc = frame->pc - !frame->was_interrupted;
    if (pc - frame->file.start >= frame->file.size && !file_holding(pc, &frame->file)) {
        return false;
    }
    const ElfW(Phdr) *index = file_part(&frame->file, PT_GNU_EH_FRAME);
    return index && cfi_row_at((const uint8_t *)(frame->file.base + index->p_vaddr), pc, row);
}

bool unwind_step(struct unwinding *frame) {
    struct cfi_row row;
    if (!find_row(frame, &row)) {
        return false;
    }
    word cfa = frame->registers[row.cfa_register] + row.cfa_offset;
    if (row.cfa_expression && !evaluate(frame, row.cfa_expression, 0, &cfa)) {
        return false;
    }
    word callers[CFI_REGISTERS];
    for (unsigned i = 0; i < CFI_REGISTERS; i++) {
        callers[i] = i == CFI_STACK_POINTER ? cfa : frame->registers[i];
        if (!restore(frame, row.saved[i], cfa, &callers[i])) {
            return false;
        }
    }
    bool moves_outward = row.is_signal_frame || cfa > frame->registers[CFI_STACK_POINTER];
    memcpy(frame->registers, callers, sizeof callers);
    frame->pc = without_signature(callers[CFI_RETURN_ADDRESS]);
    frame->was_interrupted = row.is_signal_frame;
    return moves_outward && frame->pc;
}
