// The side of freed.h that frees a handle. These run before MPI has checked the argument.
#pragma once

#include "mpi/call.h"
#include "redirect/routes.h"

void rule_free_comm(struct caller as, word comm);

// MPI_Type_free is not counted.
int wrap_type_free(word type, route_register carrier);
