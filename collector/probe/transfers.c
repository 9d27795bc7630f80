#include "transfers.h"

// An int handle has its kind in bits 26 to 29, as the kind's null has, and is invalid without a higher bit.
static bool is_plausible(word handle, word null) {
    if (abi.handle_mask == UINT32_MAX) {
        return handle >> 30 && (handle & 0x3c000000) == null;
    }
    return handle && handle != null;
}

// MPI has not checked the arguments yet, so what it would refuse must not reach it through us.
struct traffic rule_send_early(struct caller as, word count, word type, word dest, word comm) {
    int64_t elements = as_count(as, count);
    word comm_handle = as_handle(as, HANDLE_COMM, comm);
    word type_handle = as_handle(as, HANDLE_TYPE, type);
    if (!is_plausible(comm_handle, abi.comm_null) || as_int(as, dest) >= comm_find(comm_handle)->targets ||
        (elements > 0 && !is_plausible(type_handle, abi.type_null))) {
        return no_traffic();
    }
    return message_of(as, elements, type, dest, comm);
}
