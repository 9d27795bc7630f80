// The one way in which the probe comes to see calls. It exports no name of MPI's. It changes the symbol table of each
// MPI library as that is loaded, so whatever the loader or dlsym then finds there is a wrapper of just that function.
// The references that were bound before are changed to match.
#pragma once

#include "runtime/runtime.h"

// Takes in the files that were loaded since the last call. They must have been relocated.
void redirect_new_files(void);
