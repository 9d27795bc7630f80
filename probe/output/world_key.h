// A name that the ranks of one MPI_COMM_WORLD share, found without sending a message.
#pragma once

#include "runtime/runtime.h"

// Call it before MPI starts, which may change the environment. The key is empty under an unknown launcher.
void world_key(char *key, size_t size);

// For a program that may start a rank in a PID namespace of its own, from where the key could not be found.
void world_key_hand_down(void);
