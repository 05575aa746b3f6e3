/* A concluded field run as JSON, which the caller owns, as text, and as files. `next` is borrowed. */
#pragma once

#include "base/json.h"
#include "harness/field/field.h"
#include "harness/report/text.h"

json_t *report_field_json(const FieldRun *field, const char *out, json_t *next);
void report_field_text(Text *text, const FieldRun *field, const char *out, json_t *next);

/* Makes the folder `out`, or for NULL a private one named after the page, and one in it for each variant. Returns its
 * absolute path, which the caller frees. */
char *report_field_prepare(const FieldRun *field, const char *out, GError **error);

/* Writes `report` as field-report.json, and each of its variants as VARIANT/runtime-metrics.json, for the owner alone.
 */
bool report_field_write(json_t *report, const char *out, GError **error);

/* The same for VARIANT/coverage.json and profile.json. Without a diagnostic run, it removes those of an earlier one. */
bool report_field_write_diagnoses(const FieldRun *field, const char *out, GError **error);
