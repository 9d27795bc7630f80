// Memory for the rank's files. In a Slurm job it comes from the job's keeper, which holds it to the node's quotas, and
// is charged for it in the job's place.
#pragma once

#include "room_generated.h"
#include "runtime/runtime.h"

// Grows an open file from one size to another. Returns one of the ROOM_ constants.
int room_take(const char *path, int fd, int64_t from, int64_t size);
