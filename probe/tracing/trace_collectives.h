// The actions of collectives. What a rank receives is what its receive buffer takes, its own block too.
#pragma once

#include "trace.h"

// For one that receives as much as it sends.
void trace_even(struct traced call, uint64_t operation, struct traffic traffic, word comm);
void trace_broadcast(struct traced call, struct traffic traffic, word count, word type, word root, word comm);
void trace_reduce(struct traced call, struct traffic traffic, word count, word type, word root, word comm);
void trace_reduce_scatter(struct traced call, struct traffic traffic, word counts, word type, word comm);
void trace_reduce_scatter_block(struct traced call, struct traffic traffic, word count, word type, word comm);
void trace_gather(struct traced call, struct traffic traffic, word rcount, word rtype, word root, word comm);
void trace_gatherv(struct traced call, struct traffic traffic, word rcounts, word rtype, word root, word comm);
void trace_scatter(struct traced call, struct traffic traffic, word rcount, word rtype, word root, word comm);
void trace_scatterv(struct traced call, struct traffic traffic, word scounts, word stype, word rcount, word rtype,
                    word root, word comm);
void trace_from_all(struct traced call, uint64_t operation, struct traffic traffic, word rcount, word rtype, word comm);
void trace_from_each(struct traced call, uint64_t operation, struct traffic traffic, word rcounts, word rtype,
                     word comm);
void trace_alltoallw(struct traced call, struct traffic traffic, word rcounts, word rtypes, word comm);

// Making a communicator is a collective of its parent, or of its own members if it has none.
void trace_derive(struct traced call, word parent);
void trace_derive_later(struct traced call, word parent, word created);
void trace_assemble(struct traced call, word created);
