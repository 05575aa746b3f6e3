#include "harness/interact/sheet.h"

#include "harness/interact/figure.h"
#include "harness/report/comment/writer.h"

const json_t *sheet_phase(const json_t *result, const char *group, const char *name, size_t phase)
{
    return json_array_get(at(at(at(result, group), name), "phases"), phase);
}

static const json_t *measure_named(const json_t *phase, const char *name)
{
    const json_t *measures = at(phase, "measures");
    for (size_t i = 0; i < json_array_size(measures); i++)
        if (says(json_array_get(measures, i), "name", name))
            return json_array_get(measures, i);
    return NULL;
}

/* Those of `side`, but for the ones that `listed` (or NULL) has. */
static void add_measures(GArray *rows, const json_t *const sides[2], const json_t *changes, const json_t *side,
                         const json_t *listed, guint *count)
{
    const json_t *measures = at(side, "measures");
    for (size_t i = 0; i < json_array_size(measures) && *count < SHEET_MOST_MEASURES; i++) {
        const char *name = json_text_at(json_array_get(measures, i), "name");
        if (!name || measure_named(listed, name))
            continue;
        SheetRow row = {"measures", true, {name, " ms", 1, 1}, {0}, NAN, NAN, measure_named(changes, name)};
        for (int build = 0; build < 2; build++)
            row.values[build] = number_at(measure_named(sides[build], name), "totalMs");
        g_array_append_val(rows, row);
        ++*count;
    }
}

GArray *sheet_rows(const json_t *result, const char *base, const char *candidate, size_t phase)
{
    const json_t *const sides[] = {sheet_phase(result, "variants", base, phase),
                                   sheet_phase(result, "variants", candidate, phase)};
    const json_t *changes = sheet_phase(result, "comparisons", candidate, phase);
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(SheetRow));
    for (const FigureKind *kind = figure_kinds; kind < figure_kinds + FIGURE_COUNT; kind++) {
        const json_t *before = at(at(sides[0], "figures"), kind->id), *after = at(at(sides[1], "figures"), kind->id);
        SheetRow row = {.id = kind->id,
                        .format = {kind->label, kind->unit, 1, kind->decimals},
                        .values = {number_at(before, "median"), number_at(after, "median")},
                        .least = number_at(before, "min"),
                        .most = number_at(before, "max"),
                        .difference = at(at(changes, "figures"), kind->id)};
        bool is_always_shown = kind == &figure_kinds[FIGURE_LONG_TASKS] || json_text_at(row.difference, "verdict");
        if ((before || after) && (is_always_shown || row.most > 0 || number_at(after, "max") > 0))
            g_array_append_val(rows, row);
    }
    guint count = 0;
    add_measures(rows, sides, changes, sides[1], NULL, &count);
    add_measures(rows, sides, changes, sides[0], sides[1], &count);
    return rows;
}
