#include "harness/report/markdown.h"

#include "base/budget.h"
#include "harness/pairing/sample.h"
#include "harness/report/markdown_text.h"
#include "harness/report/parts.h"
#include "harness/why/lcp_parts.h"

#include <math.h>
#include <string.h>

typedef struct {
    GString *out;
    size_t most;        /* items of a list that is in plain view */
    size_t most_folded; /* of one that is folded; 0 leaves all that is folded out */
    GHashTable *said;   /* the texts (borrowed) that have been listed */
} Page;

static const MetricFormat in_ms = {"", " ms", 1, 0};

static const json_t *at(const json_t *object, const char *key)
{
    return key ? json_object_get(object, key) : NULL;
}

static double number_at(const json_t *object, const char *key)
{
    double value = json_number_at(object, key, NAN);
    return fabs(value) < 1e15 ? value : NAN;
}

static bool says(const json_t *object, const char *key, const char *text)
{
    return g_strcmp0(json_text_at(object, key), text) == 0;
}

/* In `format`, %c is a text as code, %t the same in a table, %p a text as prose, %s our own text, and %z a size_t. */
static void put(Page *page, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    for (const char *next = format; *next; next++) {
        if (*next != '%')
            g_string_append_c(page->out, *next);
        else if (*++next == 'z')
            g_string_append_printf(page->out, "%zu", va_arg(values, size_t));
        else if (*next == 's')
            g_string_append(page->out, va_arg(values, const char *));
        else if (*next == 'p')
            markdown_add_prose(page->out, va_arg(values, const char *));
        else
            markdown_add_code(page->out, va_arg(values, const char *), *next == 't');
    }
    va_end(values);
}

static void put_number(Page *page, const char *before, const MetricFormat *format, double value, bool with_sign)
{
    double shown = text_round(value / format->per_unit, format->decimals);
    if (isnan(value))
        put(page, "%s–", before);
    else
        g_string_append_printf(page->out, "%s%s%.*f%s", before, with_sign && shown > 0 ? "+" : "", format->decimals,
                               shown, format->unit);
}

static void put_interval(Page *page, const char *before, const MetricFormat *format, const json_t *difference)
{
    MetricFormat bare = *format;
    bare.unit = "";
    put_number(page, before, &bare, number_at(difference, "low"), true);
    if (!isnan(number_at(difference, "low")))
        put_number(page, " to ", &bare, number_at(difference, "high"), true);
}

/* Ends a list or a table. */
static void put_rest(Page *page, size_t count, size_t most, const char *things)
{
    if (count > most)
        put(page, "\n…and %z more %s, in the JSON.\n", count - most, things);
    if (count)
        put(page, "\n");
}

/* `key` names the text of each item, or is NULL for a list of texts. Nothing is said twice. */
static void put_new_texts(Page *page, const char *label, const json_t *list, const char *key)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        const char *text = key ? json_text_at(item, key) : json_string_value(item);
        if (text && !g_hash_table_contains(page->said, text) && count++ < page->most) {
            g_hash_table_add(page->said, (char *)text);
            put(page, "- **%s** %p\n", label, text);
        }
    }
    put_rest(page, count, page->most, "of these");
}

static const MetricFormat *format_of(const char *id)
{
    static const MetricFormat unknown = {"metric", "", 1, 3};
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        if (g_strcmp0(id, metric_id(metric)) == 0)
            return &metric_formats[metric];
    return &unknown;
}

static const json_t *change_in(const json_t *comparison, Metric metric)
{
    return at(at(comparison, "metrics"), metric_id(metric));
}

static const json_t *variant_in(const json_t *result, const char *name)
{
    return at(at(result, "variants"), name);
}

/* Worst first. */
static const struct {
    const char *name, *shown, *before, *after;
} verdicts[] = {
    {"slower", "🔴 slower", "🔴 ", " is slower than "},
    {"mixed", "🔴 mixed", "🔴 ", " is faster on one paint and slower on the other, against "},
    {"inconclusive", "🟡 inconclusive", "🟡 Inconclusive: ", " against "},
    {"faster", "🟢 faster", "🟢 ", " is faster than "},
    {"same", "⚪ same", "⚪ ", " is as fast as "},
};

enum { INCONCLUSIVE = 2 };

