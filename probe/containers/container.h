// Runtimes hand LD_PRELOAD to a container that lacks the file, where the loader would complain in every process.
#pragma once

#include "runtime/runtime.h"

// In a runtime's own process, takes the probe out of LD_PRELOAD. It is then bound in, or the report says why not.
void container_prepare(void);

// In a container, withdraws the marker which says that the probe never got there.
void container_note_arrival(void);
