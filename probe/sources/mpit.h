// The MPI tool interface, in any ABI.
#pragma once

#include "runtime/runtime.h"

struct mpit {
    int (*init_thread)(int required, int *provided);
    int (*cvar_get_num)(int *count);
    int (*cvar_get_index)(const char *name, int *index);
    int (*cvar_get_info)(int index, char *name, int *name_size, int *verbosity, word *type, word *enumeration,
                         char *description, int *description_size, int *bind, int *scope);
    int (*cvar_handle_alloc)(int index, void *object, word *handle, int *count);
    int (*cvar_handle_free)(word *handle);
    int (*cvar_read)(word handle, void *value);
    int (*enum_get_info)(word enumeration, int *count, char *name, int *name_size);
    int (*enum_get_item)(word enumeration, int index, int *value, char *name, int *name_size);
    int (*pvar_get_num)(int *count);
    int (*pvar_get_info)(int index, char *name, int *name_size, int *verbosity, int *class, word *type,
                         word *enumeration, char *description, int *description_size, int *bind, int *read_only,
                         int *continuous, int *atomic);
    int (*pvar_session_create)(word *session);
    int (*pvar_session_free)(word *session);
    int (*pvar_handle_alloc)(word session, int index, void *object, word *handle, int *count);
    int (*pvar_handle_free)(word session, word *handle);
    int (*pvar_start)(word session, word handle);
    int (*pvar_read)(word session, word handle, void *value);
    int (*type_get_name)(word type, char *name, int *length);
};

extern HIDDEN struct mpit mpit;

enum value_kind { VALUE_UNSIGNED, VALUE_SIGNED, VALUE_DOUBLE, VALUE_TEXT };

struct value_type {
    enum value_kind kind;
    unsigned size;
};

enum variable_binding { BOUND_TO_NOTHING, BOUND_TO_COMM, BOUND_TO_OTHER };

struct variable {
    int index;
    char name[128];
    char description[512];
    struct value_type type;
    enum variable_binding binding;
    word enumeration;
    int class; // one of the segment's, or 0; performance variables only, as is the next
    int continuous;
};

// Finds the functions, after abi_detect. Returns false if any is missing.
bool mpit_find(void);

// Makes MPI_T usable after MPI has started. It is never finalized: that crashes both Open MPI 4 and MPICH.
bool mpit_start(void);

// Every use of MPI_T after mpit_start lies between these two.
void mpit_enter(void);
void mpit_leave(void);

// Each returns false for an index that belongs to an unused component.
bool mpit_describe_control(int index, struct variable *variable);
bool mpit_describe_performance(int index, struct variable *variable);

bool mpit_read_control(const struct variable *variable, char *text, unsigned long size);

double mpit_number(struct value_type type, const void *values, int index);
