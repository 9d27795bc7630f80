#include "listing.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "abi.h"
#include "allow_list.h"
#include "layout_generated.h"
#include "mpit.h"
#include "symbols.h"
#include "text.h"

// Fields are separated by tabs. A description may hold anything.
static void print_line(const char *kind, const char *name, const char *detail, bool collected,
                       const char *description) {
    const char *fields[] = {kind, name, detail, collected ? "collected" : "", description};
    fputs("\n" LIST_MARK, stdout);
    for (size_t i = 0; i < LENGTH(fields); i++) {
        putchar('\t');
        for (const char *letter = fields[i]; *letter; letter++) {
            putchar((unsigned char)*letter < ' ' ? ' ' : *letter);
        }
    }
    putchar('\n');
    fflush(stdout);
}

static void print_variables(void) {
    struct allow_list list = allow_list_read();
    struct variable variable;
    int count = 0;
    mpit.pvar_get_num(&count);
    for (int index = 0; index < count; index++) {
        if (mpit_describe_performance(index, &variable)) {
            char class[16];
            snprintf(class, sizeof class, "%d", variable.class);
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

void listing_run_if_asked(const void *library) {
    if (!getenv(LIST_VARIABLE)) {
        return;
    }
    char name[256] = "";
    int (*init)(int *, char ***) = symbol_seen_from(library, "PMPI_Init");
    int (*finalize)(void) = symbol_seen_from(library, "PMPI_Finalize");
    int (*barrier)(word) = symbol_seen_from(library, "PMPI_Barrier");
    int provided = 0;
    if (!init || !finalize || !barrier || !abi_detect(library, name, sizeof name) || !mpit_find() ||
        mpit.init_thread(0, &provided) != 0 || init(NULL, NULL) != 0) {
        fputs("commprof: this MPI library is unknown, or has no MPI_T\n", stderr);
        _exit(1);
    }
    int rank = 0;
    pmpi.comm_rank(abi.comm_world, &rank);
    if (rank == 0) {
        print_variables();
        print_line("library", name, abi_device, false, "");
    }
    barrier(abi.comm_world);
    // A script must not go on as if a program of the user's had run.
    _exit(finalize() != 0 || !same(program_invocation_short_name, STARTER_NAME));
}
