/* What the parts of a view's JSON share. The caller owns each result. */
#pragma once

#include "harness/view/view.h"

json_t *rows_ms(double time_us);

/* {name, file, line, column} */
json_t *rows_function(const Function *function);

/* The least total that passes the filter. */
double rows_min_us(const View *view, ViewFilter filter);

/* What `reprise trace` noted of the run; NULL for any other file. */
json_t *rows_facts(const View *view);

/* What the trace says it was drawn with, or null. */
json_t *rows_renderer(const View *view);

/* Adds `scripts`, and the `warnings` on them and on the file. */
void rows_add_notes(json_t *result, const View *view);
