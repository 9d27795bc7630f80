// The process's threads and descriptors, as /proc lists them.
#pragma once

void proc_each_thread(void (*visit)(int thread, void *state), void *state);

// Takes a system call for each open descriptor.
unsigned proc_perf_descriptors(void);
