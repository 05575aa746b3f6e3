#include "harness/report/next.h"
#include "harness/report/remedies.h"
#include "harness/report/report.h"
#include "harness/report/sweep.h"

#include <math.h>

static json_t *place_to_json(const Cell *cell)
{
    return json_pack("{ss so}", "network", cell->network, "cpu", json_from_number(cell->cpu));
}

static json_t *result_to_json(const Sweep *sweep, const Cell *cell, const char *again)
{
    g_autoptr(GString) alone = g_string_new(again);
    /* What a flag has fixed is in the command already. */
    if (axes_is_preset(cell->network) && isnan(sweep->options.conditions.bandwidth_mbps))
        g_string_append_printf(alone, " --network %s", cell->network);
    if (cell->cpu != sweep->options.cpu_slowdown)
        g_string_append_printf(alone, " --cpu %g", cell->cpu);
    g_autoptr(json_t) next = next_for_replay(cell->replay, alone->str);
    remedies_add(next, cell->replay, alone->str);
    return report_replay_json(cell->replay, next);
}

static json_t *side_to_json(const Cell *cell, guint variant)
{
    json_t *json = place_to_json(cell);
    json_object_set_new(json, "verdict", json_string(verdict_name(cell_verdict(cell, variant))));
    json_object_set_new(json, "fcpOnly", json_boolean(cell_is_fcp_only(cell, variant)));
    return json;
}

static json_t *changes_to_json(const Sweep *sweep)
{
    g_autoptr(GArray) changes = sweep_changes(sweep);
    json_t *json = json_array();
    for (guint i = 0; i < changes->len; i++) {
        const Change *change = &g_array_index(changes, Change, i);
        const Variant *variant = sweep_variants(sweep)->pdata[change->variant];
        json_array_append_new(json, json_pack("{ss so so}", "variant", variant->name, "from",
                                              side_to_json(change->from, change->variant), "to",
                                              side_to_json(change->to, change->variant)));
    }
    return json;
}

json_t *report_sweep_json(const Sweep *sweep, const char *again)
{
    json_t *cells = json_array(), *cpus = json_array(), *next = json_object();
    for (const Cell *cell = sweep->cells; cell < sweep->cells + sweep->cell_count; cell++) {
        json_t *json = place_to_json(cell), *result = cell->failure ? json_null() : result_to_json(sweep, cell, again);
        json_object_update_missing(next, json_object_get(result, "next"));
        json_object_set_new(json, "result", result);
        json_object_set_new(json, "error", json_from_text(cell->failure));
        json_array_append_new(cells, json);
    }
    if (sweep->options.calibrate)
        json_object_del(next, "calibrate");
    for (guint i = 0; i < sweep->axes->cpus->len; i++)
        json_array_append_new(cpus, json_from_number(g_array_index(sweep->axes->cpus, double, i)));
    g_autoptr(GPtrArray) reasons = sweep_invalid_reasons(sweep), warnings = sweep_warnings(sweep);
    return json_pack("{so sb so so sI s{so so so so} so}", "archive",
                     json_from_text(archive_location(sweep->options.archive)), "valid", reasons->len == 0,
                     "invalidReasons", json_from_texts(reasons), "warnings", json_from_texts(warnings), "seed",
                     (json_int_t)sweep->options.seed, "sweep", "networks", json_from_texts(sweep->axes->networks),
                     "cpus", cpus, "cells", cells, "changes", changes_to_json(sweep), "next", next);
}