static size_t verdict_of(const json_t *comparison)
{
    for (size_t i = 0; i < G_N_ELEMENTS(verdicts); i++)
        if (says(comparison, "verdict", verdicts[i].name))
            return i;
    return INCONCLUSIVE;
}

static void tally(size_t *counts, const json_t *result)
{
    const char *name;
    json_t *comparison;
    json_object_foreach((json_t *)at(result, "comparisons"), name, comparison) counts[verdict_of(comparison)]++;
}

static void put_tally(Page *page, const size_t *counts, size_t failed)
{
    const char *between = failed ? ", " : ": ";
    if (failed)
        put(page, ": %z ⚠️ failed", failed);
    for (size_t i = 0; i < G_N_ELEMENTS(verdicts); i++)
        if (counts[i]) {
            put(page, "%s%z %s", between, counts[i], verdicts[i].shown);
            between = ", ";
        }
    put(page, "\n\n");
}

static void put_paints(Page *page, const json_t *result, const json_t *comparison)
{
    const json_t *base = at(variant_in(result, json_text_at(comparison, "base")), "metrics");
    const Metric paints[] = {METRIC_LCP, METRIC_FCP};
    for (size_t i = 0; i < G_N_ELEMENTS(paints); i++) {
        const json_t *change = change_in(comparison, paints[i]);
        if (isnan(number_at(change, "delta")))
            continue;
        put(page, "- **%s", metric_formats[paints[i]].label);
        put_number(page, " ", &in_ms, number_at(change, "delta"), true);
        put_number(page, "** from ", &in_ms, number_at(base, metric_id(paints[i])), false);
        if (isnan(number_at(change, "low")))
            put(page, " (one pair gives no interval");
        else
            put_interval(page, " (95% interval ", &in_ms, change);
        put_number(page, "; threshold ", &in_ms, number_at(change, "threshold"), false);
        put(page, ")\n");
    }
}

static void put_noise(Page *page, const json_t *result, const json_t *comparison)
{
    const json_t *noise = at(comparison, "noise"), *humps = at(noise, "humps");
    if (number_at(comparison, "morePairs") > 0)
        put(page, "- %s would take about %z more pairs to tell.\n",
            says(at(result, "sampling"), "stop", "time") ? "The time ran out. It" : "It",
            (size_t)number_at(comparison, "morePairs"));
    for (size_t i = 0; i < MIN(json_array_size(humps), 4); i++) {
        const json_t *hump = json_array_get(humps, i);
        put(page, "- **Two humps:** the %s of %c", format_of(json_text_at(hump, "metric"))->label,
            json_text_at(hump, "variant"));
        put_number(page, " was about ", &in_ms, number_at(hump, "lowMs"), false);
        put_number(page, " in some loads and ", &in_ms, number_at(hump, "highMs"), false);
        put(page, " in others.\n");
    }
    const char *labels[] = {"Outliers", "Loads with a slow server"};
    size_t counts[] = {json_array_size(at(noise, "outliers")), json_array_size(at(comparison, "outliers"))};
    const char *without[] = {json_text_at(noise, "verdictWithoutOutliers"),
                             json_text_at(at(comparison, "withoutOutliers"), "verdict")};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        if (!counts[i])
            continue;
        put(page, "- **%s:** %z, counted in the verdict.", labels[i], counts[i]);
        if (without[i] && !says(comparison, "verdict", without[i]))
            put(page, " Without them it would be %p.", without[i]);
        put(page, "\n");
    }
}

static void put_why(Page *page, const json_t *comparison)
{
    const json_t *why = at(comparison, "why");
    size_t count = MIN(json_array_size(why), page->most_folded);
    if (count)
        put(page, "**What changed**\n\n");
    for (size_t i = 0; i < count; i++)
        put(page, "- %p\n", json_string_value(json_array_get(why, i)));
    put(page, count ? "\n" : "");
}

/* `sides` holds the base's figures and the candidate's. A build that stands alone has no `changes`. */
static void put_row(Page *page, const char *label, const MetricFormat *format, const char *key,
                    const json_t *const *sides, const json_t *changes)
{
    if (isnan(number_at(sides[0], key)) && isnan(number_at(sides[1], key)))
        return;
    put(page, "| %s", label);
    put_number(page, " | ", format, number_at(sides[0], key), false);
    if (changes) {
        put_number(page, " | ", format, number_at(sides[1], key), false);
        put_number(page, " | ", format, number_at(at(changes, key), "delta"), true);
        put_interval(page, " | ", format, at(changes, key));
    }
    put(page, " |\n");
}

