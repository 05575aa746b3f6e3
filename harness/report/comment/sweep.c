/* The comment on a sweep. */
#include "harness/report/comment/bodies.h"
#include "harness/report/comment/judgement.h"
#include "harness/report/markdown.h"

static void put_cell(Comment *comment, const json_t *cells, const json_t *network, double cpu, const char *name)
{
    comment_put(comment, " | ");
    for (size_t i = 0; i < json_array_size(cells); i++) {
        const json_t *cell = json_array_get(cells, i), *result = at(cell, "result");
        if (number_at(cell, "cpu") != cpu || !json_equal(at(cell, "network"), network))
            continue;
        const json_t *comparison = at(at(result, "comparisons"), name);
        if (!json_is_object(result)) {
            comment_put(comment, "⚠️ failed");
        } else if (comparison) {
            comment_put(comment, "%s", comment_verdicts[comment_verdict_of(comparison)].shown);
            comment_number(comment, ", ", &comment_ms, number_at(change_in(comparison, METRIC_LCP), "delta"), true);
        } else {
            comment_number(comment, "", &comment_ms,
                           number_at(at(variant_in(result, name), "metrics"), metric_id(METRIC_LCP)), false);
        }
        if (json_is_false(at(result, "valid")))
            comment_put(comment, " ⚠️ not valid");
        else if (json_array_size(at(comparison, "concerns")))
            comment_put(comment, " ⚠️ see the warnings");
        if (json_is_object(at(result, "calibration")) && !says(at(result, "calibration"), "verdict", "pass"))
            comment_put(comment, " ⚠️ not calibrated");
        return;
    }
    comment_put(comment, "not run");
}

static void put_grid(Comment *comment, const json_t *sweep, const char *name, const char *base)
{
    const json_t *networks = at(sweep, "networks"), *cpus = at(sweep, "cpus");
    size_t columns = MIN(json_array_size(cpus), comment->most);
    comment_put(comment, base ? "The verdict on %c against %c, and the change in LCP:\n\n" : "The LCP of %c:\n\n", name,
                base);
    comment_put(comment, "| network");
    for (size_t c = 0; c < columns; c++)
        g_string_append_printf(comment->out, " | CPU %g×", json_number_value(json_array_get(cpus, c)));
    comment_put(comment, " |\n|:--");
    for (size_t c = 0; c < columns; c++)
        comment_put(comment, "|:--");
    comment_put(comment, "|\n");
    for (size_t n = 0; n < MIN(json_array_size(networks), comment->most) && comment->out->len <= MARKDOWN_MOST_BYTES;
         n++) {
        const json_t *network = json_array_get(networks, n);
        comment_put(comment, "| %t", json_string_value(network));
        for (size_t c = 0; c < columns; c++)
            put_cell(comment, at(sweep, "cells"), network, json_number_value(json_array_get(cpus, c)), name);
        comment_put(comment, " |\n");
    }
    comment_rest(comment, json_array_size(networks), comment->most, "networks");
    if (json_array_size(cpus) > columns)
        comment_rest(comment, json_array_size(cpus), columns, "CPU speeds");
}

static void put_turns(Comment *comment, const json_t *changes)
{
    for (size_t i = 0; i < MIN(json_array_size(changes), comment->most); i++) {
        const json_t *change = json_array_get(changes, i);
        comment_put(comment, "- %c is", json_text_at(change, "variant"));
        const json_t *ends[] = {at(change, "from"), at(change, "to")};
        for (size_t e = 0; e < G_N_ELEMENTS(ends); e++) {
            comment_put(comment, " **%s%s** on %c", comment_verdicts[comment_verdict_of(ends[e])].name,
                        json_is_true(at(ends[e], "fcpOnly")) ? " in FCP only" : "", json_text_at(ends[e], "network"));
            g_string_append_printf(comment->out, " at CPU %g×%s", number_at(ends[e], "cpu"), e ? ".\n" : ", but");
        }
    }
    comment_rest(comment, json_array_size(changes), comment->most, "changes");
}

static void put_cell_budgets(Comment *comment, const json_t *cells)
{
    size_t broken = 0, budgets = 0;
    for (size_t i = 0; i < json_array_size(cells); i++) {
        const json_t *cell = json_array_get(cells, i);
        broken = comment_budgets(comment, at(cell, "result"), cell, false, broken);
        budgets += json_array_size(at(at(cell, "result"), "budgets"));
    }
    comment_rest(comment, broken, comment->most, "broken budgets");
    if (budgets && !broken)
        comment_put(comment, "No budget is broken where it was measured.\n\n");
}

/* The reasons and the concerns of its cells are among its own reasons and warnings. */
void comment_sweep(Comment *comment, const json_t *result, const json_t *sweep)
{
    const json_t *cells = at(sweep, "cells"), *first = NULL;
    size_t counts[COMMENT_VERDICTS] = {0}, shown = 0, failed = 0;
    for (size_t i = 0; i < json_array_size(cells); i++) {
        const json_t *own = at(json_array_get(cells, i), "result");
        comment_count_verdicts(counts, own);
        failed += !json_is_object(own);
        first = json_is_object(first) ? first : own;
    }
    comment_put(comment, "### Over %z network and CPU setting%s", json_array_size(cells),
                json_array_size(cells) == 1 ? "" : "s");
    comment_tally(comment, counts, failed);
    comment_standing(comment, result);
    const json_t *builds = at(first, json_object_size(at(first, "comparisons")) ? "comparisons" : "variants");
    const char *name;
    json_t *build;
    json_object_foreach((json_t *)builds, name, build) if (shown++ < comment->most)
    {
        put_grid(comment, sweep, name, json_text_at(build, "base"));
        comment_parity(comment, name, build);
    }
    if (shown > comment->most)
        comment_rest(comment, shown, comment->most, "builds");
    put_turns(comment, at(sweep, "changes"));
    put_cell_budgets(comment, cells);
}
