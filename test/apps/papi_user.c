// Counts with PAPI itself, after holding the probe's idea of PAPI's structures against the real headers.
#include <papi.h>
#include <perfmon/pfmlib_perf_event.h>

#include "../../probe/counters/papi_abi.h"
#include "effort.h"
#include "expect.h"

#define SAME_PLACE(ours, our_field, theirs, their_field)                                                               \
    _Static_assert(offsetof(struct ours, our_field) == offsetof(theirs, their_field), #our_field)

SAME_PLACE(papi_event_info, count, PAPI_event_info_t, count);
SAME_PLACE(papi_event_info, derived, PAPI_event_info_t, derived);
SAME_PLACE(papi_event_info, postfix, PAPI_event_info_t, postfix);
SAME_PLACE(papi_event_info, code, PAPI_event_info_t, code);
SAME_PLACE(pfm_encoding, attributes, pfm_perf_encode_arg_t, attr);
SAME_PLACE(pfm_encoding, size, pfm_perf_encode_arg_t, size);
_Static_assert(sizeof(struct pfm_encoding) == sizeof(pfm_perf_encode_arg_t), "size");
_Static_assert(PFM_USER_LEVEL == PFM_PLM3 && (int)PFM_FOR_PERF_EVENT == PFM_OS_PERF_EVENT, "libpfm");
_Static_assert(PAPI_NAME_SIZE == PAPI_HUGE_STR_LEN && PAPI_WRONG_VERSION == PAPI_EINVAL, "PAPI");

int main(void) {
    int set = PAPI_NULL;
    long long nanoseconds = 0;
    MPI_Init(NULL, NULL);
    CHECK(PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT);
    CHECK(PAPI_create_eventset(&set) == PAPI_OK && PAPI_add_named_event(set, "perf::TASK-CLOCK") == PAPI_OK);
    CHECK(PAPI_start(set) == PAPI_OK);
    compute(0.2);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(PAPI_stop(set, &nanoseconds) == PAPI_OK && nanoseconds > 150000000);
    return MPI_Finalize();
}
