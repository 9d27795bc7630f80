// The traffic of collectives: what the rank's send buffer gives, whatever algorithm moves it.
// Each rule reads only the arguments that MPI itself reads on this rank.
#pragma once

#include "call.h"

struct traffic rule_barrier(struct caller as, word comm);
struct traffic rule_broadcast(struct caller as, word count, word type, word root, word comm);
struct traffic rule_reduce(struct caller as, word count, word type, word root, word comm);
struct traffic rule_reduce_all(struct caller as, word count, word type, word comm);
struct traffic rule_reduce_scatter(struct caller as, word counts, word type, word comm);
struct traffic rule_reduce_scatter_block(struct caller as, word count, word type, word comm);
struct traffic rule_gather(struct caller as, word sbuf, word scount, word stype, word rcount, word rtype, word root,
                           word comm);
struct traffic rule_gatherv(struct caller as, word sbuf, word scount, word stype, word rcounts, word rtype, word root,
                            word comm);
struct traffic rule_scatter(struct caller as, word scount, word stype, word rcount, word rtype, word root, word comm);
struct traffic rule_scatterv(struct caller as, word scounts, word stype, word rcount, word rtype, word root, word comm);
struct traffic rule_allgather(struct caller as, word sbuf, word scount, word stype, word rcount, word rtype, word comm);
struct traffic rule_allgatherv(struct caller as, word sbuf, word scount, word stype, word rcounts, word rtype,
                               word comm);
struct traffic rule_alltoall(struct caller as, word sbuf, word scount, word stype, word rcount, word rtype, word comm);
struct traffic rule_alltoallv(struct caller as, word sbuf, word scounts, word stype, word rcounts, word rtype,
                              word comm);
struct traffic rule_alltoallw(struct caller as, word sbuf, word scounts, word stypes, word rcounts, word rtypes,
                              word comm);
struct traffic rule_neighbor_allgather(struct caller as, word count, word type, word comm);
struct traffic rule_neighbor_alltoall(struct caller as, word count, word type, word comm);
struct traffic rule_neighbor_alltoallv(struct caller as, word counts, word type, word comm);
struct traffic rule_neighbor_alltoallw(struct caller as, word counts, word types, word comm);
