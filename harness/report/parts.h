/* What several reports show alike. The caller owns each JSON result. */
#pragma once

#include "base/json.h"
#include "harness/pairing/sample.h"
#include "harness/report/text.h"
#include "proxy/conditions.h"
#include "proxy/site.h"

/* "merged", "local" and "recorded", by DocumentMode; then NULL. */
extern const char *const document_mode_names[];

typedef struct {
    const char *label, *unit;
    double per_unit;
    int decimals;
} MetricFormat;

extern const MetricFormat metric_formats[METRIC_COUNT];

const char *row_label(Row row);

/* An object from row_key to ms. */
json_t *rows_to_json(const double rows_ms[ROW_COUNT]);

/* The network in force. `archive` and `rating` may be NULL. */
json_t *conditions_to_json(const Conditions *given, const Archive *archive, const char *rating);

/* Adds the same to the current line. */
void conditions_to_text(Text *text, const Conditions *given, const Archive *archive, const char *rating);
