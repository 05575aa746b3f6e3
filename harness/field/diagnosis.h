/* The diagnostic run of one deployed variant: a load for coverage, and another for a profile, as counting each call
 * slows some code far more than other. Nothing in it bears on a verdict. */
#pragma once

#include "browser/cut.h"
#include "harness/field/redactor.h"

#include <jansson.h>

/* It owns all three. Each file is as the lab writes it, with `valid` and `field`; if its load was not valid, it has
 * only those and `invalidReason`. */
typedef struct {
    json_t *coverage, *profile; /* NULL without a diagnostic run */
    char *build_problem;        /* why the variant's build could not be used, or NULL */
} Diagnosis;

void diagnosis_clear(Diagnosis *diagnosis);

/* All is borrowed. */
typedef struct {
    const char *name;
    const char *build;   /* or NULL */
    LoadOptions options; /* `gate` is a part of the real URL */
    Cut cut;
    const Redactor *redactor;

    /* It must have told `redactor` of the load's secrets when it returns. */
    Load *(*load)(void *data, const LoadOptions *options, GError **error);
    void *data;
} Patient;

/* Fails only if it is interrupted. */
bool diagnosis_take(Diagnosis *diagnosis, const Patient *patient, GError **error);
