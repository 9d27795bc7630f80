#include "cfi.h"

static uint64_t extended(uint64_t value, unsigned bits) {
    return bits - 1 < 63 && value >> (bits - 1) & 1 ? value | UINT64_MAX << bits : value;
}

static uint64_t variable_length(const uint8_t **at, bool is_signed) {
    uint64_t value = 0;
    unsigned bits = 0;
    do {
        value |= (uint64_t)(**at & 0x7f) << bits;
        bits += 7;
    } while (*(*at)++ & 0x80 && bits < 64);
    return is_signed ? extended(value, bits) : value;
}

uint64_t cfi_unsigned(const uint8_t **at) { return variable_length(at, false); }
int64_t cfi_signed(const uint8_t **at) { return (int64_t)variable_length(at, true); }

uint64_t cfi_fixed(const uint8_t **at, unsigned size, bool is_signed) {
    uint64_t value = 0;
    for (unsigned i = 0; i < size; i++) {
        value |= (uint64_t) * (*at)++ << 8 * i;
    }
    return is_signed ? extended(value, 8 * size) : value;
}

// An encoding's low bits give a number's size and sign, and its high bits what that is relative to.
static uint64_t encoded(const uint8_t **at, uint8_t encoding) {
    unsigned size = encoding & 7;
    bool is_signed = encoding & 8;
    return size == 1 ? variable_length(at, is_signed)
                     : cfi_fixed(at, size ? 1U << (size - 1) : sizeof(word), is_signed);
}

