#include "harness/report/why.h"

#include "harness/report/trial.h"
#include "harness/why/why.h"

#include <math.h>
#include <string.h>

enum { PLOT_COLUMNS = 44 };

static json_t *side_to_json(const RequestSide *side)
{
    if (!side->request)
        return json_null();
    return json_pack("{so so so sb}", "transferBytes", json_from_number(round(side->bytes)), "startMs",
                     json_from_number(side->start_ms), "endMs", json_from_number(side->end_ms), "beforeLcp",
                     side->before_lcp);
}

static json_t *change_to_json(const RequestChange *change)
{
    const RunRequest *face = request_change_face(change), *base = change->sides[SIDE_BASE].request;
    json_t *words = json_array();
    if (request_change_in_size(change))
        json_array_append_new(words, json_string(request_change_in_size(change)));
    if (request_change_in_time(change))
        json_array_append_new(words, json_string(request_change_in_time(change)));
    return json_pack("{so so so so so so so so sb sb}", "changes", words, "name", json_from_text(change->name),
                     "method", json_from_text(face->method), "type", json_from_text(face->type), "url",
                     json_from_text(face->url), "baseUrl", json_from_text(base ? base->url : NULL), "base",
                     side_to_json(&change->sides[SIDE_BASE]), "candidate", side_to_json(&change->sides[SIDE_CANDIDATE]),
                     "beforeLcp", request_change_is_before_lcp(change), "isLcp", change->is_lcp);
}

static void add_to_comparison(json_t *comparison, const Trial *trial, const Variant *candidate)
{
    g_autoptr(Why) why = why_find(trial, candidate);
    json_t *parts = json_object(), *requests = json_array();
    for (LcpPart part = 0; part < LCP_PART_COUNT; part++)
        json_object_set_new(parts, lcp_part_key(part), difference_to_json(why->parts[part]));
    for (guint i = 0; i < why->requests->len; i++)
        json_array_append_new(requests, change_to_json(&g_array_index(why->requests, RequestChange, i)));
    json_object_set_new(comparison, "lcpParts", parts);
    json_object_set_new(comparison, "why", json_from_texts(why->sentences));
    json_object_set_new(comparison, "requests", requests);
}

void why_add_to_json(json_t *json, const Trial *trial)
{
    for (guint i = 0; i < trial->variants->len; i++) {
        const Variant *variant = trial->variants->pdata[i];
        json_t *own = json_object_get(json_object_get(json, "variants"), variant->name), *parts = json_object();
        for (LcpPart part = 0; part < LCP_PART_COUNT; part++)
            json_object_set_new(parts, lcp_part_key(part), json_from_number(lcp_part_usual_ms(variant, part)));
        json_object_set_new(own, "lcpParts", parts);
        json_object_set_new(own, "lcpUrl", json_from_text(variant_median_sample(variant)->lcp_url));
        if (i > 0)
            add_to_comparison(json_object_get(json_object_get(json, "comparisons"), variant->name), trial, variant);
    }
}

static double pair_delta_ms(const Variant *base, const Variant *candidate, guint round)
{
    return variant_sample(candidate, round)->metrics[METRIC_LCP] - variant_sample(base, round)->metrics[METRIC_LCP];
}

static size_t column_of(double ms, double least_ms, double most_ms)
{
    return (size_t)lround(fmax((ms - least_ms) / (most_ms - least_ms), 0) * (PLOT_COLUMNS - 1));
}

static void show_pairs(Text *text, const Variant *base, const Variant *candidate)
{
    Difference lcp = candidate->comparison.metrics[METRIC_LCP];
    double threshold_ms = candidate->comparison.evidence.lcp.threshold_ms;
    double least_ms = fmin(lcp.low, -threshold_ms), most_ms = fmax(lcp.high, threshold_ms);
    for (guint i = 0; i < base->samples->len; i++) {
        least_ms = fmin(least_ms, pair_delta_ms(base, candidate, i));
        most_ms = fmax(most_ms, pair_delta_ms(base, candidate, i));
    }
    if (isnan(lcp.low) || !isfinite(most_ms - least_ms) || most_ms <= least_ms)
        return;
    g_autofree char *dots = g_strnfill(PLOT_COLUMNS, ' ');
    g_autofree char *axis = g_strnfill(PLOT_COLUMNS, ' ');
    for (guint i = 0; i < base->samples->len; i++) {
        char *dot = &dots[column_of(pair_delta_ms(base, candidate, i), least_ms, most_ms)];
        *dot = *dot == ' ' ? 'o' : 'O';
    }
    size_t low = column_of(lcp.low, least_ms, most_ms);
    memset(axis + low, '=', column_of(lcp.high, least_ms, most_ms) - low + 1);
    axis[column_of(-threshold_ms, least_ms, most_ms)] = axis[column_of(threshold_ms, least_ms, most_ms)] = ':';
    axis[column_of(0, least_ms, most_ms)] = '0';
    text_add(text, TONE_FAINT, "  LCP by pair  ");
    text_add(text, TONE_PLAIN, "%s", dots);
    text_line(text, TONE_FAINT, "  axis %+.0f to %+.0f ms", text_round(least_ms, 0), text_round(most_ms, 0));
    text_add(text, TONE_FAINT, "  interval     ");
    text_add(text, TONE_PLAIN, "%s", axis);
    text_line(text, TONE_FAINT, "  colons: threshold");
}

void why_to_text(Text *text, const Trial *trial, const Variant *candidate)
{
    g_autoptr(Why) why = why_find(trial, candidate);
    show_pairs(text, trial->variants->pdata[0], candidate);
    if (why->sentences->len)
        text_line(text, TONE_STRONG, "  What changed");
    for (guint i = 0; i < why->sentences->len; i++)
        text_line(text, TONE_PLAIN, "    %s", (const char *)why->sentences->pdata[i]);
}
