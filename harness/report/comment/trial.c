/* The comment on one trial. */
#include "harness/report/comment/bodies.h"
#include "harness/report/comment/judgement.h"
#include "harness/why/lcp_parts.h"

#include <string.h>

static void put_paints(Comment *comment, const json_t *result, const json_t *comparison)
{
    const json_t *base = at(variant_in(result, json_text_at(comparison, "base")), "metrics");
    const Metric paints[] = {METRIC_LCP, METRIC_FCP};
    for (size_t i = 0; i < G_N_ELEMENTS(paints); i++) {
        const json_t *change = change_in(comparison, paints[i]);
        if (isnan(number_at(change, "delta")))
            continue;
        comment_put(comment, "- **%s", metric_formats[paints[i]].label);
        comment_number(comment, " ", &comment_ms, number_at(change, "delta"), true);
        comment_number(comment, "** from ", &comment_ms, number_at(base, metric_id(paints[i])), false);
        if (isnan(number_at(change, "low")))
            comment_put(comment, " (one pair gives no interval");
        else
            comment_interval(comment, " (95% interval ", &comment_ms, change);
        comment_number(comment, "; threshold ", &comment_ms, number_at(change, "threshold"), false);
        comment_put(comment, ")\n");
    }
}

static void put_noise(Comment *comment, const json_t *result, const json_t *comparison)
{
    const json_t *noise = at(comparison, "noise"), *humps = at(noise, "humps");
    if (number_at(comparison, "morePairs") > 0)
        comment_put(comment, "- %s would take about %z more pairs to tell.\n",
                    says(at(result, "sampling"), "stop", "time") ? "The time ran out. It" : "It",
                    (size_t)number_at(comparison, "morePairs"));
    for (size_t i = 0; i < MIN(json_array_size(humps), 4); i++) {
        const json_t *hump = json_array_get(humps, i);
        comment_put(comment, "- **Two humps:** the %s of %c", comment_format_of(json_text_at(hump, "metric"))->label,
                    json_text_at(hump, "variant"));
        comment_number(comment, " was about ", &comment_ms, number_at(hump, "lowMs"), false);
        comment_number(comment, " in some loads and ", &comment_ms, number_at(hump, "highMs"), false);
        comment_put(comment, " in others.\n");
    }
    const char *labels[] = {"Outliers", "Loads with a slow server"};
    size_t counts[] = {json_array_size(at(noise, "outliers")), json_array_size(at(comparison, "outliers"))};
    const char *without[] = {json_text_at(noise, "verdictWithoutOutliers"),
                             json_text_at(at(comparison, "withoutOutliers"), "verdict")};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        if (!counts[i])
            continue;
        comment_put(comment, "- **%s:** %z, counted in the verdict.", labels[i], counts[i]);
        if (without[i] && !says(comparison, "verdict", without[i]))
            comment_put(comment, " Without them it would be %p.", without[i]);
        comment_put(comment, "\n");
    }
}

static void put_why(Comment *comment, const json_t *comparison)
{
    const json_t *why = at(comparison, "why");
    size_t count = MIN(json_array_size(why), comment->most_folded);
    if (count)
        comment_put(comment, "**What changed**\n\n");
    for (size_t i = 0; i < count; i++)
        comment_put(comment, "- %p\n", json_string_value(json_array_get(why, i)));
    comment_put(comment, count ? "\n" : "");
}

/* `sides` holds the base's figures and the candidate's. A build that stands alone has no `changes`. */
static void put_row(Comment *comment, const char *label, const MetricFormat *format, const char *key,
                    const json_t *const *sides, const json_t *changes)
{
    if (isnan(number_at(sides[0], key)) && isnan(number_at(sides[1], key)))
        return;
    comment_put(comment, "| %s", label);
    comment_number(comment, " | ", format, number_at(sides[0], key), false);
    if (changes) {
        comment_number(comment, " | ", format, number_at(sides[1], key), false);
        comment_number(comment, " | ", format, number_at(at(changes, key), "delta"), true);
        comment_interval(comment, " | ", format, at(changes, key));
    }
    comment_put(comment, " |\n");
}

