#include "harness/interact/comment.h"

#include "harness/interact/figure.h"
#include "harness/interact/sheet.h"

static void put_row(Comment *comment, const SheetRow *row, bool is_compared)
{
    const MetricFormat *format = &row->format;
    comment_put(comment, row->is_measure ? "| measure %t" : "| %s", format->label);
    comment_number(comment, " | ", format, row->values[0], false);
    if (is_compared) {
        const char *verdict = json_text_at(row->difference, "verdict");
        comment_number(comment, " | ", format, row->values[1], false);
        comment_number(comment, " | ", format, number_at(row->difference, "delta"), true);
        comment_interval(comment, " | ", format, row->difference);
        comment_put(comment, verdict ? " | %p" : " |", verdict);
    } else {
        comment_number(comment, " | ", format, row->least, false);
        comment_number(comment, " | ", format, row->most, false);
    }
    comment_put(comment, " |\n");
}

/* `candidate` is NULL for a build by itself, whose tables are not folded. */
static void put_phase(Comment *comment, const json_t *result, const char *base, const char *candidate, size_t phase)
{
    comment_put(comment, "**Phase** %c\n\n", json_text_at(sheet_phase(result, "variants", base, phase), "name"));
    if (candidate)
        comment_put(comment, "| | %t | %t | mean change | 95%s interval | |\n|---|--:|--:|--:|--:|---|\n", base,
                    candidate, "%");
    else
        comment_put(comment, "| | %t | least | most |\n|---|--:|--:|--:|\n", base);
    g_autoptr(GArray) rows = sheet_rows(result, base, candidate, phase);
    for (guint i = 0; i < rows->len; i++)
        put_row(comment, &g_array_index(rows, SheetRow, i), candidate != NULL);
    comment_put(comment, "\n");
}

static void put_phases(Comment *comment, const json_t *result, const char *base, const char *candidate)
{
    size_t count = json_array_size(at(variant_in(result, candidate ? candidate : base), "phases"));
    size_t most = candidate ? comment->most_folded : comment->most;
    if (count == 0 || most == 0)
        return;
    comment_put(comment, candidate ? "<details><summary>The figures</summary>\n\n" : "");
    for (size_t phase = 0; phase < MIN(count, most); phase++)
        put_phase(comment, result, base, candidate, phase);
    if (count > most)
        comment_rest(comment, count, most, "phases");
    comment_put(comment, candidate ? "</details>\n\n" : "");
}

static void put_comparison(Comment *comment, const json_t *result, const char *name, const json_t *comparison)
{
    const char *base = json_text_at(comparison, "base");
    const json_t *phases = at(comparison, "phases");
    comment_put(comment, "### Interactions of %c against %c: %p\n\n%p\n\n", name, base,
                json_text_at(comparison, "verdict"), json_text_at(comparison, "summary"));
    for (size_t i = 0; i < MIN(json_array_size(phases), comment->most); i++)
        comment_put(comment, "- %c: %p\n", json_text_at(json_array_get(phases, i), "name"),
                    json_text_at(json_array_get(phases, i), "verdict"));
    comment_rest(comment, json_array_size(phases), comment->most, "phases");
    comment_new_texts(comment, "But:", at(comparison, "concerns"), "message");
    if (number_at(comparison, "morePairs") > 0)
        comment_put(comment, "It would take about %z more pairs to tell.\n\n",
                    (size_t)number_at(comparison, "morePairs"));
    put_phases(comment, result, base, name);
}

static void put_meanings(Comment *comment)
{
    comment_put(comment, "<details><summary>What the figures mean</summary>\n\n");
    for (const FigureKind *kind = figure_kinds; kind < figure_kinds + FIGURE_COUNT; kind++)
        comment_put(comment, "- **%s:** %s.\n", kind->label, kind->meaning);
    comment_put(comment, "- **measure:** %s.\n\n</details>\n\n", figure_measures_meaning);
}

void comment_interaction(Comment *comment, const json_t *result)
{
    json_t *comparisons = json_object_get(result, "comparisons");
    const char *base = json_object_iter_key(json_object_iter(json_object_get(result, "variants")));
    if (json_object_size(comparisons) == 0)
        comment_put(comment, "### Interactions of %c\n\n", base);
    comment_new_texts(comment, "Not valid:", at(result, "invalidReasons"), NULL);
    if (json_object_size(comparisons) == 0)
        put_phases(comment, result, base, NULL);
    for (void *item = json_object_iter(comparisons); item; item = json_object_iter_next(comparisons, item))
        put_comparison(comment, result, json_object_iter_key(item), json_object_iter_value(item));
    if (sheet_phase(result, "variants", base, 0))
        put_meanings(comment);
    comment_put(comment, "The workload was %c, and the renderer %c.\n\n", json_text_at(at(result, "workload"), "name"),
                json_text_at(result, "renderer"));
}