/* `name` and `comparison` are NULL for a build that stands alone. */
static void put_figures(Page *page, const json_t *result, const char *base, const char *name, const json_t *comparison)
{
    const json_t *before = variant_in(result, base), *after = variant_in(result, name);
    put(page, "<details><summary>All figures</summary>\n\n");
    if (comparison)
        put(page, "| | %t | %t | mean change | 95%s interval |\n|:--|--:|--:|--:|--:|\n", base, name, "%");
    else
        put(page, "| | %t |\n|:--|--:|\n", base);
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        put_row(page, metric_formats[metric].label, &metric_formats[metric], metric_id(metric),
                (const json_t *[]){at(before, "metrics"), at(after, "metrics")}, at(comparison, "metrics"));
    for (LcpPart part = 0; part < LCP_PART_COUNT; part++) {
        g_autofree char *label = g_strconcat("LCP: ", lcp_part_label(part), NULL);
        put_row(page, label, &in_ms, lcp_part_key(part),
                (const json_t *[]){at(before, "lcpParts"), at(after, "lcpParts")}, at(comparison, "lcpParts"));
    }
    for (Row row = ROW_DOCUMENT_END; row < ROW_COUNT; row++)
        put_row(page, row_label(row), &in_ms, row_key(row),
                (const json_t *[]){at(before, "criticalPath"), at(after, "criticalPath")},
                at(comparison, "criticalPath"));
    put(page,
        "\nA build's figures are medians, and the parts of its LCP are those of its median load.\n\n</details>\n\n");
}

static void put_both_sides(Page *page, const MetricFormat *format, const json_t *request, const char *key)
{
    const json_t *base = at(request, "base"), *candidate = at(request, "candidate");
    put(page, " | ");
    if (json_is_object(base))
        put_number(page, "", format, number_at(base, key), false);
    if (json_is_object(candidate))
        put_number(page, json_is_object(base) ? " → " : "", format, number_at(candidate, key), false);
}

static void put_requests(Page *page, const json_t *requests)
{
    size_t count = json_array_size(requests);
    if (!count)
        return;
    put(page, "<details><summary>Requests that changed: %z</summary>\n\n", count);
    put(page, "| request | change | size | start | end | before the LCP |\n|:--|:--|--:|--:|--:|:--|\n");
    for (size_t i = 0; i < MIN(count, page->most_folded); i++) {
        const json_t *request = json_array_get(requests, i), *changes = at(request, "changes");
        put(page, "| %t |", json_text_at(request, "name"));
        for (size_t c = 0; c < MIN(json_array_size(changes), 2); c++) {
            const char *change = json_string_value(json_array_get(changes, c));
            put(page, change && !strchr(change, '|') ? "%s %p" : "%s %t", c ? "," : "", change);
        }
        put_both_sides(page, &metric_formats[METRIC_TRANSFER], request, "transferBytes");
        put_both_sides(page, &in_ms, request, "startMs");
        put_both_sides(page, &in_ms, request, "endMs");
        put(page, " | %s |\n",
            json_is_true(at(request, "isLcp"))       ? "it is the LCP"
            : json_is_true(at(request, "beforeLcp")) ? "yes"
                                                     : "no");
    }
    put_rest(page, count, page->most_folded, "requests");
    put(page, "</details>\n\n");
}

static void put_budget(Page *page, const json_t *budget, const json_t *cell)
{
    const MetricFormat *format = format_of(json_text_at(budget, "metric"));
    put(page, "- %s the %s of %c", json_is_true(at(budget, "ok")) ? "Budget kept:" : "🔴 **Budget broken:**",
        format->label, json_text_at(budget, "variant"));
    if (isnan(number_at(budget, "value")))
        put(page, " was not measured");
    else
        put_number(page, " is ", format, number_at(budget, "value"), false);
    put_number(page, ", and the limit is ", format, number_at(budget, "limit"), false);
    if (cell) {
        put(page, ", on %c", json_text_at(cell, "network"));
        g_string_append_printf(page->out, ", CPU %g×", number_at(cell, "cpu"));
    }
    put(page, ".\n");
}

