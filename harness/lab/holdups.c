#include "harness/lab/holdups.h"

#include "harness/lab/check.h"
#include "harness/why/kinship.h"

#include <math.h>

enum { CSS_LEAST_MS = 100, CSS_NEAR_MS = 150, GAP_LEAST_MS = 150, CPU_LEAST_MS = 150, URLS_LISTED = 10 };

/* A paint follows a style sheet closely if it does within CSS_NEAR_MS, or this share of its time. */
static const double css_near_share = 0.2;

typedef enum { SORT_CALL, SORT_SCRIPT, SORT_STYLE, SORT_FONT, SORT_IMAGE, SORT_COUNT } Sort;

static const struct {
    const char *key, *noun, *advice;
} sorts[SORT_COUNT] = {
    {"fetch", "call",
     "If the render awaits that call, start it sooner, put its data in the HTML, or render without it"},
    {"script", "script", "If the paint needs that script, preload it or import it statically; if not, load it later"},
    {"stylesheet", "style sheet", "If the paint needs that style sheet, link it in the HTML"},
    {"font", "font", "Preload that font, or give it font-display: swap, and do not await it before rendering"},
    {"image", "image", "Ask for the LCP's image sooner: put it in the HTML, or preload it with fetchpriority=high"},
};

/* Requests of one sort that ended in a span of time. */
typedef struct {
    guint count;
    double bytes;
    const RunRequest *last;
} Tally;

static const RunRequest *request_at(const Sample *sample, guint index)
{
    return &g_array_index(sample->run->requests, RunRequest, index);
}

static Sort sort_of(const RunRequest *request)
{
    static const char *const types[SORT_COUNT] = {"Fetch", "Script", "Stylesheet", "Font", "Image"};
    Sort sort = SORT_CALL;
    while (g_strcmp0(request->type, "XHR") != 0 && sort < SORT_COUNT && g_strcmp0(request->type, types[sort]) != 0)
        sort++;
    return sort;
}

static void count_in(Tally *tally, const RunRequest *request)
{
    tally->count++;
    tally->bytes += (double)request->transfer_bytes;
    if (!tally->last || request->end_ms > tally->last->end_ms)
        tally->last = request;
}

/* `urls` may be NULL. */
static Tally tally_of(const Sample *sample, Sort sort, double from_ms, double to_ms, json_t *urls)
{
    Tally tally = {0};
    for (guint i = 0; i < sample->run->requests->len; i++) {
        const RunRequest *request = request_at(sample, i);
        if (sort_of(request) != sort || !(request->end_ms > from_ms && request->end_ms <= to_ms))
            continue;
        count_in(&tally, request);
        if (urls && json_array_size(urls) < URLS_LISTED)
            json_array_append_new(urls, json_from_text(request->url));
    }
    return tally;
}

static double long_tasks_ms(const Sample *sample, double from_ms, double to_ms)
{
    double sum_ms = 0;
    for (guint i = 0; !isnan(to_ms) && i < sample->long_tasks->len; i++) {
        const LoadSpan *task = &g_array_index(sample->long_tasks, LoadSpan, i);
        sum_ms += fmax(0, fmin(task->start_ms + task->duration_ms, to_ms) - fmax(task->start_ms, from_ms));
    }
    return sum_ms;
}

/* The style sheets with that status that had arrived by the FCP. */
static Tally styles_that_are(const Sample *sample, Blocking status)
{
    Tally tally = {0};
    for (guint i = 0; i < sample->run->requests->len; i++) {
        const RunRequest *request = request_at(sample, i);
        if (sort_of(request) == SORT_STYLE && g_array_index(sample->details, RequestDetail, i).blocking == status &&
            request->end_ms <= sample->metrics[METRIC_FCP])
            count_in(&tally, request);
    }
    return tally;
}

/* Heavier scripts that arrive at about the same time are the likelier gate. */
static bool styles_gate(const Sample *sample, Tally styles)
{
    double fcp_ms = sample->metrics[METRIC_FCP], near_ms = fmax(CSS_NEAR_MS, css_near_share * fcp_ms);
    if (!styles.last || fcp_ms - styles.last->end_ms > near_ms ||
        !(styles.last->end_ms - sample->run->rows_ms[ROW_DOCUMENT_END] >= CSS_LEAST_MS))
        return false;
    Tally scripts = tally_of(sample, SORT_SCRIPT, 0, fcp_ms, NULL);
    return !scripts.last || scripts.bytes <= styles.bytes || scripts.last->end_ms < styles.last->end_ms - CSS_LEAST_MS;
}

static bool has_css_gate(const Sample *sample)
{
    return styles_gate(sample, styles_that_are(sample, BLOCKING_YES));
}

