// Finds libc through the loader's list of files, with no import to start from.
#pragma once

#include "runtime/runtime.h"

// Fills in `libc`, given an address in the loader's code. Returns false for any other address, or an unknown libc.
bool libc_find(word in_loader);
