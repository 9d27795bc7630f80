// A neighbourhood collective is a receive from each source and a send to each destination.
#pragma once

#include "trace.h"

// Whether each destination has a count of its own, or a type too.
enum block_sizes { SAME_SIZE, OWN_COUNTS, OWN_TYPES };

void trace_neighbors(struct traced call, enum block_sizes sizes, word count, word type, word comm);

void trace_neighbors_even(struct traced call, word count, word type, word rcount, word rtype, word comm);
