// musl does not announce new libraries. But a program must look a symbol up before it can call into one.
#pragma once

#include "runtime/runtime.h"

// Has each dlsym redirect the new files first.
void lookups_watch(void);
