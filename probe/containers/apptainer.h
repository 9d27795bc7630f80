// Binds the probe into Apptainer's and Singularity's containers, where etc/apptainer-env.sh preloads it.
#pragma once

#include "runtime/runtime.h"

// Takes the runtime's own arguments, with room for one more. It may start the runtime again, and then does not return.
void apptainer_prepare(char **arguments);