/* Those of `result` that are kept, or broken. `count` is how many have come before. */
static size_t put_budgets(Page *page, const json_t *result, const json_t *cell, bool kept, size_t count)
{
    const json_t *budgets = at(result, "budgets");
    for (size_t i = 0; i < json_array_size(budgets); i++)
        if (json_is_true(at(json_array_get(budgets, i), "ok")) == kept && count++ < page->most)
            put_budget(page, json_array_get(budgets, i), cell);
    return count;
}

/* What must be read beside any verdict. */
static void put_standing(Page *page, const json_t *result)
{
    if (json_is_false(at(result, "valid")))
        put(page, "**⚠️ This result is not valid.**\n\n");
    put_new_texts(page, "Not valid:", at(result, "invalidReasons"), NULL);
    put_rest(page, put_budgets(page, result, NULL, false, 0), page->most, "broken budgets");
    put_rest(page, put_budgets(page, result, NULL, true, 0), page->most, "kept budgets");
}

static void put_comparison(Page *page, const json_t *result, const char *name, bool alone)
{
    const json_t *comparison = at(at(result, "comparisons"), name);
    const char *base = json_text_at(comparison, "base");
    size_t verdict = verdict_of(comparison);
    put(page, "%s %s%c%s%c\n\n", alone ? "###" : "####", verdicts[verdict].before, name, verdicts[verdict].after, base);
    put_paints(page, result, comparison);
    put_noise(page, result, comparison);
    put(page, "\n");
    /* A concern of the base stands beside each verdict. */
    const json_t *concerns = at(comparison, "concerns");
    for (size_t i = 0; i < json_array_size(concerns); i++)
        if (json_text_at(json_array_get(concerns, i), "message"))
            g_hash_table_remove(page->said, json_text_at(json_array_get(concerns, i), "message"));
    put_new_texts(page, "⚠️ But", concerns, "message");
    if (alone)
        put_standing(page, result);
    put_why(page, comparison);
    if (page->most_folded) {
        put_figures(page, result, base, name, comparison);
        put_requests(page, at(comparison, "requests"));
    }
}

static void put_comparisons(Page *page, const json_t *result)
{
    size_t count = json_object_size(at(result, "comparisons")), shown = 0;
    if (count > 1) {
        size_t counts[G_N_ELEMENTS(verdicts)] = {0};
        tally(counts, result);
        put(page, "### %z builds against the base", count);
        put_tally(page, counts, 0);
        put_standing(page, result);
    }
    for (size_t verdict = 0; verdict < G_N_ELEMENTS(verdicts); verdict++) {
        const char *name;
        json_t *comparison;
        json_object_foreach((json_t *)at(result, "comparisons"), name,
                            comparison) if (verdict_of(comparison) == verdict && shown++ < page->most)
            put_comparison(page, result, name, count == 1);
    }
    if (count > page->most)
        put_rest(page, count, page->most, "builds");
}

static void put_calibration(Page *page, const json_t *result, const json_t *calibration)
{
    put(page, "### %s (%p)\n\n",
        says(calibration, "verdict", "pass") ? "🟢 The replay reproduces the field"
                                             : "🔴 The replay is not shown to reproduce the field",
        json_text_at(calibration, "verdict"));
    if (json_text_at(at(calibration, "divergence"), "summary"))
        put(page, "Where they part: %p\n\n", json_text_at(at(calibration, "divergence"), "summary"));
    put_new_texts(page, "⚠️ But", at(calibration, "concerns"), "message");
    put_standing(page, result);
    const json_t *rows = at(calibration, "rows");
    if (json_array_size(rows))
        put(page, "| | field | replay | error | allowed | |\n|:--|--:|--:|--:|--:|:--|\n");
    for (size_t i = 0; i < MIN(json_array_size(rows), ROW_COUNT); i++) {
        const json_t *item = json_array_get(rows, i);
        put(page, "| ");
        for (Row row = 0; row < ROW_COUNT; row++)
            put(page, "%s", says(item, "row", row_key(row)) ? row_label(row) : "");
        put_number(page, " | ", &in_ms, number_at(item, "fieldMs"), false);
        put_number(page, " | ", &in_ms, number_at(item, "replayMs"), false);
        put_number(page, " | ", &in_ms, number_at(item, "errorMs"), true);
        put_number(page, " | ", &in_ms, number_at(item, "allowedMs"), false);
        put(page, " | %s |\n", json_is_true(at(item, "ok")) ? "ok" : "**off**");
    }
    put(page, "\n");
}

