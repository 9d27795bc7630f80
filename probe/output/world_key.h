// A name that the ranks of one MPI_COMM_WORLD share, found without sending a message.
#pragma once

#include "runtime/runtime.h"

// Call it before MPI starts, which may change the environment. The key is empty under an unknown launcher.
void world_key(char *key, size_t size);