/* The last to arrive of what a render can wait for. Of images, that is only the LCP's own. */
static const RunRequest *find_gate(const Sample *sample, double from_ms, double to_ms)
{
    const RunRequest *gate = sample_lcp_request(sample);
    if (gate && !(gate->end_ms > from_ms && sort_of(gate) == SORT_IMAGE))
        gate = NULL;
    for (Sort sort = 0; sort < SORT_IMAGE; sort++) {
        const RunRequest *last = tally_of(sample, sort, from_ms, to_ms, NULL).last;
        if (last && (!gate || (last->end_ms > gate->end_ms && sort_of(gate) != SORT_IMAGE)))
            gate = last;
    }
    return gate;
}

/* The time from the load event to the LCP, and what fills it. */
typedef struct {
    double length_ms;
    const RunRequest *gate; /* NULL if no request explains it */
    bool is_busy;           /* long tasks fill most of what follows the last request */
} RenderGap;

static RenderGap find_gap(const Sample *sample)
{
    double load_ms = sample->metrics[METRIC_LOAD], lcp_ms = sample->metrics[METRIC_LCP];
    const RunRequest *gate = find_gate(sample, load_ms, lcp_ms);
    double since_ms = gate ? gate->end_ms : load_ms, rest_ms = lcp_ms - since_ms;
    bool ends_early = since_ms - load_ms < fmin(GAP_LEAST_MS, rest_ms);
    return (RenderGap){lcp_ms - load_ms, ends_early ? NULL : gate,
                       long_tasks_ms(sample, since_ms, lcp_ms) >= rest_ms / 2};
}

/* With no cause in sight, a short one may be no more than the first frame on a slow CPU. */
static bool has_gap(const Sample *sample)
{
    RenderGap gap = find_gap(sample);
    return gap.length_ms >= (gap.gate || gap.is_busy ? GAP_LEAST_MS : 2 * GAP_LEAST_MS);
}

static bool has_busy_start(const Sample *sample)
{
    return long_tasks_ms(sample, 0, sample->metrics[METRIC_FCP]) >= CPU_LEAST_MS;
}

static int compare_lcps(const void *left, const void *right)
{
    double one = (*(Sample *const *)left)->metrics[METRIC_LCP], other = (*(Sample *const *)right)->metrics[METRIC_LCP];
    return (one > other) - (one < other);
}

typedef struct {
    bool is_raised;
    const Sample *example; /* of the loads that agree with that */
    json_t *json;          /* the result's */
} Flagged;

static Flagged flag(json_t *result, const char *key, const Variant *variant, bool (*shows)(const Sample *))
{
    g_autoptr(GPtrArray) with = g_ptr_array_new();
    g_autoptr(GPtrArray) without = g_ptr_array_new();
    for (guint i = 0; i < variant->samples->len; i++)
        g_ptr_array_add(shows(variant_sample(variant, i)) ? with : without, variant->samples->pdata[i]);
    bool is_raised = with->len >= without->len;
    GPtrArray *most = is_raised ? with : without;
    g_ptr_array_sort(most, compare_lcps);
    json_t *json = json_pack("{sb si}", "flagged", is_raised, "affectedRuns", (int)with->len);
    json_object_set_new(result, key, json);
    return (Flagged){is_raised, most->pdata[(most->len - 1) / 2], json};
}

static void put_number(json_t *json, const char *key, double value)
{
    json_object_set_new(json, key, json_from_number(value));
}

static void add_css(json_t *result, const Variant *variant)
{
    static const char id[] = "render-blocking-css";
    Flagged css = flag(result, "renderBlockingCss", variant, has_css_gate);
    Tally styles = styles_that_are(css.example, BLOCKING_YES);
    double fcp_ms = css.example->metrics[METRIC_FCP];
    put_number(css.json, "count", styles.count);
    put_number(css.json, "transferBytes", styles.bytes);
    put_number(css.json, "endMs", styles.last ? styles.last->end_ms : NAN);
    put_number(css.json, "fcpMs", fcp_ms);
    json_object_set_new(css.json, "url", json_from_text(styles.last ? styles.last->url : NULL));
    g_autofree char *name = styles.last ? kinship_name(styles.last) : NULL;
    if (css.is_raised && styles.last)
        check_add(result, id, CHECK_OPEN,
                  "Inline the rules of the first screen and load the rest later; 'reprise coverage' shows unused CSS",
                  "the FCP at %.0f ms waits for %u style sheet%s (%.1f kB); the last, %s, arrives at %.0f ms", fcp_ms,
                  styles.count, styles.count == 1 ? "" : "s", styles.bytes / 1000, name, styles.last->end_ms);
    else if (isnan(fcp_ms) || styles_gate(css.example, styles_that_are(css.example, BLOCKING_UNKNOWN)))
        check_add(result, id, CHECK_UNKNOWN, "Look for style sheets in the HTML's head",
                  "the page's own timing does not say whether its style sheets held up the FCP");
    else
        check_add(result, id, CHECK_CLEAR, NULL, "%s",
                  styles.last ? "blocking CSS is not what the FCP waits for" : "no style sheet blocks the FCP");
}