static void put_lone_build(Page *page, const json_t *result)
{
    const char *name = json_object_iter_key(json_object_iter((json_t *)at(result, "variants")));
    const json_t *metrics = at(variant_in(result, name), "metrics");
    if (json_is_object(at(result, "calibration"))) {
        put_calibration(page, result, at(result, "calibration"));
    } else {
        put(page, "### %c", name);
        put_number(page, " has an LCP of ", &in_ms, number_at(metrics, metric_id(METRIC_LCP)), false);
        put_number(page, " and an FCP of ", &in_ms, number_at(metrics, metric_id(METRIC_FCP)), false);
        put(page, "\n\n");
        put_standing(page, result);
    }
    if (page->most_folded)
        put_figures(page, result, name, NULL, NULL);
}

static void put_cell(Page *page, const json_t *cells, const json_t *network, double cpu, const char *name)
{
    put(page, " | ");
    for (size_t i = 0; i < json_array_size(cells); i++) {
        const json_t *cell = json_array_get(cells, i), *result = at(cell, "result");
        if (number_at(cell, "cpu") != cpu || !json_equal(at(cell, "network"), network))
            continue;
        const json_t *comparison = at(at(result, "comparisons"), name);
        if (!json_is_object(result)) {
            put(page, "⚠️ failed");
        } else if (comparison) {
            put(page, "%s", verdicts[verdict_of(comparison)].shown);
            put_number(page, ", ", &in_ms, number_at(change_in(comparison, METRIC_LCP), "delta"), true);
        } else {
            put_number(page, "", &in_ms, number_at(at(variant_in(result, name), "metrics"), metric_id(METRIC_LCP)),
                       false);
        }
        if (json_is_false(at(result, "valid")))
            put(page, " ⚠️ not valid");
        else if (json_array_size(at(comparison, "concerns")))
            put(page, " ⚠️ see the warnings");
        if (json_is_object(at(result, "calibration")) && !says(at(result, "calibration"), "verdict", "pass"))
            put(page, " ⚠️ not calibrated");
        return;
    }
    put(page, "not run");
}

static void put_grid(Page *page, const json_t *sweep, const char *name, const char *base)
{
    const json_t *networks = at(sweep, "networks"), *cpus = at(sweep, "cpus");
    size_t columns = MIN(json_array_size(cpus), page->most);
    put(page, base ? "The verdict on %c against %c, and the change in LCP:\n\n" : "The LCP of %c:\n\n", name, base);
    put(page, "| network");
    for (size_t c = 0; c < columns; c++)
        g_string_append_printf(page->out, " | CPU %g×", json_number_value(json_array_get(cpus, c)));
    put(page, " |\n|:--");
    for (size_t c = 0; c < columns; c++)
        put(page, "|:--");
    put(page, "|\n");
    for (size_t n = 0; n < MIN(json_array_size(networks), page->most) && page->out->len <= MARKDOWN_MOST_BYTES; n++) {
        const json_t *network = json_array_get(networks, n);
        put(page, "| %t", json_string_value(network));
        for (size_t c = 0; c < columns; c++)
            put_cell(page, at(sweep, "cells"), network, json_number_value(json_array_get(cpus, c)), name);
        put(page, " |\n");
    }
    put_rest(page, json_array_size(networks), page->most, "networks");
    if (json_array_size(cpus) > columns)
        put_rest(page, json_array_size(cpus), columns, "CPU speeds");
}

static void put_turns(Page *page, const json_t *changes)
{
    for (size_t i = 0; i < MIN(json_array_size(changes), page->most); i++) {
        const json_t *change = json_array_get(changes, i);
        put(page, "- %c is", json_text_at(change, "variant"));
        const json_t *ends[] = {at(change, "from"), at(change, "to")};
        for (size_t e = 0; e < G_N_ELEMENTS(ends); e++) {
            put(page, " **%s%s** on %c", verdicts[verdict_of(ends[e])].name,
                json_is_true(at(ends[e], "fcpOnly")) ? " in FCP only" : "", json_text_at(ends[e], "network"));
            g_string_append_printf(page->out, " at CPU %g×%s", number_at(ends[e], "cpu"), e ? ".\n" : ", but");
        }
    }
    put_rest(page, json_array_size(changes), page->most, "changes");
}

