// Persistent requests, whose traffic is known at their creation and happens at each MPI_Start.
#pragma once

#include "mpi/call.h"

void request_remember(word request, struct traffic traffic);

void rule_forget_request(struct caller as, word request);

// MPI may hand back another request than it was given, so the handles are noted before the call as well.
void rule_start_all_before(struct caller as, word count, word requests);
struct traffic rule_start_all(struct caller as, word count, word requests);
void rule_start_before(struct caller as, word request);
struct traffic rule_start(struct caller as, word request);

// What a request of the call that has just started them was before.
word request_before_start(word requests, int index);
