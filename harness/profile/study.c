#include "browser/profiler.h"
#include "harness/lab/check.h"
#include "harness/profile/scripts.h"

#include <math.h>

enum {
    NAMED_ROWS = 5,     /* in a check's summary */
    IMAGE_WAIT_MS = 100 /* an LCP this soon after its image came has waited for it */
};

typedef struct {
    const Study *study;
    const Profiler *profiler;
    const Load *load;
    const CallTree *tree;
    Scripts *scripts;
    Cut cut;
    Work *work;
    json_t *result;
} Reading;

static json_t *ms(double time_us)
{
    return json_from_number(time_us / 1000);
}

static double cut_ms(const Reading *reading, Cut cut)
{
    return profiler_cut_ms(reading->profiler, cut, reading->load, reading->study->options.gate);
}

static Work *work_until(const Reading *reading, Cut cut)
{
    double until_us = reading->load->origin_us + cut_ms(reading, cut) * 1000;
    return work_attribute(reading->tree, until_us, scripts_find, reading->scripts);
}

static double sum_us(const Work *work, WorkKind first, WorkKind last)
{
    double total_us = 0;
    for (guint i = 0; i < work->rows->len; i++) {
        const WorkRow *row = work->rows->pdata[i];
        total_us += row->kind >= first && row->kind <= last ? row->self_us : 0;
    }
    return total_us;
}

static double script_ms_until(const Reading *reading, Cut cut)
{
    g_autoptr(Work) work = work_until(reading, cut);
    return (work->total_us - sum_us(work, WORK_ENGINE, WORK_ENGINE)) / 1000;
}

static bool lcp_waited_for_early_image(const Load *load)
{
    for (guint i = 0; load->lcp_url && i < load->requests->len; i++) {
        const LoadRequest *request = load->requests->pdata[i];
        if (g_str_equal(request->url, load->lcp_url))
            return request->start_ms < load->fcp_ms && load->lcp_ms - request->end_ms < IMAGE_WAIT_MS;
    }
    return false;
}

static void G_GNUC_PRINTF(2, 3) warn(Reading *reading, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *line = g_strdup_vprintf(format, values);
    va_end(values);
    json_array_append_new(json_object_get(reading->result, "warnings"), json_from_text(line));
}

static void choose_cut(Reading *reading)
{
    const Load *load = reading->load;
    if (reading->cut != CUT_AUTO && reading->cut != CUT_FCP)
        return;
    double before_ms = script_ms_until(reading, CUT_FCP);
    double between_ms = load->lcp_ms > load->fcp_ms ? script_ms_until(reading, CUT_LCP) - before_ms : 0;
    if (reading->cut == CUT_AUTO && between_ms > before_ms && !lcp_waited_for_early_image(load)) {
        reading->cut = CUT_LCP;
        warn(reading,
             "a shell painted before the app rendered, so this is up to the LCP: scripts ran for %.0f ms before the "
             "FCP, and %.0f ms between the two",
             before_ms, between_ms);
    } else if (between_ms >= PROFILE_LEAD_MS) {
        warn(reading, "scripts ran for %.0f ms more between the FCP and the LCP; --cut lcp counts that too",
             between_ms);
    }
}

static void warn_of_load(Reading *reading)
{
    if (reading->profiler->documents > 1)
        warn(reading, "the page sent the browser on to another, and only the last was sampled, from %.0f ms",
             (reading->tree->start_us - reading->load->origin_us) / 1000);
    if (reading->load->errors->len)
        warn(reading, "the page threw or logged %u error%s, so it may have done less than it should",
             reading->load->errors->len, reading->load->errors->len == 1 ? "" : "s");
    g_autofree char *starvation = load_starvation(reading->load->spare_cores, g_get_num_processors());
    if (starvation)
        warn(reading, "%s, so the times are too long", starvation);
}

static const char *cure_of(const Reading *reading, const WorkRow *row)
{
    switch (row->kind) {
    case WORK_TOP_LEVEL:
        return "several modules share a line; profile a build that is not minified";
    case WORK_UNMAPPED:
        return "its source map says nothing of this code; have each plugin that adds or changes code give a map";
    case WORK_INLINE:
        return "a script in the page itself; move it into a module to see what it does";
    case WORK_EXTERNAL:
        return "not the page's own; see whether it can load after the paint";
    default:
        /* A served script's problem may quote its text. */
        return reading->study->is_served
                   ? "no source map fits it; give the variant a `build` of the same commit, with source maps"
               : row->chunk ? row->chunk->map_problem
                            : "it is not a script of the build";
    }
}