// Linkers write the index in one form: sorted pairs of offsets from its start, to a function and to its description.
static const uint8_t *find_description(const uint8_t *index, word pc, word *function) {
    enum { PAIRS_OF_OFFSETS = 0x3b };
    const uint8_t *at = index + 4;
    if (index[0] != 1 || index[3] != PAIRS_OF_OFFSETS) {
        return NULL;
    }
    encoded(&at, index[1]);
    uint64_t high = encoded(&at, index[2]);
    const int32_t(*pairs)[2] = (const int32_t(*)[2])at;
    uint64_t low = 0;
    while (low < high) {
        uint64_t middle = (low + high) / 2;
        if ((word)index + (word)pairs[middle][0] <= pc) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    *function = low ? (word)index + (word)pairs[low - 1][0] : 0;
    return low ? index + pairs[low - 1][1] : NULL;
}

// What many functions' descriptions share.
struct common {
    uint64_t code_factor;
    int64_t data_factor;
    uint8_t address_encoding;
    bool has_extras, is_signal_frame;
    const uint8_t *program, *end;
};

static struct common read_common(const uint8_t *at) {
    struct common common = {0};
    uint64_t length = cfi_fixed(&at, 4, false);
    common.end = at + length;
    const char *extras = (const char *)at + 5; // past its id and version
    for (at += 5; *at++;) {
    }
    common.code_factor = cfi_unsigned(&at);
    common.data_factor = cfi_signed(&at);
    at++; // the column of the return address
    common.has_extras = extras[0] == 'z';
    length = common.has_extras ? cfi_unsigned(&at) : 0;
    common.program = at + length;
    for (; *extras; extras++) {
        uint8_t encoding = *extras == 'R' || *extras == 'P' || *extras == 'L' ? *at++ : 0;
        common.address_encoding = *extras == 'R' ? encoding : common.address_encoding;
        common.is_signal_frame |= *extras == 'S';
        if (*extras == 'P') {
            encoded(&at, encoding);
        }
    }
    return common;
}

enum instruction {
    NOP = 0x00,
    ADVANCE_1 = 0x02,
    ADVANCE_2,
    ADVANCE_4,
    OFFSET_EXTENDED,
    RESTORE_EXTENDED,
    UNDEFINED,
    SAME_VALUE,
    REGISTER,
    REMEMBER_STATE,
    RESTORE_STATE,
    DEF_CFA,
    DEF_CFA_REGISTER,
    DEF_CFA_OFFSET,
    DEF_CFA_EXPRESSION,
    EXPRESSION,
    OFFSET_SIGNED,
    DEF_CFA_SIGNED,
    DEF_CFA_OFFSET_SIGNED,
    TOGGLE_SIGNATURE = 0x2d,
    ARGUMENTS_SIZE,
    ADVANCE = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0 // with their operand in the low bits
};

struct machine {
    struct common common;
    const uint8_t *at;
    word location;
    struct cfi_row *row;
    struct cfi_row initial, remembered[2];
    unsigned depth;
};

static word factored(struct machine *machine, bool is_signed) {
    return variable_length(&machine->at, is_signed) * (word)machine->common.data_factor;
}

static const uint8_t *take_expression(struct machine *machine) {
    const uint8_t *start = machine->at;
    uint64_t length = cfi_unsigned(&machine->at);
    machine->at += length;
    return start;
}

static void run_on_register(struct machine *machine, enum instruction instruction, uint64_t number) {
    struct cfi_rule rule = {instruction == UNDEFINED ? CFI_LOST : CFI_UNCHANGED, 0};
    if (instruction == OFFSET_EXTENDED || instruction == OFFSET_SIGNED) {
        rule = (struct cfi_rule){CFI_AT_OFFSET, factored(machine, instruction == OFFSET_SIGNED)};
    } else if (instruction == REGISTER) {
        rule = (struct cfi_rule){CFI_IN_REGISTER, cfi_unsigned(&machine->at)};
    } else if (instruction == EXPRESSION) {
        rule = (struct cfi_rule){CFI_AT_EXPRESSION, (word)take_expression(machine)};
    }
    if (number < CFI_REGISTERS) { // the rest are vector registers
        machine->row->saved[number] = instruction == RESTORE_EXTENDED ? machine->initial.saved[number] : rule;
    }
}

static bool run_on_cfa(struct machine *machine, enum instruction instruction) {
    struct cfi_row *row = machine->row;
    if (instruction == DEF_CFA || instruction == DEF_CFA_SIGNED || instruction == DEF_CFA_REGISTER) {
        row->cfa_register = (unsigned)cfi_unsigned(&machine->at);
        row->cfa_expression = NULL;
    }
    if (instruction == DEF_CFA || instruction == DEF_CFA_OFFSET) {
        row->cfa_offset = cfi_unsigned(&machine->at);
    } else if (instruction != DEF_CFA_REGISTER) {
        row->cfa_offset = factored(machine, true);
    }
    return row->cfa_register < CFI_REGISTERS;
}

// Returns false for an instruction that compilers do not write.
static bool run_one(struct machine *machine) {
    unsigned byte = *machine->at++;
    enum instruction instruction = byte < ADVANCE ? byte : byte & RESTORE;
    switch (instruction) {
    case ADVANCE:
        machine->location += byte % ADVANCE * machine->common.code_factor;
        return true;
    case ADVANCE_1 ... ADVANCE_4:
        machine->location += cfi_fixed(&machine->at, 1U << (byte - ADVANCE_1), false) * machine->common.code_factor;
        return true;
    case OFFSET:
    case RESTORE:
        run_on_register(machine, instruction == OFFSET ? OFFSET_EXTENDED : RESTORE_EXTENDED, byte % ADVANCE);
        return true;
    case OFFSET_EXTENDED ... REGISTER:
    case EXPRESSION:
    case OFFSET_SIGNED:
        run_on_register(machine, instruction, cfi_unsigned(&machine->at));
        return true;
    case DEF_CFA ... DEF_CFA_OFFSET:
    case DEF_CFA_SIGNED:
    case DEF_CFA_OFFSET_SIGNED:
        return run_on_cfa(machine, instruction);
    case DEF_CFA_EXPRESSION:
        machine->row->cfa_expression = take_expression(machine);
        return true;
    case REMEMBER_STATE:
        machine->remembered[machine->depth % LENGTH(machine->remembered)] = *machine->row;
        return machine->depth++ < LENGTH(machine->remembered);
    case RESTORE_STATE:
        if (machine->depth == 0) {
            return false;
        }
        *machine->row = machine->remembered[--machine->depth];
        return true;
    case ARGUMENTS_SIZE:
        cfi_unsigned(&machine->at);
        return true;
    default:
        return instruction == NOP || instruction == TOGGLE_SIGNATURE;
    }
}

static bool run(struct machine *machine, const uint8_t *program, const uint8_t *end, word pc) {
    bool is_understood = true;
    for (machine->at = program; is_understood && machine->at < end && machine->location <= pc;) {
        is_understood = run_one(machine);
    }
    return is_understood;
}

bool cfi_row_at(const uint8_t *index, word pc, struct cfi_row *row) {
    struct machine machine = {.row = row};
    const uint8_t *at = find_description(index, pc, &machine.location);
    uint64_t length = at ? cfi_fixed(&at, 4, false) : 0;
    if (length == 0 || length == UINT32_MAX) {
        return false;
    }
    const uint8_t *start = at;
    machine.common = read_common(start - cfi_fixed(&at, 4, false));
    encoded(&at, machine.common.address_encoding); // the function's start, which the index gave
    if (pc - machine.location >= encoded(&at, machine.common.address_encoding)) {
        return false;
    }
    uint64_t extras = machine.common.has_extras ? cfi_unsigned(&at) : 0;
    *row = (struct cfi_row){.is_signal_frame = machine.common.is_signal_frame};
    bool is_understood = run(&machine, machine.common.program, machine.common.end, pc);
    machine.initial = *row;
    return is_understood && run(&machine, at + extras, start + length, pc);
}
