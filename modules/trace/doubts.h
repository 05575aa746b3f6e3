/* The warnings of a Trace: where it shows less than happened, or more than the page. */
#pragma once

#include "modules/trace/page.h"
#include "modules/trace/profiles.h"

/* A thread that worked for the page. */
typedef struct {
    Track *track;
    const Profile *profile; /* NULL if it was not sampled */
    ActivitySum sums[ACTIVITY_COUNT];
    double busy_us;
    int standing; /* the page's main thread has the highest */
} Worker;

#define doubts_add(trace, ...) g_ptr_array_add((trace)->warnings, g_strdup_printf(__VA_ARGS__))

/* `workers` has the main thread first, and the slices are in order. */
void doubts_check(const Intake *intake, const Page *page, const GArray *workers, Trace *trace);

/* Once the Trace has its sums. Sets `is_recorded`. */
void doubts_check_categories(const Intake *intake, Trace *trace);

/* Once it has its metadata. */
void doubts_check_buffers(Trace *trace);
