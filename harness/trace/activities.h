/* A trace's time by activity, as JSON and as text. The caller owns each result. */
#pragma once

#include "harness/report/text.h"
#include "modules/trace/trace.h"

/* {"script": {ms, cpuMs, events}, "style": ...}. What the trace did not record is null. */
json_t *trace_activities_json(const Trace *trace);

/* [{name, pid, tid, activities}], the page's main thread first. */
json_t *trace_threads_json(const Trace *trace);

/* From the name of each activity and each figure to what it means. */
json_t *trace_meanings_json(void);

/* For people, such as "image decode". */
const char *trace_activity_phrase(Activity activity);

/* A table of what the first two return, with the thread that did most of each. `threads` may be NULL. */
void trace_print_activities(Text *text, const json_t *activities, const json_t *threads);
void trace_print_meanings(Text *text);