static json_t *row_to_json(const Reading *reading, const WorkRow *row)
{
    if (row->kind == WORK_ENGINE)
        return json_pack("{ss so}", "name", row->name, "selfMs", ms(row->self_us));
    if (row->kind == WORK_SOURCE)
        return json_pack("{so so so so sb}", "source", json_from_text(row->name), "selfMs", ms(row->self_us), "chunks",
                         json_from_texts(row->scripts), "package", json_from_text(row->source->package), "framework",
                         row->source->is_runtime);
    return json_pack("{ss so so ss? so}", "kind", work_kind_key(row->kind), "script", json_from_text(row->name),
                     "selfMs", ms(row->self_us), "map", row->chunk ? map_state_key(row->chunk->map_state) : NULL,
                     "reason", json_from_text(cure_of(reading, row)));
}

typedef struct {
    const char *name; /* NULL for the app's own code */
    double self_us;
    int modules;
} Package;

static int by_weight(const void *left, const void *right)
{
    const Package *a = *(Package *const *)left, *b = *(Package *const *)right;
    return (a->self_us < b->self_us) - (a->self_us > b->self_us);
}

static json_t *packages_to_json(const Work *work)
{
    g_autoptr(GPtrArray) packages = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < work->rows->len; i++) {
        const WorkRow *row = work->rows->pdata[i];
        if (row->kind != WORK_SOURCE)
            continue;
        char *name = row->source->package || !row->source->is_runtime ? row->source->package : "(bundler)";
        char *key = name ? name : "";
        Package *package = g_hash_table_lookup(named, key);
        if (!package) {
            package = g_memdup2(&(Package){.name = name}, sizeof(Package));
            g_hash_table_insert(named, key, package);
            g_ptr_array_add(packages, package);
        }
        package->self_us += row->self_us;
        package->modules++;
    }
    g_ptr_array_sort(packages, by_weight);
    json_t *json = json_array();
    for (guint i = 0; i < packages->len; i++) {
        const Package *package = packages->pdata[i];
        json_array_append_new(json, json_pack("{so so si}", "package", json_from_text(package->name), "selfMs",
                                              ms(package->self_us), "modules", package->modules));
    }
    return json;
}

/* Names the heaviest sources, or unattributed rows, that reach the threshold. Returns the first, or NULL. */
static const WorkRow *list_heavy(const Work *work, bool sources, GString *names)
{
    const WorkRow *first = NULL;
    guint count = 0;
    for (guint i = 0; i < work->rows->len; i++) {
        const WorkRow *row = work->rows->pdata[i];
        if (row->self_us < PROFILE_LEAD_MS * 1000 || row->kind == WORK_ENGINE || (row->kind == WORK_SOURCE) != sources)
            continue;
        first = first ? first : row;
        if (count++ >= NAMED_ROWS)
            continue;
        g_string_append_printf(names, "%s%s %.0f ms", names->len ? ", " : "", row->name, row->self_us / 1000);
        if (!sources || row->source->is_runtime)
            g_string_append_printf(names, " (%s)", sources ? "framework" : work_kind_key(row->kind));
    }
    if (count > NAMED_ROWS)
        g_string_append_printf(names, ", and %u more", count - NAMED_ROWS);
    return first;
}

static void add_checks(Reading *reading)
{
    g_autoptr(GString) sources = g_string_new(NULL), others = g_string_new(NULL);
    const WorkRow *lead = list_heavy(reading->work, true, sources), *doubt = list_heavy(reading->work, false, others);
    const char *moment = cut_phrase(reading->cut);
    /* A sample counts the time for which the page was kept off its core too. */
    g_autofree char *starvation = load_starvation(reading->load->spare_cores, g_get_num_processors());
    if (lead && starvation && lead->self_us < 4 * PROFILE_LEAD_MS * 1000)
        check_add(reading->result, "boot-cpu", CHECK_UNKNOWN, "close other programs, and run: reprise profile",
                  "%s, which may be all there is to %s", starvation, sources->str);
    else if (lead)
        check_add(reading->result, "boot-cpu", CHECK_OPEN,
                  "see whether the first render needs each; defer or shrink what it does not, and compare FCP and LCP "
                  "with `reprise scan`",
                  "CPU before %s: %s", moment, sources->str);
    g_autofree char *cure = doubt ? g_strdup_printf("%s: %s", doubt->name, cure_of(reading, doubt)) : NULL;
    if (doubt)
        check_add(reading->result, lead ? "unattributed-cpu" : "boot-cpu", CHECK_UNKNOWN, cure,
                  "CPU before %s that no source can be named for: %s", moment, others->str);
    if (!lead && !doubt)
        check_add(reading->result, "boot-cpu", CHECK_CLEAR, NULL, "no source%s takes %d ms of CPU before %s",
                  reading->profiler->documents > 1 ? " of the last page" : "", PROFILE_LEAD_MS, moment);
}