static void put_cell_budgets(Page *page, const json_t *cells)
{
    size_t broken = 0, budgets = 0;
    for (size_t i = 0; i < json_array_size(cells); i++) {
        const json_t *cell = json_array_get(cells, i);
        broken = put_budgets(page, at(cell, "result"), cell, false, broken);
        budgets += json_array_size(at(at(cell, "result"), "budgets"));
    }
    put_rest(page, broken, page->most, "broken budgets");
    if (budgets && !broken)
        put(page, "No budget is broken where it was measured.\n\n");
}

/* The reasons and the concerns of its cells are among its own reasons and warnings. */
static void put_sweep(Page *page, const json_t *result, const json_t *sweep)
{
    const json_t *cells = at(sweep, "cells"), *first = NULL;
    size_t counts[G_N_ELEMENTS(verdicts)] = {0}, shown = 0, failed = 0;
    for (size_t i = 0; i < json_array_size(cells); i++) {
        const json_t *own = at(json_array_get(cells, i), "result");
        tally(counts, own);
        failed += !json_is_object(own);
        first = json_is_object(first) ? first : own;
    }
    put(page, "### Over %z network and CPU setting%s", json_array_size(cells), json_array_size(cells) == 1 ? "" : "s");
    put_tally(page, counts, failed);
    put_standing(page, result);
    const json_t *builds = at(first, json_object_size(at(first, "comparisons")) ? "comparisons" : "variants");
    const char *name;
    json_t *build;
    json_object_foreach((json_t *)builds, name, build) if (shown++ < page->most)
        put_grid(page, sweep, name, json_text_at(build, "base"));
    if (shown > page->most)
        put_rest(page, shown, page->most, "builds");
    put_turns(page, at(sweep, "changes"));
    put_cell_budgets(page, cells);
}

static void put_setting(Page *page, const json_t *result)
{
    const json_t *conditions = at(result, "conditions");
    if (json_text_at(result, "archive"))
        put(page, "Reprise replayed %c", json_text_at(result, "archive"));
    else
        put(page, "Reprise loaded %c over the real network", json_text_at(result, "url"));
    if (json_is_false(at(conditions, "throttled")))
        put(page, " with no throttle");
    else if (!isnan(number_at(conditions, "bandwidthMbps") + number_at(conditions, "rttMs")))
        g_string_append_printf(page->out, " at %g Mbit/s with a %g ms round trip",
                               text_round(number_at(conditions, "bandwidthMbps"), 2),
                               text_round(number_at(conditions, "rttMs"), 1));
    if (number_at(conditions, "cpu") > 1)
        g_string_append_printf(page->out, ", the CPU slowed %g×", number_at(conditions, "cpu"));
    if (number_at(result, "runs") >= 1)
        put(page, "; loads of each build: %z", (size_t)number_at(result, "runs"));
    if (number_at(result, "seed") >= 0)
        put(page, "; seed: %z", (size_t)number_at(result, "seed"));
    if (json_text_at(result, "label"))
        put(page, "; label: %c", json_text_at(result, "label"));
    put(page, ".\n");
}

char *report_markdown(const json_t *result)
{
    /* Details give way first. At the last step, even the longest texts fit. */
    static const size_t steps[][2] = {{50, 40}, {50, 8}, {50, 0}, {12, 0}, {3, 0}, {1, 0}};
    g_autoptr(GHashTable) said = g_hash_table_new(text_hash, g_str_equal);
    Page page = {g_string_new(NULL), 0, 0, said};
    for (size_t i = 0; i < G_N_ELEMENTS(steps) && (i == 0 || page.out->len > MARKDOWN_MOST_BYTES); i++) {
        page = (Page){g_string_truncate(page.out, 0), steps[i][0], steps[i][1], said};
        g_hash_table_remove_all(said);
        if (json_is_object(at(result, "sweep")))
            put_sweep(&page, result, at(result, "sweep"));
        else if (json_object_size(at(result, "comparisons")))
            put_comparisons(&page, result);
        else
            put_lone_build(&page, result);
        put_new_texts(&page, "Warning:", at(result, "warnings"), NULL);
        put_setting(&page, result);
    }
    return g_string_free(page.out, FALSE);
}
