/* An instrument that tells what a page's scripts had run by each frame, and which of its style rules matched.
 *
 * Chrome reports a paint some tasks after its frame. So the page is held at the end of every frame that follows any
 * script, V8's counts are taken there, and the takes are sorted against the paints afterwards.
 *
 * It covers the main frame's last document. Times are in ms on the clock of DevTools, and offsets in UTF-16 code units.
 * A Coverage owns all that it points to. */
#pragma once

#include "browser/cut.h"
#include "browser/instrument.h"

/* A take gives each function's own range, then those of its blocks. The innermost range decides. A function that has
 * not run since the last take may be left out, even where the block round it has run. */
typedef struct {
    uint32_t start, end;
    bool has_run;
    bool is_function, is_named;
    double taken_ms;
} CoverageRange;

typedef struct {
    char *url; /* after redirects; the page's, for an inline one */
    bool is_sheet, is_inline;
    uint32_t size_units; /* 0 if Chrome never parsed it */
    GBytes *text;        /* UTF-8, of an inline one, or of any with `keeps_texts`; NULL if it could not be had */

    double asked_ms, arrived_ms; /* its first request; NAN for an inline one */
    bool is_in_markup;           /* the HTML parser asked for it */
    bool is_prefetch;            /* it is for later, and may be neither a script nor a sheet */

    GArray *ranges; /* CoverageRange, of a script: of each time that it was run */
    GArray *used;   /* uint32_t, of a sheet: an offset within each rule that matched, in no order */
    bool is_idle;   /* a sheet that is for other media, removed or only preloaded: what it would match is not known */
} CoverageFile;

typedef struct Probe Probe;

typedef struct {
    Instrument instrument; /* for LoadOptions; each load that uses it starts afresh */

    GPtrArray *files;      /* CoverageFile *, that came whole, in the order of asking */
    double fcp_ms, lcp_ms; /* when their frames were painted */
    double gate_ms;        /* when the gate request was sent; NAN if none was */
    bool is_exact;         /* false if this Chrome tells only when a frame was shown, which is a little later */

    /* What is not covered. */
    guint earlier_documents, frames, workers;
    uint64_t evaluated_units;

    Probe *probe; /* private */
} Coverage;

/* With `stops_at_gate`, counts are also taken as the request that LoadOptions.gate names is sent. */
Coverage *coverage_new(bool stops_at_gate, bool keeps_texts);
void coverage_free(Coverage *coverage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Coverage, coverage_free)

double coverage_cut_ms(const Coverage *coverage, Cut cut);
