#include "harness/trace/contrast.h"

#include "harness/trace/activities.h"

#include <math.h>

enum { RUNS_THAT_SHOW_SPREAD = 3 };

/* By chance, five runs of one build all lie on one side of five of another once in 126 times. */
enum { RUNS_THAT_SHOW_ORDER = 5 };

/* A difference is noise up to so many ms, and up to this share of the larger sum. */
typedef struct {
    double ms, share;
} Margin;

static const Margin with_spread = {5, 0.2}, without_spread = {10, 0.4};

/* It is also noise up to this many times the two builds' ranges together, unless the order of the runs can tell. */
static const double RANGES = 1.5;

typedef struct {
    Activity activity;
    const char *clock;
    double delta_ms, noise_ms;
} Gap;

static double figure(const json_t *activities, Activity activity, const char *key)
{
    return json_number_at(json_object_get(activities, activity_key(activity)), key, NAN);
}

static double kept(const json_t *build, Activity activity, const char *key)
{
    return figure(json_object_get(build, "activities"), activity, key);
}

bool trace_both_record(const json_t *base, const json_t *other, Activity activity)
{
    return !isnan(kept(base, activity, "ms")) && !isnan(kept(other, activity, "ms"));
}

/* How far a build's runs lie below and above the one that was kept. */
typedef struct {
    double below_ms, above_ms;
} Reach;

static Reach reach_of(const json_t *build, Activity activity, const char *clock)
{
    const json_t *runs = json_object_get(build, "runs");
    Reach reach = {0};
    for (size_t i = 0; i < json_array_size(runs); i++) {
        double ms = figure(json_array_get(runs, i), activity, clock) - kept(build, activity, clock);
        reach = (Reach){fmax(reach.below_ms, -ms), fmax(reach.above_ms, ms)};
    }
    return reach;
}

static bool have_runs(const json_t *base, const json_t *other, size_t count)
{
    return json_array_size(json_object_get(base, "runs")) >= count &&
           json_array_size(json_object_get(other, "runs")) >= count;
}

static Gap gap_on(const json_t *base, const json_t *other, Activity activity, const char *clock)
{
    Margin margin = have_runs(base, other, RUNS_THAT_SHOW_SPREAD) ? with_spread : without_spread;
    double before = kept(base, activity, clock), after = kept(other, activity, clock);
    Reach low = reach_of(before < after ? base : other, activity, clock);
    Reach high = reach_of(before < after ? other : base, activity, clock);
    double scatter_ms = g_str_equal(clock, "cpuMs") && have_runs(base, other, RUNS_THAT_SHOW_ORDER)
                            ? low.above_ms + high.below_ms
                            : RANGES * (low.below_ms + low.above_ms + high.below_ms + high.above_ms);
    return (Gap){activity, clock, after - before,
                 fmax(fmax(margin.ms, margin.share * fmax(before, after)), scatter_ms)};
}

static bool is_finding(Gap gap)
{
    return fabs(gap.delta_ms) > gap.noise_ms;
}

/* Other programs hardly move CPU time. Elapsed time alone tells of a wait, but only repeats tell that from them. */
static Gap judge(const json_t *base, const json_t *other, Activity activity)
{
    Gap cpu = gap_on(base, other, activity, "cpuMs"), wall = gap_on(base, other, activity, "ms");
    return isnan(cpu.delta_ms) ||
                   (!is_finding(cpu) && is_finding(wall) && have_runs(base, other, RUNS_THAT_SHOW_SPREAD))
               ? wall
               : cpu;
}

static int by_size(const void *left, const void *right)
{
    double a = fabs(((const Gap *)left)->delta_ms), b = fabs(((const Gap *)right)->delta_ms);
    return (a < b) - (a > b);
}

static json_t *summary_of(const GArray *findings, bool has_all, const char *base, const char *other)
{
    if (!findings->len)
        return json_sprintf("No activity differs by more than traces of one build do%s.",
                            has_all ? "" : ", of those that both recorded");
    g_autoptr(GString) words = g_string_new(NULL);
    g_string_printf(words, "The difference of %s from %s lies in ", other, base);
    for (guint i = 0; i < findings->len; i++) {
        const Gap *gap = &g_array_index(findings, Gap, i);
        g_string_append_printf(words, "%s%s (%.0f ms %s%s)",
                               i == 0                  ? ""
                               : i + 1 < findings->len ? ", "
                                                       : " and ",
                               trace_activity_phrase(gap->activity), fabs(gap->delta_ms),
                               gap->delta_ms > 0 ? "more" : "less", g_str_equal(gap->clock, "ms") ? "" : " CPU");
    }
    return json_from_text(g_string_append_c(words, '.')->str);
}

json_t *trace_contrast(const json_t *base, const json_t *other)
{
    json_t *activities = json_object(), *lies_in = json_array();
    g_autoptr(GArray) findings = g_array_new(FALSE, FALSE, sizeof(Gap));
    bool has_all = true;
    for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++) {
        has_all &= trace_both_record(base, other, activity);
        Gap gap = judge(base, other, activity);
        const char *finding = !is_finding(gap) ? "unclear" : gap.delta_ms > 0 ? "more" : "less";
        json_t *row = json_object();
        for (const char *const *key = (const char *const[]){"ms", "cpuMs", "events", NULL}; *key; key++)
            json_object_set_new(row, *key, json_from_number(kept(other, activity, *key) - kept(base, activity, *key)));
        json_object_update_new(row, json_pack("{ss ss so}", "finding", finding, "clock", gap.clock, "noiseMs",
                                              json_from_number(gap.noise_ms)));
        json_object_set_new(activities, activity_key(activity), row);
        if (is_finding(gap))
            g_array_append_val(findings, gap);
    }
    g_array_sort(findings, by_size);
    for (guint i = 0; i < findings->len; i++)
        json_array_append_new(lies_in, json_string(activity_key(g_array_index(findings, Gap, i).activity)));
    return json_pack("{so so so}", "summary",
                     summary_of(findings, has_all, json_text_at(base, "name"), json_text_at(other, "name")), "liesIn",
                     lies_in, "activities", activities);
}
