// MPI_T performance variables. One thread at a time may call these, within mpit_enter.
#pragma once

#include "allow_list.h"

void variables_open(struct allow_list list);
void variables_read(void);

// Before MPI ends.
void variables_close(void);
