#include "mpit.h"

#include <sys/uio.h>

#include "loader/symbols.h"
#include "mpi/abi.h"
#include "output/layout_generated.h"

struct mpit mpit;

// Open MPI's MPI_T_init_thread loads every component, those that the site has excluded too. That can cost 200 ms,
// leave a driver's signal handlers installed, and reset the thread level. After MPI_Init the components in use have
// their variables already, and only this count keeps MPI_T shut. So it is raised for each use, and put back.
static uint32_t *open_mpi_count;

static int (*open_mpi_storage)(int index, const void **storage, void *source, void *file);

bool mpit_find(void) {
    open_mpi_storage = abi.is_open_mpi ? symbol_near((void *)pmpi.comm_rank, "mca_base_var_get_value") : NULL;
    const struct symbol_slot required[] = {
        {&mpit.init_thread, "PMPI_T_init_thread"},
        {&mpit.cvar_get_num, "PMPI_T_cvar_get_num"},
        {&mpit.cvar_get_index, "PMPI_T_cvar_get_index"},
        {&mpit.cvar_get_info, "PMPI_T_cvar_get_info"},
        {&mpit.cvar_handle_alloc, "PMPI_T_cvar_handle_alloc"},
        {&mpit.cvar_handle_free, "PMPI_T_cvar_handle_free"},
        {&mpit.cvar_read, "PMPI_T_cvar_read"},
        {&mpit.enum_get_info, "PMPI_T_enum_get_info"},
        {&mpit.enum_get_item, "PMPI_T_enum_get_item"},
        {&mpit.pvar_get_num, "PMPI_T_pvar_get_num"},
        {&mpit.pvar_get_info, "PMPI_T_pvar_get_info"},
        {&mpit.pvar_session_create, "PMPI_T_pvar_session_create"},
        {&mpit.pvar_session_free, "PMPI_T_pvar_session_free"},
        {&mpit.pvar_handle_alloc, "PMPI_T_pvar_handle_alloc"},
        {&mpit.pvar_handle_free, "PMPI_T_pvar_handle_free"},
        {&mpit.pvar_start, "PMPI_T_pvar_start"},
        {&mpit.pvar_read, "PMPI_T_pvar_read"},
        {&mpit.type_get_name, "PMPI_Type_get_name"},
    };
    return symbols_fill(required, LENGTH(required), symbol_in, (void *)pmpi.comm_rank);
}

bool mpit_start(void) {
    if (!mpit_find()) {
        return false;
    }
    if (abi.is_open_mpi) {
        open_mpi_count = symbol_near((void *)pmpi.comm_rank, "ompi_mpit_init_count");
        return open_mpi_count != NULL;
    }
    // MPICH takes the latest caller's level for all, so a lower one would unlock the program's own use.
    int provided = 0;
    return mpit.init_thread(abi.thread_multiple, &provided) == 0;
}

void mpit_enter(void) {
    if (open_mpi_count) {
        FETCH_ADD(*open_mpi_count, 1);
    }
}

void mpit_leave(void) {
    if (open_mpi_count) {
        FETCH_ADD(*open_mpi_count, -1);
    }
}

// Goes by the type's name, which every ABI shares.
static bool describe(struct variable *variable, word type, int bind) {
    char name[256] = "";
    int length = 0;
    int64_t size = 0;
    type &= abi.handle_mask;
    if (!type || type == abi.type_null || mpit.type_get_name(type, name, &length) != 0 ||
        pmpi.type_size(type, &size) != 0 || (size != 1 && size != 4 && size != 8)) {
        return false;
    }
    variable->type = (struct value_type){VALUE_SIGNED, (unsigned)size};
    if (same(name, "MPI_CHAR")) {
        variable->type.kind = VALUE_TEXT;
    } else if (same(name, "MPI_DOUBLE")) {
        variable->type.kind = VALUE_DOUBLE;
    } else if (strstr(name, "UNSIGNED") || strstr(name, "UINT")) {
        variable->type.kind = VALUE_UNSIGNED;
    }
    bind -= abi.first_tool_binding;
    variable->binding = bind == 0 ? BOUND_TO_NOTHING : bind == 1 ? BOUND_TO_COMM : BOUND_TO_OTHER;
    return true;
}

