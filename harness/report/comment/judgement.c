#include "harness/report/comment/judgement.h"

const VerdictWords comment_verdicts[COMMENT_VERDICTS] = {
    {"slower", "🔴 slower", "🔴 ", " is slower than ", NULL},
    {"mixed", "🔴 mixed", "🔴 ", " is faster on one paint and slower on the other, against ", NULL},
    {"faster", "🔴 faster, but a page differs", "🔴 It does not count: ", " is faster, but renders differently from ",
     "differs"},
    {"same", "🔴 same, but a page differs", "🔴 It does not count: ", " is as fast, but renders differently from ",
     "differs"},
    {"faster", "🟡 faster, but a page is UNKNOWN",
     "🟡 It does not count yet: ", " is faster, but is not known to render the same as ", "UNKNOWN"},
    {"same", "🟡 same, but a page is UNKNOWN",
     "🟡 It does not count yet: ", " is as fast, but is not known to render the same as ", "UNKNOWN"},
    {"inconclusive", "🟡 inconclusive", "🟡 Inconclusive: ", " against ", NULL},
    {"faster", "🟢 faster", "🟢 ", " is faster than ", NULL},
    {"same", "⚪ same", "⚪ ", " is as fast as ", NULL},
};

enum { INCONCLUSIVE = 6 };

size_t comment_verdict_of(const json_t *comparison)
{
    for (size_t i = 0; i < COMMENT_VERDICTS; i++)
        if (says(comparison, "verdict", comment_verdicts[i].name) &&
            (!comment_verdicts[i].parity || says(at(comparison, "parity"), "state", comment_verdicts[i].parity)))
            return i;
    return INCONCLUSIVE;
}

void comment_count_verdicts(size_t *counts, const json_t *result)
{
    const char *name;
    json_t *comparison;
    json_object_foreach((json_t *)at(result, "comparisons"), name, comparison) counts[comment_verdict_of(comparison)]++;
}

void comment_tally(Comment *comment, const size_t *counts, size_t failed)
{
    const char *between = failed ? ", " : ": ";
    if (failed)
        comment_put(comment, ": %z ⚠️ failed", failed);
    for (size_t i = 0; i < COMMENT_VERDICTS; i++)
        if (counts[i]) {
            comment_put(comment, "%s%z %s", between, counts[i], comment_verdicts[i].shown);
            between = ", ";
        }
    comment_put(comment, "\n\n");
}

static void put_budget(Comment *comment, const json_t *budget, const json_t *cell)
{
    const MetricFormat *format = comment_format_of(json_text_at(budget, "metric"));
    comment_put(comment, "- %s the %s of %c", json_is_true(at(budget, "ok")) ? "Budget kept:" : "🔴 **Budget broken:**",
                format->label, json_text_at(budget, "variant"));
    if (isnan(number_at(budget, "value")))
        comment_put(comment, " was not measured");
    else
        comment_number(comment, " is ", format, number_at(budget, "value"), false);
    comment_number(comment, ", and the limit is ", format, number_at(budget, "limit"), false);
    if (cell) {
        comment_put(comment, ", on %c", json_text_at(cell, "network"));
        g_string_append_printf(comment->out, ", CPU %g×", number_at(cell, "cpu"));
    }
    comment_put(comment, ".\n");
}

size_t comment_budgets(Comment *comment, const json_t *result, const json_t *cell, bool kept, size_t count)
{
    const json_t *budgets = at(result, "budgets");
    for (size_t i = 0; i < json_array_size(budgets); i++)
        if (json_is_true(at(json_array_get(budgets, i), "ok")) == kept && count++ < comment->most)
            put_budget(comment, json_array_get(budgets, i), cell);
    return count;
}

void comment_standing(Comment *comment, const json_t *result)
{
    if (json_is_false(at(result, "valid")))
        comment_put(comment, "**⚠️ This result is not valid.**\n\n");
    comment_new_texts(comment, "Not valid:", at(result, "invalidReasons"), NULL);
    comment_rest(comment, comment_budgets(comment, result, NULL, false, 0), comment->most, "broken budgets");
    comment_rest(comment, comment_budgets(comment, result, NULL, true, 0), comment->most, "kept budgets");
}
