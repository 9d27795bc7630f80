// Apptainer hands LD_PRELOAD to a container that lacks the file, where the loader complains in every process.
#pragma once

// In the runtime's own process, takes the probe out of LD_PRELOAD, and binds it in if that is wanted.
void container_prepare(int count, char **arguments);