bool mpit_describe_control(int index, struct variable *variable) {
    *variable = (struct variable){.index = index};
    int name_size = sizeof variable->name - 1;
    int description_size = sizeof variable->description - 1;
    int unused = 0;
    int bind = 0;
    word type = 0;
    return mpit.cvar_get_info(index, variable->name, &name_size, &unused, &type, &variable->enumeration,
                              variable->description, &description_size, &bind, &unused) == 0 &&
           describe(variable, type, bind);
}

bool mpit_describe_performance(int index, struct variable *variable) {
    // In the standard's order, from MPI_T_PVAR_CLASS_STATE.
    static const int classes[] = {0,
                                  CLASS_LEVEL,
                                  CLASS_LEVEL,
                                  CLASS_LEVEL,
                                  CLASS_HIGH_WATERMARK,
                                  CLASS_LOW_WATERMARK,
                                  CLASS_COUNTER,
                                  CLASS_COUNTER,
                                  CLASS_TIMER};
    *variable = (struct variable){.index = index};
    int name_size = sizeof variable->name - 1;
    int description_size = sizeof variable->description - 1;
    int unused = 0;
    int class = 0;
    int bind = 0;
    word type = 0;
    if (mpit.pvar_get_info(index, variable->name, &name_size, &unused, &class, &type, &variable->enumeration,
                           variable->description, &description_size, &bind, &unused, &variable->continuous,
                           &unused) != 0) {
        return false;
    }
    unsigned position = (unsigned)(class - abi.first_tool_class);
    variable->class = position < LENGTH(classes) ? classes[position] : 0;
    return describe(variable, type, bind);
}

double mpit_number(struct value_type type, const void *values, int index) {
    if (type.size == 1) {
        return ((const uint8_t *)values)[index];
    }
    if (type.size == 4) {
        return type.kind == VALUE_SIGNED ? (double)((const int32_t *)values)[index] : ((const uint32_t *)values)[index];
    }
    if (type.kind == VALUE_DOUBLE) {
        return ((const double *)values)[index];
    }
    return type.kind == VALUE_SIGNED ? (double)((const int64_t *)values)[index]
                                     : (double)((const uint64_t *)values)[index];
}

static bool name_choice(word enumeration, double chosen, char *text, size_t size) {
    int count = 0;
    int length = (int)size - 1;
    if (!enumeration || mpit.enum_get_info(enumeration, &count, text, &length) != 0) {
        return false;
    }
    for (int i = 0; i < count; i++) {
        int value = 0;
        length = (int)size - 1;
        if (mpit.enum_get_item(enumeration, i, &value, text, &length) == 0 && value == chosen) {
            return true;
        }
    }
    return false;
}

static bool is_readable(const void *address) {
    char byte = 0;
    struct iovec to = {&byte, 1};
    struct iovec from = {(void *)address, 1};
    long self = KERNEL(getpid);
    return KERNEL(process_vm_readv, self, &to, 1, &from, 1) == 1;
}

// Open MPI 4 goes on listing some variables of components that it has unloaded.
static bool is_dangling(const struct variable *variable) {
    const void *storage = NULL;
    if (!open_mpi_storage) {
        return false;
    }
    if (open_mpi_storage(variable->index, &storage, NULL, NULL) != 0 || !is_readable(storage)) {
        return true;
    }
    return variable->type.kind == VALUE_TEXT && !is_readable(*(const void *const *)storage);
}

bool mpit_read_control(const struct variable *variable, char *text, size_t size) {
    enum { SLACK = 65536 }; // Open MPI copies a string whole, whatever count it gave
    word handle = 0;
    int count = 0;
    if (variable->binding != BOUND_TO_NOTHING || is_dangling(variable) ||
        mpit.cvar_handle_alloc(variable->index, NULL, &handle, &count) != 0) {
        return false;
    }
    bool is_text = variable->type.kind == VALUE_TEXT;
    char *value = count > 0 ? calloc((size_t)count + (is_text ? SLACK : 1), variable->type.size) : NULL;
    bool read = value && mpit.cvar_read(handle, value) == 0;
    if (read && is_text) {
        text_format(text, size, "%s", value);
    } else if (read && !name_choice(variable->enumeration, mpit_number(variable->type, value, 0), text, size)) {
        text_format(text, size, "%.15g", mpit_number(variable->type, value, 0));
    }
    free(value);
    mpit.cvar_handle_free(&handle);
    return read;
}
