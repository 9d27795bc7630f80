// What may be recorded of MPI_T and the environment: allow/allow.txt, and the site's additions.
#pragma once

#include "runtime/runtime.h"

struct allowed {
    char kind[16];
    char pattern[112];
    char conditions[128];
};

struct allow_list {
    struct allowed *entries;
    unsigned count;
};

// With no memory it is empty.
struct allow_list allow_list_read(void);
void allow_list_free(struct allow_list list);

// The first entry that names it, among those of a space-separated list of kinds. Else NULL.
const struct allowed *allow_list_find(struct allow_list list, const char *kinds, const char *name);

// The entry that allows an MPI_T variable, if its conditions hold. Else NULL.
const struct allowed *allow_list_admit(struct allow_list list, const char *kinds, const char *name);

#define CONTROL_KINDS "component eager forced control"
