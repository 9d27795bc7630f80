#include "transfers.h"

// MPI has not checked the arguments yet, so what it would refuse must not reach it through us.
struct traffic rule_send_early(struct caller as, word count, word type, word dest, word comm) {
    int64_t elements = as_count(as, count);
    word comm_handle = as_handle(as, HANDLE_COMM, comm);
    word type_handle = as_handle(as, HANDLE_TYPE, type);
    if (!comm_handle || comm_handle == abi.comm_null || as_int(as, dest) >= comm_find(comm_handle)->targets ||
        (elements > 0 && (!type_handle || type_handle == abi.type_null))) {
        return no_traffic();
    }
    return message_of(as, elements, type, dest, comm);
}
