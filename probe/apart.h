// Work that would leave its traces in the process is done in a copy of it.
#pragma once

// Runs the function in the copy, and waits a few seconds at most. Only shared memory carries anything back.
// The program sees no SIGCHLD, none of its handlers or fork handlers run, and its waits do not find the copy.
void apart_run(void (*work)(void));
