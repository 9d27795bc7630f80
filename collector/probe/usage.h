// What the kernel says of the process. One thread at a time may call these.
#pragma once

#include <stdint.h>

void usage_start(void);
void usage_read(void);

// Keeps the probe's own reading out of the program's I/O.
void usage_discount(uint64_t bytes);
