#include "modules/trace/summary.h"

#include "modules/trace/doubts.h"
#include "modules/trace/nesting.h"
#include "modules/trace/probes.h"

#include <math.h>

/* The main thread's tree keeps this many samples, and the others as many between them. */
enum { KEPT_SAMPLES = 1000 * 1000, KEPT_EVENT_NODES = 100 * 1000 };

static void free_thread(void *data)
{
    TraceThread *thread = data;
    g_free(thread->name);
    tree_free(thread->calls);
    g_free(thread);
}

void trace_free(Trace *trace)
{
    g_ptr_array_unref(trace->threads);
    g_ptr_array_unref(trace->warnings);
    g_bytes_unref(trace->metadata);
    g_free(trace);
}

static int standing_of(const Intake *intake, const Page *page, const Worker *worker)
{
    const Track *track = worker->track;
    if (track == intake->marking_track)
        return 4;
    if (page_is_main(track))
        return g_hash_table_contains(page->top_pids, &track->pid) ? 3 : 2;
    return worker->profile != NULL;
}

static int main_first(const void *left, const void *right)
{
    const Worker *a = left, *b = right;
    if (a->standing != b->standing)
        return b->standing - a->standing;
    if (a->busy_us != b->busy_us)
        return a->busy_us < b->busy_us ? 1 : -1;
    guint samples[] = {a->profile ? profile_sample_count(a->profile) : a->track->slices->len,
                       b->profile ? profile_sample_count(b->profile) : b->track->slices->len};
    return (samples[0] < samples[1]) - (samples[0] > samples[1]);
}

static GArray *find_workers(const Intake *intake, const Page *page, GHashTable *profiles)
{
    GArray *workers = g_array_new(false, false, sizeof(Worker));
    for (guint i = 0; i < intake->tracks->len; i++) {
        Track *track = intake->tracks->pdata[i];
        bool is_own = g_hash_table_contains(page->pids, &track->pid);
        if (!is_own && !page_is_gpu(track))
            continue;
        Worker worker = {.track = track, .profile = g_hash_table_lookup(profiles, track)};
        nesting_order(intake, track);
        if (intake->marking_track)
            probes_mark(intake, track, worker.profile);
        nesting_sum(intake, track, page->pids, intake->start_mark_us, intake->end_mark_us, worker.sums);
        for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++) {
            if (!is_own && activity != ACTIVITY_RASTER)
                worker.sums[activity] = (ActivitySum){0};
            worker.busy_us += worker.sums[activity].wall_us;
        }
        worker.standing = standing_of(intake, page, &worker);
        if (is_own ? worker.profile || track->slices->len : worker.busy_us > 0)
            g_array_append_val(workers, worker);
    }
    g_array_sort(workers, main_first);
    return workers;
}

static guint64 count_samples(const Worker *worker)
{
    return worker->profile ? profile_sample_count(worker->profile) : 2 * (guint64)worker->track->slices->len;
}

static CallTree *grow_tree(const Intake *intake, const Worker *worker, guint thinning, guint *spare_nodes, Trace *trace)
{
    Strip *strip = strip_new(intake->start_mark_us, intake->end_mark_us, thinning);
    if (!worker->profile)
        return strip_finish(strip, nesting_write(intake, worker->track, strip, spare_nodes));
    guint unknown = profile_write(worker->profile, strip, thinning > 1);
    if (unknown)
        doubts_add(trace, "The trace lacks the calls of %u samples, which are shown as (unknown).", unknown);
    double start_us, end_us;
    profile_span(worker->profile, &start_us, &end_us);
    return strip_finish(strip, end_us);
}

static void add_thread(const Intake *intake, const Worker *worker, CallTree *calls, Trace *trace)
{
    const Track *track = worker->track;
    TraceThread *thread = g_new(TraceThread, 1);
    *thread = (TraceThread){.name = *track->name ? g_strdup(track->name)
                                                 : g_strdup_printf("Thread %" G_GINT64_FORMAT, track->tid),
                            .pid = track->pid,
                            .tid = track->tid,
                            .calls = calls,
                            .is_sampled = worker->profile != NULL};
    for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++) {
        ActivitySum *sum = &thread->sums[activity];
        *sum = worker->sums[activity];
        if (!intake->has_thread_clock)
            sum->cpu_us = NAN;
        trace->sums[activity].wall_us += sum->wall_us;
        trace->sums[activity].cpu_us += sum->cpu_us;
        trace->sums[activity].events += sum->events;
    }
    trace->start_us = fmin(trace->start_us, calls->start_us);
    trace->end_us = fmax(trace->end_us, calls->end_us);
    g_ptr_array_add(trace->threads, thread);
}

static void add_threads(const Intake *intake, const GArray *workers, Trace *trace)
{
    guint64 others = 0;
    for (guint i = 1; i < workers->len; i++)
        others += count_samples(&g_array_index(workers, Worker, i));
    guint spare_nodes = KEPT_EVENT_NODES;
    for (guint i = 0; i < workers->len; i++) {
        const Worker *worker = &g_array_index(workers, Worker, i);
        guint thinning = (guint)((i ? others : count_samples(worker)) / KEPT_SAMPLES) + 1;
        if (i == 0 && thinning > 1)
            doubts_add(trace, "The trace is so long that its flame chart shows only the rough order of calls.");
        add_thread(intake, worker, grow_tree(intake, worker, thinning, &spare_nodes, trace), trace);
        g_array_unref(worker->track->slices);
        worker->track->slices = g_array_new(false, false, sizeof(Slice));
    }
    if (!spare_nodes)
        doubts_add(trace, "Events nest in more than %d ways; the rest count toward the event around them.",
                   KEPT_EVENT_NODES);
}

Trace *summary_new(Intake *intake, GError **error)
{
    g_autoptr(Trace) trace = g_new(Trace, 1);
    *trace = (Trace){.start_us = isinf(intake->start_mark_us) ? INFINITY : intake->start_mark_us,
                     .end_us = isinf(intake->end_mark_us) ? -INFINITY : intake->end_mark_us,
                     .is_marked = intake->marking_track != NULL,
                     .events = intake->events,
                     .threads = g_ptr_array_new_with_free_func(free_thread),
                     .warnings = g_ptr_array_new_with_free_func(g_free)};
    if (intake->end_mark_us < intake->start_mark_us) {
        error_set(error, "its mark " TRACE_END_MARK " comes before " TRACE_START_MARK);
        return NULL;
    }
    g_auto(Page) page = page_find(intake);
    g_autoptr(GHashTable) profiles = profiles_by_track(intake->profiles, trace->warnings);
    g_autoptr(GArray) workers = find_workers(intake, &page, profiles);
    if (!workers->len) {
        error_set(error, "it is a trace that shows no work of a page: record it with the category %s",
                  activity_category(ACTIVITY_SCRIPT));
        return NULL;
    }
    doubts_check(intake, &page, workers, trace);
    add_threads(intake, workers, trace);
    doubts_check_categories(intake, trace);
    return g_steal_pointer(&trace);
}
