// The wrappers of calls that the probe must know of, but does not count.
#pragma once

#include "routes.h"

// Other tools take further arguments, which travel in these registers.
int wrap_pcontrol(word level, word first, word second, word third, word fourth, word fifth, route_register carrier,
                  double f1, double f2, double f3, double f4, double f5, double f6, double f0);

int wrap_type_free(word type, route_register carrier);
