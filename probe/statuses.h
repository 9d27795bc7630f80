// MPI_Status, which is an array of ints in every ABI.
#pragma once

#include "call.h"

INLINE bool status_is_ignored(word status) { return status == abi.status_ignore; }

INLINE word status_at(word statuses, int index) {
    return statuses + sizeof(int) * (size_t)abi.status_ints * (size_t)index;
}

INLINE int status_source(word status) { return ((const int *)status)[abi.status_source]; }
INLINE int status_tag(word status) { return ((const int *)status)[abi.status_source + 1]; }

INLINE bool status_is_cancelled(word status) {
    int cancelled = 0;
    pmpi.test_cancelled((const struct status_room *)status, &cancelled);
    return cancelled;
}
