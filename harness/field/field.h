/* A field run: the variants of a deployed site, loaded in turn over the real network, then compared.
 *
 *   field_new -> field_measure -> field_conclude
 *
 * A FieldRun owns all that it points to, but for what its options borrow. Only the options hold an unredacted URL.
 */
#pragma once

#include "harness/config/config.h"
#include "harness/field/diagnosis.h"
#include "harness/field/outliers.h"
#include "harness/field/redactor.h"

enum { FIELD_RUNS = 6 };

typedef struct {
    BrowserOptions browser;
    LoadOptions load;          /* url, cookies, state, headers, block, ignore_lcp, gate, settle_ms, timeout_ms */
    const GPtrArray *variants; /* ConfigVariant *; at least one */
    const GPtrArray *redact;   /* GRegex *, or NULL */
    Rule rule;
    bool allow_busy;
    bool diagnoses; /* each variant gets a diagnostic run, up to `cut` */
    Cut cut;
} FieldOptions;

typedef struct {
    FieldOptions options;
    Trial *trial;
    Redactor *redactor;
    char **fingerprints;  /* for each variant, reading_fingerprint; NULL if unknown */
    Diagnosis *diagnoses; /* for each variant */
    char *chrome_version, *renderer;
    GPtrArray *outliers; /* Outliers *, from field_conclude: one for each variant after the first */
} FieldRun;

FieldRun *field_new(const FieldOptions *options);
void field_free(FieldRun *field);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FieldRun, field_free)

/* Launches or attaches to Chrome, plays the rounds, and then makes the diagnostic runs. */
bool field_measure(FieldRun *field, GError **error);

/* Makes the run invalid if `fingerprint`, of a variant after the rounds, is no longer its own but another's. */
void field_check_fingerprint(FieldRun *field, guint index, const char *fingerprint);

/* Summarises, compares and warns, once all loads are in. */
void field_conclude(FieldRun *field);