/* `name` and `comparison` are NULL for a build that stands alone. */
static void put_figures(Comment *comment, const json_t *result, const char *base, const char *name,
                        const json_t *comparison)
{
    const json_t *before = variant_in(result, base), *after = variant_in(result, name);
    comment_put(comment, "<details><summary>All figures</summary>\n\n");
    if (comparison)
        comment_put(comment, "| | %t | %t | mean change | 95%s interval |\n|:--|--:|--:|--:|--:|\n", base, name, "%");
    else
        comment_put(comment, "| | %t |\n|:--|--:|\n", base);
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        put_row(comment, metric_formats[metric].label, &metric_formats[metric], metric_id(metric),
                (const json_t *[]){at(before, "metrics"), at(after, "metrics")}, at(comparison, "metrics"));
    for (LcpPart part = 0; part < LCP_PART_COUNT; part++) {
        g_autofree char *label = g_strconcat("LCP: ", lcp_part_label(part), NULL);
        put_row(comment, label, &comment_ms, lcp_part_key(part),
                (const json_t *[]){at(before, "lcpParts"), at(after, "lcpParts")}, at(comparison, "lcpParts"));
    }
    for (Row row = ROW_DOCUMENT_END; row < ROW_COUNT; row++)
        put_row(comment, row_label(row), &comment_ms, row_key(row),
                (const json_t *[]){at(before, "criticalPath"), at(after, "criticalPath")},
                at(comparison, "criticalPath"));
    comment_put(
        comment,
        "\nA build's figures are medians, and the parts of its LCP are those of its median load.\n\n</details>\n\n");
}

static void put_both_sides(Comment *comment, const MetricFormat *format, const json_t *request, const char *key)
{
    const json_t *base = at(request, "base"), *candidate = at(request, "candidate");
    comment_put(comment, " | ");
    if (json_is_object(base))
        comment_number(comment, "", format, number_at(base, key), false);
    if (json_is_object(candidate))
        comment_number(comment, json_is_object(base) ? " → " : "", format, number_at(candidate, key), false);
}

static void put_requests(Comment *comment, const json_t *requests)
{
    size_t count = json_array_size(requests);
    if (!count)
        return;
    comment_put(comment, "<details><summary>Requests that changed: %z</summary>\n\n", count);
    comment_put(comment, "| request | change | size | start | end | before the LCP |\n|:--|:--|--:|--:|--:|:--|\n");
    for (size_t i = 0; i < MIN(count, comment->most_folded); i++) {
        const json_t *request = json_array_get(requests, i), *changes = at(request, "changes");
        comment_put(comment, "| %t |", json_text_at(request, "name"));
        for (size_t c = 0; c < MIN(json_array_size(changes), 2); c++) {
            const char *change = json_string_value(json_array_get(changes, c));
            comment_put(comment, change && !strchr(change, '|') ? "%s %p" : "%s %t", c ? "," : "", change);
        }
        put_both_sides(comment, &metric_formats[METRIC_TRANSFER], request, "transferBytes");
        put_both_sides(comment, &comment_ms, request, "startMs");
        put_both_sides(comment, &comment_ms, request, "endMs");
        comment_put(comment, " | %s |\n",
                    json_is_true(at(request, "isLcp"))       ? "it is the LCP"
                    : json_is_true(at(request, "beforeLcp")) ? "yes"
                                                             : "no");
    }
    comment_rest(comment, count, comment->most_folded, "requests");
    comment_put(comment, "</details>\n\n");
}

