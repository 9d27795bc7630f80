// Parts of the program that it names. Each thread has its own nest of them.
#pragma once

#include "redirect/routes.h"

EXPORT void commprof_begin(const char *name);
EXPORT void commprof_end(const char *name);

// Ends this thread's open regions, as the run ends.
void regions_leave_all(void);

// MPI_Pcontrol marks regions and pauses, and is not counted.
// Other tools take further arguments, which travel in these registers.
int wrap_pcontrol(word level, word first, word second, word third, word fourth, word fifth, route_register carrier,
                  double f1, double f2, double f3, double f4, double f5, double f6, double f0);
