#include "harness/cli/judging.h"

#include <math.h>
#include <string.h>

enum { MOST_THRESHOLD_MS = 60000 };

typedef struct {
    const char *suffix; /* NULL ends a list */
    double factor;
} Unit;

static const Unit times[] = {{"", 1}, {"ms", 1}, {"s", 1000}, {0}};
static const Unit percents[] = {{"%", 1}, {0}};
static const Unit counts[] = {{"", 1}, {0}};
static const Unit sizes[] = {{"", 1}, {"B", 1}, {"kB", 1e3}, {"MB", 1e6}, {"KiB", 1 << 10}, {"MiB", 1 << 20}, {0}};

static const struct {
    const char *name;
    const Unit *units;
} budgets[METRIC_COUNT] = {
    [METRIC_LCP] = {"lcp", times},           [METRIC_LCP_P75] = {"lcp-p75", times},  [METRIC_FCP] = {"fcp", times},
    [METRIC_TTFB] = {"ttfb", times},         [METRIC_LOAD] = {"load", times},        [METRIC_CLS] = {"cls", counts},
    [METRIC_TRANSFER] = {"transfer", sizes}, [METRIC_SCRIPTS] = {"scripts", counts},
};

/* NAN unless `text` is a number with one of `units`. */
static double read_quantity(const char *text, const Unit *units)
{
    size_t length = strspn(text, " 0123456789.");
    g_autofree char *number = g_strstrip(g_strndup(text, length));
    g_autofree char *suffix = g_strstrip(g_strdup(text + length));
    for (; units->suffix; units++)
        if (g_ascii_strcasecmp(suffix, units->suffix) == 0)
            return arguments_read_number(number, false) * units->factor;
    return NAN;
}

static bool read_threshold(const char *text, Threshold *threshold, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, ",", 2);
    Threshold given = {NAN, NAN};
    bool is_good = parts[0] != NULL;
    for (char **part = parts; *part; part++) {
        bool is_percent = strchr(*part, '%');
        double *value = is_percent ? &given.percent : &given.ms;
        is_good &= isnan(*value);
        *value = read_quantity(*part, is_percent ? percents : times);
        is_good &= *value <= (is_percent ? 100 : MOST_THRESHOLD_MS);
    }
    /* "2,5%" is as likely a decimal comma. */
    if (!is_good || (parts[1] && strchr(parts[1], '%') && !isnan(read_quantity(parts[0], counts))))
        return error_set(error,
                         "--threshold cannot be '%s'; give a time (to %d ms), a percentage (to 100) or both, such as "
                         "50, 2.5%% or 50ms,5%%",
                         text, MOST_THRESHOLD_MS);
    *threshold = (Threshold){fmax(given.ms, 0), fmax(given.percent, 0)};
    return true;
}

static bool read_budget(const char *text, double limits[METRIC_COUNT], GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, "=", 2);
    const char *name = parts[0] && parts[1] ? g_strstrip(parts[0]) : "";
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        if (g_ascii_strcasecmp(name, budgets[metric].name) != 0 && !g_str_equal(name, metric_id(metric)))
            continue;
        if (!isnan(limits[metric]))
            return error_set(error, "--budget limits %s twice; keep one", name);
        limits[metric] = read_quantity(parts[1], budgets[metric].units);
        return !isnan(limits[metric]) ||
               error_set(error,
                         "--budget cannot limit %s to '%s'; write it as in lcp=2500, fcp=1.8s, cls=0.1 or "
                         "transfer=300kB",
                         name, parts[1]);
    }
    return error_set(error,
                     "--budget cannot be '%s'; give METRIC=LIMIT, such as lcp=2500, where the metric is lcp, lcp-p75, "
                     "fcp, ttfb, load, cls, transfer or scripts",
                     text);
}

static bool read_budgets(const char *const *values, double limits[METRIC_COUNT], GError **error)
{
    for (; *values; values++) {
        /* A comma parts two limits only ahead of a name, so "lcp=2,500" is refused whole. */
        g_auto(GStrv) parts = g_regex_split_simple(",(?= *[A-Za-z])", *values, G_REGEX_RAW, 0);
        for (char **part = parts; *part; part++)
            if (!read_budget(*part, limits, error))
                return false;
    }
    return true;
}

bool judging_read(const Arguments *arguments, FlagId runs, guint builds, guint lone_rounds, Rule *rule, GError **error)
{
    *rule = rule_default();
    rule->rounds = (guint)arguments_number(arguments, runs, builds > 1 ? 0 : lone_rounds);
    rule->time_s = arguments_number(arguments, FLAG_MAX_TIME, rule->time_s);
    rule->time_is_firm = arguments_has(arguments, FLAG_MAX_TIME);
    if (rule->time_is_firm && builds < 2)
        return error_set(error, "--max-time bounds a comparison, and there is only one build; give --runs instead");
    const char *threshold = arguments_text(arguments, FLAG_THRESHOLD);
    return arguments_exclude(arguments, runs, FLAG_MAX_TIME, error) &&
           (!threshold || read_threshold(threshold, &rule->threshold, error)) &&
           read_budgets(arguments_texts(arguments, FLAG_BUDGET), rule->budgets, error);
}
