/* The odd pairs and the two-humped builds of a comparison. Nothing is left out of a verdict for being here. */
#pragma once

#include "harness/pairing/trial.h"
#include "harness/stats/shape.h"

typedef struct {
    guint round;
    Metric paint;
    double delta_ms, usual_ms;
} OddPair;

typedef struct {
    const Variant *variant;
    Metric paint;
    Humps humps;
} TwoHumps;

typedef struct {
    GArray *odd_pairs;  /* OddPair, by round; owned */
    Comparison without; /* over the other pairs */
    GArray *two_humps;  /* TwoHumps; owned */
} Noise;

/* Of `candidate` against the base of the concluded `trial`, which must outlive the result. */
Noise *noise_find(const Trial *trial, const Variant *candidate);
void noise_free(Noise *noise);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Noise, noise_free)