static guint count_late_scripts(const Sample *sample, Metric paint)
{
    guint count = 0;
    for (guint i = 0; i < sample->run->requests->len; i++) {
        const RunRequest *request = request_at(sample, i);
        count += sort_of(request) == SORT_SCRIPT && request->start_ms > sample->metrics[METRIC_LOAD] &&
                 request->end_ms <= sample->metrics[paint];
    }
    return count;
}

/* Adds `evidence` and `scriptsAfterLoad` to `json`, and returns them in words. */
static char *weigh_gap(json_t *json, const Sample *sample)
{
    GString *words = g_string_new(NULL);
    json_t *evidence = json_object();
    for (Sort sort = 0; sort < SORT_COUNT; sort++) {
        json_t *urls = json_array();
        Tally tally = tally_of(sample, sort, sample->metrics[METRIC_LOAD], sample->metrics[METRIC_LCP], urls);
        json_object_set_new(evidence, sorts[sort].key,
                            json_pack("{si so so so}", "count", (int)tally.count, "transferBytes",
                                      json_from_number(tally.bytes), "lastEndMs",
                                      json_from_number(tally.last ? tally.last->end_ms : NAN), "urls", urls));
        if (tally.count)
            g_string_append_printf(words, "%s%u %s%s (%.1f kB)", words->len ? ", " : "; in that time came ",
                                   tally.count, sorts[sort].noun, tally.count == 1 ? "" : "s", tally.bytes / 1000);
    }
    guint late = count_late_scripts(sample, METRIC_LCP);
    if (late)
        g_string_append_printf(words, "; %u script%s started only after the load event", late, late == 1 ? "" : "s");
    json_object_set_new(json, "evidence", evidence);
    json_object_set_new(
        json, "scriptsAfterLoad",
        json_pack("{si si}", "beforeFcp", (int)count_late_scripts(sample, METRIC_FCP), "beforeLcp", (int)late));
    return g_string_free(words, FALSE);
}

static void add_gap(json_t *result, const Variant *variant)
{
    static const char id[] = "render-gap";
    Flagged gap = flag(result, "renderGap", variant, has_gap);
    const Sample *sample = gap.example;
    RenderGap found = find_gap(sample);
    double gap_ms = found.length_ms;
    put_number(gap.json, "gapMs", gap_ms < 0 ? 0 : gap_ms);
    g_autofree char *evidence = weigh_gap(gap.json, sample);
    json_object_set_new(gap.json, "gate", json_null());
    if (!gap.is_raised) {
        check_add(result, id, isnan(gap_ms) ? CHECK_UNKNOWN : CHECK_CLEAR, NULL, "%s",
                  isnan(gap_ms) ? "the page had no load event" : "the LCP does not wait for work after the load event");
        return;
    }
    const RunRequest *gate = found.gate;
    bool is_busy = found.is_busy;
    const char *type = gate ? sorts[sort_of(gate)].key : is_busy ? "cpu" : "other";
    json_object_set_new(gap.json, "gate",
                        json_pack("{ss so so}", "type", type, "url", json_from_text(gate ? gate->url : NULL), "endMs",
                                  json_from_number(gate ? gate->end_ms : NAN)));
    g_autofree char *name = gate ? kinship_name(gate) : NULL;
    g_autofree char *cause =
        gate ? g_strdup_printf("%.0f ms after the %s %s", sample->metrics[METRIC_LCP] - gate->end_ms,
                               sorts[sort_of(gate)].noun, name)
             : g_strdup(is_busy ? "behind long tasks" : "behind neither a request nor a long task");
    check_add(result, id, CHECK_OPEN,
              gate      ? sorts[sort_of(gate)].advice
              : is_busy ? "reprise profile --cut lcp"
                        : "Look for a timer, an animation or a run of short tasks ahead of the render",
              "the LCP comes %.0f ms after the load event, %s%s", gap_ms, cause, evidence);
}

static void add_cpu(json_t *result, const Variant *variant)
{
    Flagged cpu = flag(result, "prePaintCpu", variant, has_busy_start);
    double fcp_ms = cpu.example->metrics[METRIC_FCP], busy_ms = long_tasks_ms(cpu.example, 0, fcp_ms);
    put_number(cpu.json, "beforeFcpMs", isnan(fcp_ms) ? NAN : busy_ms);
    put_number(cpu.json, "beforeLcpMs", long_tasks_ms(cpu.example, 0, cpu.example->metrics[METRIC_LCP]));
    if (isnan(fcp_ms))
        check_add(result, "cpu-before-paint", CHECK_UNKNOWN, "reprise scan", "the page had no FCP");
    else
        check_add(result, "cpu-before-paint", cpu.is_raised ? CHECK_OPEN : CHECK_CLEAR,
                  cpu.is_raised ? "reprise profile" : NULL, "long tasks take %.0f ms before the FCP", busy_ms);
}

void holdups_add(json_t *result, const Variant *variant)
{
    add_css(result, variant);
    add_gap(result, variant);
    add_cpu(result, variant);
}