static void add_figures(Reading *reading)
{
    const Load *load = reading->load;
    const Work *work = reading->work;
    json_object_update_new(
        reading->result,
        json_pack("{ss so so so so so si sI so so so so so s[] so s[] s[]}", "cut", cut_key(reading->cut), "startMs",
                  ms(reading->tree->start_us - load->origin_us), "cutMs",
                  json_from_number(cut_ms(reading, reading->cut)), "fcpMs", json_from_number(load->fcp_ms), "lcpMs",
                  json_from_number(load->lcp_ms), "cpuSlowdown",
                  json_from_number(fmax(reading->study->options.cpu_slowdown, 1)), "intervalUs", PROFILER_INTERVAL_US,
                  "samples", (json_int_t)work->samples, "totalMs", ms(work->total_us), "sourceMs",
                  ms(sum_us(work, WORK_SOURCE, WORK_SOURCE)), "engineMs", ms(sum_us(work, WORK_ENGINE, WORK_ENGINE)),
                  "unattributedMs", ms(sum_us(work, WORK_TOP_LEVEL, WORK_EXTERNAL)), "idleMs", ms(work->idle_us),
                  "modules", "packages", packages_to_json(work), "unattributed", "engine"));
    for (guint i = 0; i < work->rows->len; i++) {
        const WorkRow *row = work->rows->pdata[i];
        const char *list = row->kind == WORK_SOURCE ? "modules" : row->kind == WORK_ENGINE ? "engine" : "unattributed";
        json_array_append_new(json_object_get(reading->result, list), row_to_json(reading, row));
    }
}

/* A profile that misses the cut would read as a page with no work. */
static CallTree *read_tree(const Reading *reading, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *text = json_dumps(reading->profiler->profile, JSON_COMPACT);
    g_autoptr(CallTree) tree = tree_parse(text ? text : "", text ? strlen(text) : 0, &cause);
    double until_us = reading->load->origin_us + cut_ms(reading, reading->cut) * 1000;
    if (!tree)
        g_set_error(error, REPRISE_ERROR, ERROR_INVALID_LOAD, "Chrome's profile cannot be read, as %s", cause->message);
    else if (isnan(until_us))
        g_set_error(error, REPRISE_ERROR, ERROR_INVALID_LOAD, "the load never got to %s; give another --cut",
                    cut_phrase(reading->cut));
    else if (!tree->samples->len || until_us < tree->start_us || until_us > tree->end_us)
        g_set_error(error, REPRISE_ERROR, ERROR_INVALID_LOAD,
                    "the profile of the last page does not span %s; give another --cut", cut_phrase(reading->cut));
    else
        return g_steal_pointer(&tree);
    return NULL;
}

json_t *profile_study(const Study *study, json_t **raw, GError **error)
{
    g_auto(Profiler) profiler = {0};
    Instrument instrument = profiler_instrument(&profiler);
    LoadOptions how = study->options;
    how.instrument = &instrument;
    how.bodies = study->is_served;
    g_autoptr(Load) load = study->load(study->data, &how, error);
    Reading reading = {.study = study, .profiler = &profiler, .load = load, .cut = study->cut};
    g_autoptr(CallTree) tree = load ? read_tree(&reading, error) : NULL;
    if (!tree)
        return NULL;
    g_autoptr(Scripts) scripts = scripts_new(study, load);
    reading.tree = tree;
    reading.scripts = scripts;
    reading.result = json_pack("{s[]}", "warnings");
    choose_cut(&reading);
    warn_of_load(&reading);
    g_autoptr(Work) work = reading.work = work_until(&reading, reading.cut);
    add_figures(&reading);
    add_checks(&reading);
    if (raw)
        *raw = json_incref(profiler.profile);
    return reading.result;
}
