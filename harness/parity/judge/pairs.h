/* Which element of one capture is which of another, though some were added, lost, wrapped or renamed. */
#pragma once

#include "harness/parity/judge/render.h"

/* The index of an element in each capture, or -1 for one that only the other has. */
typedef struct {
    int before, after;
} Pair;

/* A Pair for each element of either, in document order. The caller owns the array. */
GArray *pairs_find(const Capture *before, const Capture *after);
