// Persistent requests, whose traffic is known at their creation and happens at each MPI_Start.
#pragma once

#include "call.h"

void request_remember(struct caller as, word request, struct traffic traffic);

void rule_forget_request(struct caller as, word request);
struct traffic rule_start(struct caller as, word request);
struct traffic rule_start_all(struct caller as, word count, word requests);
