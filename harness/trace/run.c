#include "harness/trace/run.h"

#include "base/log.h"
#include "browser/tracing.h"
#include "browser/workload/play.h"
#include "harness/trace/activities.h"
#include "harness/trace/embed.h"

/* V8 writes its samples in batches, and the last is lost when the trace ends. */
enum { SAMPLER_MS = 150 };

typedef struct {
    Stretch stretch;
    Spool *spool; /* NULL: nothing is traced */
    bool is_tracing;
    Instrument played; /* no hooks for the load */
} Tracer;

/* In a world of its own, as the page may have replaced the console. */
static bool mark(Tab *tab, const char *name, GError **error)
{
    json_t *params = json_pack("{ss ss}", "frameId", tab->id, "worldName", "reprise-marks");
    g_autoptr(json_t) world = tab_call(tab, "Page.createIsolatedWorld", params, error);
    g_autofree char *call = g_strdup_printf("console.timeStamp('%s')\n//# sourceURL=reprise:mark", name);
    return world &&
           tab_run(tab, "Runtime.evaluate",
                   json_pack("{ss sO?}", "expression", call, "contextId", json_object_get(world, "executionContextId")),
                   error);
}

static bool begin(Tracer *tracer, Tab *tab, GError **error)
{
    if (!tracer->spool)
        return true;
    tracer->is_tracing = tracing_start_timeline(tab->devtools, tab->session, error);
    if (!tracer->is_tracing || !tracer->stretch.workload)
        return tracer->is_tracing;
    /* V8 starts to sample only once the thread runs a script. */
    return mark(tab, "reprise:sampling", error) && devtools_wait(tab->devtools, SAMPLER_MS, error) &&
           mark(tab, TRACE_START_MARK, error);
}

static bool conclude(Tracer *tracer, Tab *tab, GError **error)
{
    if (!tracer->spool)
        return true;
    if (!mark(tab, TRACE_END_MARK, error) || !devtools_wait(tab->devtools, SAMPLER_MS, error))
        return false;
    tracer->is_tracing = false;
    return tracing_end_timeline(tab->devtools, tab->session, spool_take, tracer->spool, error);
}

static bool before_phase(void *data, Tab *tab, guint phase, GError **error)
{
    Tracer *tracer = data;
    return phase != tracer->stretch.first || begin(tracer, tab, error);
}

static bool after_phase(void *data, Tab *tab, guint phase, GError **error)
{
    Tracer *tracer = data;
    return phase != tracer->stretch.last || conclude(tracer, tab, error);
}

static bool start(void *data, Tab *tab, GError **error)
{
    Tracer *tracer = data;
    return tracer->stretch.workload || begin(tracer, tab, error);
}

static bool use(void *data, Tab *tab, GError **error)
{
    Tracer *tracer = data;
    return tracer->stretch.workload ? tracer->played.use(tracer->played.data, tab, error)
                                    : conclude(tracer, tab, error);
}

static void end(void *data, Tab *tab)
{
    if (((Tracer *)data)->is_tracing && !devtools_is_broken(tab->devtools))
        tracing_end_timeline(tab->devtools, tab->session, NULL, NULL, NULL);
}

void traced_run_free(TracedRun *run)
{
    if (!run)
        return;
    spool_free(run->spool);
    json_decref(run->activities);
    g_clear_pointer(&run->scripts, g_ptr_array_unref);
    load_free(run->load);
    g_clear_pointer(&run->log, server_log_free);
    g_free(run);
}

static bool note_work(TracedRun *run, const Stage *stage, const char *name, Stretch stretch, Playing *playing,
                      GError **error)
{
    stage_mask(stage, &playing->rejection);
    if (playing->rejection)
        return error_set(error, "the run of %s is rejected, so it has no trace and no sums: %s", name,
                         playing->rejection);
    run->spare_cores = playing->spare_cores;
    for (guint i = stretch.first; i <= stretch.last; i++) {
        const PhaseReading *reading = &g_array_index(playing->phases, PhaseReading, i);
        run->scrolled_px += reading->scrolled_px;
        run->height_px = reading->height_px;
    }
    return true;
}

static bool sum_up(TracedRun *run, GError **error)
{
    g_autoptr(Trace) trace = spool_read(run->spool, error);
    if (!trace)
        return false;
    run->activities = trace_activities_json(trace);
    run->scripts = embed_list_scripts(trace);
    for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++)
        run->total_us += trace->sums[activity].wall_us;
    return true;
}

static TracedRun *try_once(Stage *stage, guint dist, const char *name, Stretch stretch, const Scrubber *scrubber,
                           uint64_t seed, GError **error)
{
    g_autoptr(TracedRun) run = g_new0(TracedRun, 1);
    if (scrubber && !(run->spool = spool_new(scrubber, error)))
        return NULL;
    Tracer tracer = {.stretch = stretch, .spool = run->spool};
    g_auto(Player) player = {.workload = stretch.workload,
                             .phases = stretch.last + 1,
                             .before_phase = before_phase,
                             .after_phase = after_phase,
                             .data = &tracer};
    if (stretch.workload)
        tracer.played = player_instrument(&player);
    LoadOptions options = stage_load_options(stage, seed);
    options.instrument = &(Instrument){.start = start, .use = use, .end = end, .data = &tracer, .names_scripts = true};
    if (!(run->load = stage_load(stage, dist, &options, &run->log, error)))
        return NULL;
    run->spare_cores = run->load->spare_cores;
    bool is_done = (!stretch.workload || note_work(run, stage, name, stretch, player.playing, error)) &&
                   (!scrubber || sum_up(run, error));
    return is_done ? g_steal_pointer(&run) : NULL;
}

TracedRun *traced_run(Stage *stage, guint dist, const char *name, Stretch stretch, const Scrubber *scrubber,
                      uint64_t seed, GError **error)
{
    for (int attempt = 1;; attempt++) {
        g_autoptr(GError) cause = NULL;
        TracedRun *run = try_once(stage, dist, name, stretch, scrubber, seed, &cause);
        if (run)
            return run;
        bool is_invalid = g_error_matches(cause, REPRISE_ERROR, ERROR_INVALID_LOAD);
        if (attempt == LOAD_ATTEMPTS || !is_invalid) {
            if (is_invalid)
                g_prefix_error(&cause, "no valid run of %s in %d attempts: ", name, LOAD_ATTEMPTS);
            g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
        log_line("running %s again, as %s", name, cause->message);
    }
}
