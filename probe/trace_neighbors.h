// A neighbourhood collective is a receive from each source and a send to each destination.
#pragma once

#include "trace.h"

void trace_neighbors_even(struct traced call, word count, word type, word rcount, word rtype, word comm);
void trace_neighbors_gathered(struct traced call, word count, word type, word comm);
void trace_neighbors_counted(struct traced call, word counts, word type, word comm);
void trace_neighbors_typed(struct traced call, word counts, word types, word comm);
