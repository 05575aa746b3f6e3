#include "modules/trace/doubts.h"

#include "modules/trace/nesting.h"

/* Less than this is not worth a warning. */
#define NOTABLE_US 10e3
#define NOTABLE_SHARE 0.1

/* With DevTools' own categories, the GPU process says for whom it worked but not at what. */
static void check_gpu(const Intake *intake, const Page *page, const GArray *workers, Trace *trace)
{
    for (guint i = 0; i < workers->len; i++) {
        const Worker *worker = &g_array_index(workers, Worker, i);
        if (page_is_gpu(worker->track) && worker->sums[ACTIVITY_RASTER].wall_us > 0)
            return;
    }
    double busy_us = 0;
    for (guint i = 0; i < intake->tracks->len; i++) {
        const GArray *slices = ((const Track *)intake->tracks->pdata[i])->slices;
        for (guint j = 0; j < slices->len; j++) {
            const Slice *slice = &g_array_index(slices, Slice, j);
            const gint64 *client = &intake_label(intake, slice)->client_pid;
            if (*client && g_hash_table_contains(page->pids, client))
                busy_us +=
                    MAX(MIN(slice->end_us, intake->end_mark_us) - MAX(slice->start_us, intake->start_mark_us), 0);
        }
    }
    if (busy_us >= NOTABLE_US)
        doubts_add(trace,
                   "The GPU process worked %.0f ms for the page, which is in no sum. Raster there is counted only with "
                   "the category gpu.",
                   busy_us / 1000);
}

/* The sampler starts after the trace does, and its last samples may never be written. */
static void check_sampling(const Intake *intake, const Page *page, const Worker *worker, Trace *trace)
{
    if (!worker->profile)
        return;
    double start_us, end_us;
    ActivitySum sampled[ACTIVITY_COUNT] = {0};
    profile_span(worker->profile, &start_us, &end_us);
    nesting_sum(intake, worker->track, page->pids, MAX(start_us, intake->start_mark_us),
                MIN(end_us, intake->end_mark_us), sampled);
    double all_us = worker->sums[ACTIVITY_SCRIPT].wall_us, missed_us = all_us - sampled[ACTIVITY_SCRIPT].wall_us;
    if (missed_us >= NOTABLE_US && missed_us >= all_us * NOTABLE_SHARE)
        doubts_add(trace,
                   "Of the main thread's %.0f ms of script, %.0f ms ran before or after its samples: that is in the "
                   "sums, but not in the calls.",
                   all_us / 1000, missed_us / 1000);
}

void doubts_check_categories(const Intake *intake, Trace *trace)
{
    for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++)
        trace->is_recorded[activity] = intake->has_category[activity] || trace->sums[activity].wall_us > 0;
    bool is_told[ACTIVITY_COUNT] = {0};
    for (Activity first = 0; first < ACTIVITY_COUNT; first++) {
        g_autoptr(GString) keys = g_string_new(NULL);
        for (Activity each = first; each < ACTIVITY_COUNT; each++) {
            if (trace->is_recorded[each] || is_told[each] ||
                !g_str_equal(activity_category(each), activity_category(first)))
                continue;
            g_string_append_printf(keys, "%s%s", keys->len ? ", " : "", activity_key(each));
            is_told[each] = true;
        }
        if (keys->len)
            doubts_add(trace, "Not measured: %s. The trace has no event of the category %s.", keys->str,
                       activity_category(first));
    }
}

void doubts_check(const Intake *intake, const Page *page, const GArray *workers, Trace *trace)
{
    guint renderers = 0;
    for (guint i = 0; i < workers->len; i++) {
        const Worker *worker = &g_array_index(workers, Worker, i);
        renderers += page_is_main(worker->track) && worker->busy_us > 0;
    }
    if (!page->is_named && renderers > 1)
        doubts_add(trace, "The trace does not say which page it is of, so the sums are of %u processes.", renderers);
    check_gpu(intake, page, workers, trace);
    check_sampling(intake, page, &g_array_index(workers, Worker, 0), trace);
    trace->has_lost_events = intake->has_lost_events;
    if (intake->damaged_events)
        doubts_add(trace, "Events with no usable time or duration are left out: %" G_GUINT64_FORMAT ".",
                   intake->damaged_events);
}

void doubts_check_buffers(Trace *trace)
{
    g_autoptr(json_t) counts = trace_metadata(trace, "trace_processor_stats");
    const json_t *buffers = json_object_get(counts, "traced_buf");
    double lost = 0;
    for (size_t i = 0; i < json_array_size(buffers); i++)
        lost += json_number_at(json_array_get(buffers, i), "chunks_discarded", 0) +
                json_number_at(json_array_get(buffers, i), "chunks_overwritten", 0);
    trace->has_lost_events |= lost > 0;
    if (trace->has_lost_events)
        doubts_add(trace, "Chrome's trace buffer was full, so events are missing and the sums are too low.");
}
