/* Where a result goes: to the ledger, to --report, and to stdout as text, JSON or Markdown. */
#pragma once

#include "base/draft.h"
#include "harness/cli/command.h"
#include "harness/ledger/provenance.h"
#include "harness/report/text.h"
#include "harness/sweep/sweep.h"

#define OUTLET_FLAGS FLAG_REPORT, FLAG_MARKDOWN, FLAG_LABEL, FLAG_JSON

enum { OUTLET_MAX_LABEL_BYTES = 255 };

typedef struct {
    const Arguments *arguments; /* borrowed */
    Draft *report;              /* NULL without --report */
} Outlet;

/* Call it before measuring: it refuses what could not be delivered. */
Outlet *outlet_new(const Arguments *arguments, GError **error);
void outlet_free(Outlet *outlet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outlet, outlet_free)

/* Only the report, if one was asked for. A failure is logged. */
bool outlet_write_report(const Outlet *outlet, const json_t *result, const json_t *pictures);

/* Adds the label to `result`, and tries every destination, whichever fails. `pictures` are only for a report. It
 * returns `judged` with --exit-code. A report that fails is logged and gives STATUS_ERROR with no `error`, so that
 * stdout holds the result alone; a ledger that fails is only logged. */
Status outlet_send(const Outlet *outlet, const Provenance *provenance, json_t *result, const Text *text,
                   const json_t *pictures, Status judged, GError **error);

/* The same for a concluded sweep or plain replay. `again` is as for report_sweep_json, or next_for_replay. */
Status outlet_send_sweep(const Outlet *outlet, const Provenance *provenance, const Sweep *sweep, const char *again,
                         GError **error);
