// The ways of communicating that are timed.
#pragma once

#include "runtime/machine.h"

// Both ranks of a pair, or for a collective all ranks, run a pattern with the same bytes and repeats.
struct trial {
    int peer; // negative for a rank without one
    int bytes, repeats;
    double pause; // long enough for a message of this size to arrive
};

struct pattern {
    const char *name;
    double (*run)(struct trial); // returns the seconds that all repeats took, as the pair's lower rank saw them
};

extern const struct pattern one_way, exchange, stream, sending, receiving, crowd;

enum { COLLECTIVES = 8 };
extern const struct pattern collectives[COLLECTIVES];

// Whether a send ends before its receive is posted. No clock is involved. Both ranks get the answer.
bool is_eager(int peer, int bytes);
