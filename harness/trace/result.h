/* What `trace` says of one trace file or two; docs/trace.md lists the fields. */
#pragma once

#include "base/error.h"
#include "harness/report/text.h"

#include <jansson.h>

typedef struct {
    const char *name, *path;
    json_t *runs; /* the activities of each trace that was taken of its build; NULL if there is only this one */
} TraceFile;

/* Reads the files, and keeps `top` calls of each. It refuses two of different renderers. If `flames` is an array, each
 * file's is appended. The caller owns the result, which has no `next` yet. */
json_t *trace_result(const TraceFile *files, guint count, size_t top, json_t *flames, GError **error);

void trace_print(Text *text, const json_t *result);