static void put_comparison(Comment *comment, const json_t *result, const char *name, bool alone)
{
    const json_t *comparison = at(at(result, "comparisons"), name);
    const char *base = json_text_at(comparison, "base");
    size_t verdict = comment_verdict_of(comparison);
    comment_put(comment, "%s %s%c%s%c\n\n", alone ? "###" : "####", comment_verdicts[verdict].before, name,
                comment_verdicts[verdict].after, base);
    put_paints(comment, result, comparison);
    put_noise(comment, result, comparison);
    comment_put(comment, "\n");
    /* A concern of the base stands beside each verdict. */
    const json_t *concerns = at(comparison, "concerns");
    for (size_t i = 0; i < json_array_size(concerns); i++)
        if (json_text_at(json_array_get(concerns, i), "message"))
            g_hash_table_remove(comment->said, json_text_at(json_array_get(concerns, i), "message"));
    comment_new_texts(comment, "⚠️ But", concerns, "message");
    comment_parity(comment, name, comparison);
    if (alone)
        comment_standing(comment, result);
    put_why(comment, comparison);
    if (comment->most_folded) {
        put_figures(comment, result, base, name, comparison);
        put_requests(comment, at(comparison, "requests"));
    }
}

void comment_comparisons(Comment *comment, const json_t *result)
{
    size_t count = json_object_size(at(result, "comparisons")), shown = 0;
    if (count > 1) {
        size_t counts[COMMENT_VERDICTS] = {0};
        comment_count_verdicts(counts, result);
        comment_put(comment, "### %z builds against the base", count);
        comment_tally(comment, counts, 0);
        comment_standing(comment, result);
    }
    for (size_t verdict = 0; verdict < COMMENT_VERDICTS; verdict++) {
        const char *name;
        json_t *comparison;
        json_object_foreach((json_t *)at(result, "comparisons"), name,
                            comparison) if (comment_verdict_of(comparison) == verdict && shown++ < comment->most)
            put_comparison(comment, result, name, count == 1);
    }
    if (count > comment->most)
        comment_rest(comment, count, comment->most, "builds");
}

static void put_calibration(Comment *comment, const json_t *result, const json_t *calibration)
{
    comment_put(comment, "### %s (%p)\n\n",
                says(calibration, "verdict", "pass") ? "🟢 The replay reproduces the field"
                                                     : "🔴 The replay is not shown to reproduce the field",
                json_text_at(calibration, "verdict"));
    if (json_text_at(at(calibration, "divergence"), "summary"))
        comment_put(comment, "Where they part: %p\n\n", json_text_at(at(calibration, "divergence"), "summary"));
    comment_new_texts(comment, "⚠️ But", at(calibration, "concerns"), "message");
    comment_standing(comment, result);
    const json_t *rows = at(calibration, "rows");
    if (json_array_size(rows))
        comment_put(comment, "| | field | replay | error | allowed | |\n|:--|--:|--:|--:|--:|:--|\n");
    for (size_t i = 0; i < MIN(json_array_size(rows), ROW_COUNT); i++) {
        const json_t *item = json_array_get(rows, i);
        comment_put(comment, "| ");
        for (Row row = 0; row < ROW_COUNT; row++)
            comment_put(comment, "%s", says(item, "row", row_key(row)) ? row_label(row) : "");
        comment_number(comment, " | ", &comment_ms, number_at(item, "fieldMs"), false);
        comment_number(comment, " | ", &comment_ms, number_at(item, "replayMs"), false);
        comment_number(comment, " | ", &comment_ms, number_at(item, "errorMs"), true);
        comment_number(comment, " | ", &comment_ms, number_at(item, "allowedMs"), false);
        comment_put(comment, " | %s |\n", json_is_true(at(item, "ok")) ? "ok" : "**off**");
    }
    comment_put(comment, "\n");
}

void comment_lone_build(Comment *comment, const json_t *result)
{
    const char *name = json_object_iter_key(json_object_iter((json_t *)at(result, "variants")));
    const json_t *metrics = at(variant_in(result, name), "metrics");
    if (json_is_object(at(result, "calibration"))) {
        put_calibration(comment, result, at(result, "calibration"));
    } else {
        comment_put(comment, "### %c", name);
        comment_number(comment, " has an LCP of ", &comment_ms, number_at(metrics, metric_id(METRIC_LCP)), false);
        comment_number(comment, " and an FCP of ", &comment_ms, number_at(metrics, metric_id(METRIC_FCP)), false);
        comment_put(comment, "\n\n");
        comment_standing(comment, result);
    }
    if (comment->most_folded)
        put_figures(comment, result, name, NULL, NULL);
}
