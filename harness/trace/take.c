#include "harness/trace/take.h"

#include "base/log.h"
#include "base/url.h"
#include "harness/trace/embed.h"
#include "harness/trace/run.h"

#include <string.h>

/* What one build needs while it is traced. */
typedef struct {
    Dist *dist;
    Scrubber *scrubber;
    GPtrArray *runs; /* TracedRun * */
} Lane;

static void lane_clear(void *data)
{
    Lane *lane = data;
    g_ptr_array_unref(lane->runs);
    scrubber_free(lane->scrubber);
    dist_free(lane->dist);
}

void take_clear(Take *take)
{
    for (guint i = 0; i < TAKE_MAX_BUILDS; i++) {
        draft_free(take->builds[i].draft);
        json_decref(take->builds[i].runs);
    }
}

static bool add_lane(GArray *lanes, const Take *take, const TakenBuild *build, GError **error)
{
    const ReplayOptions *options = take->options;
    Dist *dist = dist_open(build->dist, options->archive, error);
    if (!dist)
        return false;
    Lane lane = {dist, scrubber_new(dist), g_ptr_array_new_with_free_func((GDestroyNotify)traced_run_free)};
    scrubber_add_login(lane.scrubber, options->archive, options->cookies, options->state);
    if (take->stretch.workload)
        scrubber_add_typed(lane.scrubber, take->stretch.workload);
    g_array_append_val(lanes, lane);
    return true;
}

/* Round 0 is the warm-up. The order turns round, so that a drift hits both builds alike. */
static bool play_round(Take *take, Stage *stage, GArray *lanes, guint round, GError **error)
{
    for (guint turn = 0; turn < take->count; turn++) {
        guint index = round % 2 ? take->count - 1 - turn : turn;
        TakenBuild *build = &take->builds[index];
        Lane *lane = &g_array_index(lanes, Lane, index);
        if (round)
            log_progress("Tracing %s, run %u of %u", build->name, round, take->runs);
        else
            log_progress("Warming up with %s", build->name);
        g_autoptr(TracedRun) run = traced_run(stage, index, build->name, take->stretch, round ? lane->scrubber : NULL,
                                              take->options->seed, error);
        log_progress_clear();
        if (!run)
            return false;
        if (round) {
            json_array_append(build->runs, run->activities);
            g_ptr_array_add(lane->runs, g_steal_pointer(&run));
        }
    }
    return true;
}

static int by_total(const void *left, const void *right)
{
    double a = (*(TracedRun *const *)left)->total_us, b = (*(TracedRun *const *)right)->total_us;
    return (a > b) - (a < b);
}

static json_t *warnings_of(const TracedRun *run, const Scrubber *scrubber)
{
    json_t *warnings = json_array();
    g_autofree char *starvation = load_starvation(run->spare_cores, g_get_num_processors());
    if (starvation)
        json_array_append_new(warnings, json_sprintf("%s, so ms is too large; go by CPU ms", starvation));
    const GPtrArray *errors = run->load->errors;
    if (errors->len) {
        g_autofree char *line = g_strdup_printf("the page had %u error%s, so it may have left work undone: %s",
                                                errors->len, errors->len == 1 ? "" : "s", (char *)errors->pdata[0]);
        json_array_append_new(warnings, scrubber_text(scrubber, line));
    }
    for (guint i = 0; i < run->log->misses->len; i++) {
        const Miss *miss = run->log->misses->pdata[i];
        if (g_str_has_suffix(miss->url, "/favicon.ico"))
            continue;
        g_autofree char *url = url_for_message(miss->url);
        g_autofree char *line =
            g_strdup_printf("%s %s%s got no answer from the build or a recording, so work may be missing", miss->method,
                            url, i + 1 < run->log->misses->len ? ", among others," : "");
        json_array_append_new(warnings, scrubber_text(scrubber, line));
        break;
    }
    return warnings;
}

static json_t *facts_of(const Take *take, const TakenBuild *build, const Lane *lane, const TracedRun *run)
{
    const Archive *archive = take->options->archive;
    const Workload *workload = take->stretch.workload;
    g_autofree char *phase = stretch_name(take->stretch), *page = url_for_message(run->load->final_url);
    g_autofree char *viewport = g_strdup_printf("%dx%d", archive->viewport_width ? archive->viewport_width : LOAD_WIDTH,
                                                archive->viewport_height ? archive->viewport_height : LOAD_HEIGHT);
    json_t *facts =
        json_pack("{ss so so so so ss so so}", "version", REPRISE_VERSION, "build", json_from_text(build->name), "page",
                  scrubber_text(lane->scrubber, page), "workload", json_from_text(workload ? workload->name : NULL),
                  "phase", json_from_text(phase), "viewport", viewport, "cpu",
                  json_from_number(take->options->cpu_slowdown), "warnings", warnings_of(run, lane->scrubber));
    if (workload)
        json_object_update_new(facts, json_pack("{so so}", "scrolledPx", json_from_number(run->scrolled_px), "heightPx",
                                                json_from_number(run->height_px)));
    return facts;
}

static bool write_middle_run(const Take *take, const TakenBuild *build, Lane *lane, json_t *browser, GError **error)
{
    g_ptr_array_sort(lane->runs, by_total);
    const TracedRun *run = lane->runs->pdata[(lane->runs->len - 1) / 2];
    g_autoptr(Catalog) catalog = catalog_open(build->dist, take->options->archive, error);
    if (!catalog)
        return false;
    json_t *facts = facts_of(take, build, lane, run);
    json_object_update(facts, browser);
    g_autoptr(json_t) metadata = json_pack("{ss so so}", "dataOrigin", "TraceEvents", "cpuThrottling",
                                           json_from_number(take->options->cpu_slowdown), "reprise", facts);
    embed_maps(metadata, catalog, run->scripts, json_object_get(facts, "warnings"));
    return spool_write(run->spool, metadata, build->draft, error);
}

bool trace_take(Take *take, Stage *stage, GError **error)
{
    g_autoptr(GArray) lanes = g_array_new(FALSE, FALSE, sizeof(Lane));
    g_array_set_clear_func(lanes, lane_clear);
    for (guint i = 0; i < take->count; i++) {
        take->builds[i].runs = json_array();
        if (!add_lane(lanes, take, &take->builds[i], error))
            return false;
    }
    for (guint round = 0; round <= take->runs; round++)
        if (!play_round(take, stage, lanes, round, error))
            return false;
    g_autofree char *renderer = browser_renderer(stage_browser(stage), error);
    if (!renderer)
        return false;
    g_autoptr(json_t) browser = json_pack("{so so}", "renderer", json_from_text(renderer), "chrome",
                                          json_from_text(browser_version(stage_browser(stage))));
    for (guint i = 0; i < take->count; i++)
        if (!write_middle_run(take, &take->builds[i], &g_array_index(lanes, Lane, i), browser, error))
            return false;
    for (guint i = 0; i < take->count; i++)
        if (!draft_commit(take->builds[i].draft, error))
            return false;
    return true;
}
