// Holds the probe's description of an ABI against the library's own mpi.h. Built with abi.c and what that uses.
#include <dlfcn.h>
#include <stddef.h>

#include "../../probe/mpi/abi.h"
#include "expect.h"

struct libc libc = {.dl_iterate_phdr = dl_iterate_phdr, .vsnprintf = vsnprintf};

int main(void) {
    char library[256] = "";
    CHECK(abi_detect(dlsym(RTLD_NEXT, "PMPI_Comm_rank"), library, sizeof library) && library[0]);
    MPI_Init(NULL, NULL);
    CHECK(abi.handle_mask == (sizeof(MPI_Comm) == 4 ? UINT32_MAX : UINTPTR_MAX));
    CHECK(sizeof(MPI_Request) == sizeof(MPI_Comm) && sizeof(MPI_Datatype) == sizeof(MPI_Comm));
    CHECK(sizeof(MPI_Message) == sizeof(MPI_Comm));
    CHECK(sizeof(MPI_Count) == 8 && sizeof(MPI_Aint) == 8);
    CHECK(abi.comm_world == (word)MPI_COMM_WORLD);
    CHECK(abi.comm_null == (word)MPI_COMM_NULL);
    CHECK(abi.type_null == (word)MPI_DATATYPE_NULL && abi.thread_multiple == MPI_THREAD_MULTIPLE);
    CHECK(abi.op_no_op == (word)MPI_NO_OP);
    CHECK(abi.in_place == (word)MPI_IN_PLACE);
    CHECK(abi.proc_null == MPI_PROC_NULL);
    CHECK(MPI_PROC_NULL < 0 && MPI_ROOT < 0 && MPI_UNDEFINED < 0 && MPI_SUCCESS == 0);
    CHECK(MPI_ANY_SOURCE < 0 && MPI_ANY_TAG < 0);
    CHECK(abi.status_ignore == (word)MPI_STATUS_IGNORE && abi.status_ignore == (word)MPI_STATUSES_IGNORE);
    CHECK(abi.status_ints * sizeof(int) == sizeof(MPI_Status) && sizeof(MPI_Status) <= sizeof(struct status_room));
    CHECK(abi.status_source * sizeof(int) == offsetof(MPI_Status, MPI_SOURCE));
    CHECK((abi.status_source + 1) * sizeof(int) == offsetof(MPI_Status, MPI_TAG));
    CHECK(abi.topology_cart == MPI_CART && abi.topology_graph == MPI_GRAPH);
    CHECK(abi.topology_dist_graph == MPI_DIST_GRAPH);
    CHECK(abi.first_tool_binding == MPI_T_BIND_NO_OBJECT && MPI_T_BIND_MPI_COMM == MPI_T_BIND_NO_OBJECT + 1);
    const int classes[] = {MPI_T_PVAR_CLASS_STATE,      MPI_T_PVAR_CLASS_LEVEL,         MPI_T_PVAR_CLASS_SIZE,
                           MPI_T_PVAR_CLASS_PERCENTAGE, MPI_T_PVAR_CLASS_HIGHWATERMARK, MPI_T_PVAR_CLASS_LOWWATERMARK,
                           MPI_T_PVAR_CLASS_COUNTER,    MPI_T_PVAR_CLASS_AGGREGATE,     MPI_T_PVAR_CLASS_TIMER};
    for (int i = 0; i < (int)LENGTH(classes); i++) {
        CHECK(classes[i] == abi.first_tool_class + i);
    }
    return MPI_Finalize();
}
