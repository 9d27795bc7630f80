// An MPI that is linked into the executable is called without the loader, so the probe can only say that it is there.
#pragma once

#include "runtime/runtime.h"

// Goes by the executable's symbols. If it has none or very many, and a launcher has started it, MPI's messages tell.
bool static_mpi_is_linked_in(void);
