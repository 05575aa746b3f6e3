/* What the checks of one page have to say, and the words that they share. */
#pragma once

#include "harness/parity/judge/render.h"

/* The most telling first. */
typedef enum {
    FINDING_CRASH,
    FINDING_URL,
    FINDING_BLANK,
    FINDING_ERROR,
    FINDING_PIXELS,
    FINDING_LCP,
    FINDING_TEXT,
    FINDING_NAMES,
    FINDING_HEIGHT,
    FINDING_UNCAPTURED, /* these two make a page UNKNOWN */
    FINDING_UNSTABLE,
    FINDING_KINDS
} FindingKind;

typedef struct {
    GPtrArray *reasons[FINDING_KINDS]; /* char * */
    GPtrArray *notes;                  /* char * */
    json_t *regions;                   /* as in page.h */
    GChecksum *signature;
    bool may_be_noise;   /* more renders of the original may show that what differs is chance */
    bool is_in_doubt;    /* nothing need differ, but more renders of the original may make it clear */
    GStringChunk *words; /* what the findings_ functions below return */
} Findings;

Findings *findings_new(void);
void findings_free(Findings *findings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Findings, findings_free)

/* Each adds a sentence, unless it has it. */
void findings_add(Findings *findings, FindingKind kind, const char *format, ...) G_GNUC_PRINTF(3, 4);
void findings_note(Findings *findings, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Makes a fact part of the signature. It must be the same in every check of the same difference. */
void findings_sign(Findings *findings, const char *what, const char *fact);

bool findings_differ(const Findings *findings);

/* A new object with the state, reasons, findings, notes, unjudged, regions and signature of page.h. */
json_t *findings_json(const Findings *findings);

const char *findings_format(Findings *findings, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The start of `text`, in quotes. A long word is left out, for it may be a part of a credential. */
const char *findings_quote(Findings *findings, const char *text);

/* Such as: h1.title "Welcome" */
const char *findings_element(Findings *findings, const char *selector, const char *text);

/* A URL's last part, without the query. */
const char *findings_file(Findings *findings, const char *url);

/* " (and 3 more)", or "" if `count` is at most 1. */
const char *findings_more(Findings *findings, guint count);
