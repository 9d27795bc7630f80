#include "listing.h"

#include <unistd.h>

#include "allow_list.h"
#include "loader/symbols.h"
#include "mpi/abi.h"
#include "mpit.h"
#include "output/layout_generated.h"

// Fields are separated by tabs. A description may hold anything.
static void print_line(const char *kind, const char *name, const char *detail, bool collected,
                       const char *description) {
    const char *fields[] = {kind, name, detail, collected ? "collected" : "", description};
    char line[2048] = "\n" LIST_MARK;
    size_t length = strlen(line);
    for (size_t i = 0; i < LENGTH(fields); i++) {
        line[length++] = '\t';
        for (const char *letter = fields[i]; *letter && length < sizeof line - 1 - LENGTH(fields); letter++) {
            line[length++] = (char)((unsigned char)*letter < ' ' ? ' ' : *letter);
        }
    }
    line[length++] = '\n';
    KERNEL(write, STDOUT_FILENO, line, length);
}

static void print_variables(void) {
    struct allow_list list = allow_list_read();
    struct variable variable;
    int count = 0;
    mpit.pvar_get_num(&count);
    for (int index = 0; index < count; index++) {
        if (mpit_describe_performance(index, &variable)) {
            char class[16];
            text_format(class, sizeof class, "%d", variable.class);
            print_line("performance", variable.name, class, allow_list_admit(list, "performance", variable.name),
                       variable.description);
        }
    }
    mpit.cvar_get_num(&count);
    for (int index = 0; index < count; index++) {
        if (mpit_describe_control(index, &variable)) {
            char value[256] = "";
            mpit_read_control(&variable, value, sizeof value);
            print_line("control", variable.name, value, allow_list_admit(list, CONTROL_KINDS, variable.name),
                       variable.description);
        }
    }
    allow_list_free(list);
}

void listing_refuse_if_asked(void) {
    static const char message[] = "commprof: this MPI library is unknown, or has no MPI_T\n";
    if (environment_value(LIST_VARIABLE)) {
        KERNEL(write, STDERR_FILENO, message, sizeof message - 1);
        KERNEL(exit_group, 1);
    }
}

void listing_run_if_asked(const void *library, const char *name) {
    if (!environment_value(LIST_VARIABLE)) {
        return;
    }
    int (*init)(int *, char ***) = symbol_in(library, "PMPI_Init");
    int (*finalize)(void) = symbol_in(library, "PMPI_Finalize");
    int (*barrier)(word) = symbol_in(library, "PMPI_Barrier");
    int provided = 0;
    if (!init || !finalize || !barrier || !mpit_find() || mpit.init_thread(0, &provided) != 0 ||
        init(NULL, NULL) != 0) {
        listing_refuse_if_asked();
        return;
    }
    int rank = 0;
    pmpi.comm_rank(abi.comm_world, &rank);
    if (rank == 0) {
        print_variables();
        print_line("library", name, abi_device, false, "");
    }
    barrier(abi.comm_world);
    // A script must not go on as if a program of the user's had run.
    KERNEL(exit_group, finalize() != 0 || !same(program_name(), STARTER_NAME));
}
