#include "harness/report/markdown.h"

#include "base/budget.h"
#include "harness/interact/comment.h"
#include "harness/report/comment/bodies.h"

static void put_setting(Comment *comment, const json_t *result)
{
    const json_t *conditions = at(result, "conditions");
    if (json_text_at(result, "archive"))
        comment_put(comment, "Reprise replayed %c", json_text_at(result, "archive"));
    else if (says(result, "kind", "interact"))
        comment_put(comment, "Reprise served each build alone");
    else
        comment_put(comment, "Reprise loaded %c over the real network", json_text_at(result, "url"));
    if (json_is_false(at(conditions, "throttled")))
        comment_put(comment, " with no throttle");
    else if (!isnan(number_at(conditions, "bandwidthMbps") + number_at(conditions, "rttMs")))
        g_string_append_printf(comment->out, " at %g Mbit/s with a %g ms round trip",
                               text_round(number_at(conditions, "bandwidthMbps"), 2),
                               text_round(number_at(conditions, "rttMs"), 1));
    if (number_at(conditions, "cpu") > 1)
        g_string_append_printf(comment->out, ", the CPU slowed %g×", number_at(conditions, "cpu"));
    if (number_at(result, "runs") >= 1)
        comment_put(comment, "; loads of each build: %z", (size_t)number_at(result, "runs"));
    if (number_at(result, "seed") >= 0)
        comment_put(comment, "; seed: %z", (size_t)number_at(result, "seed"));
    if (json_text_at(result, "label"))
        comment_put(comment, "; label: %c", json_text_at(result, "label"));
    comment_put(comment, ".\n");
}

char *report_markdown(const json_t *result)
{
    /* Details give way first. At the last step, even the longest texts fit. */
    static const size_t steps[][2] = {{50, 40}, {50, 8}, {50, 0}, {12, 0}, {3, 0}, {1, 0}};
    g_autoptr(GHashTable) said = g_hash_table_new(text_hash, g_str_equal);
    Comment comment = {g_string_new(NULL), 0, 0, said};
    for (size_t i = 0; i < G_N_ELEMENTS(steps) && (i == 0 || comment.out->len > MARKDOWN_MOST_BYTES); i++) {
        comment = (Comment){g_string_truncate(comment.out, 0), steps[i][0], steps[i][1], said};
        g_hash_table_remove_all(said);
        if (says(result, "kind", "interact"))
            comment_interaction(&comment, result);
        else if (json_is_object(at(result, "sweep")))
            comment_sweep(&comment, result, at(result, "sweep"));
        else if (json_object_size(at(result, "comparisons")))
            comment_comparisons(&comment, result);
        else
            comment_lone_build(&comment, result);
        comment_new_texts(&comment, "Warning:", at(result, "warnings"), NULL);
        put_setting(&comment, result);
    }
    return g_string_free(comment.out, FALSE);
}
