// What the kernel says of the process. One thread at a time may call these.
#pragma once

#include "runtime/runtime.h"

void usage_start(void);
void usage_read(void);
