// What the process was started with.
#pragma once

#include "libc.h"

// NULL if the variable is not set.
const char *environment_value(const char *name);

// Where the variable's NAME=VALUE is listed, or NULL.
char **environment_entry(const char *name);

// Sets a variable to a NAME=VALUE that stays. Adding one moves the list, which not every program follows.
void environment_put(const char *name, char *entry);

// Ends in NULL, with room for one more. Returns NULL if they cannot be read.
char **program_arguments(void);

// As in argv[0] at the first call, without the folder. A program may later write its whole command line there.
const char *program_name(void);
