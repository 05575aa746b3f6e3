#include "modules/graph/phrases.h"
#include "modules/graph/totals.h"

/* An estimate shifts when anything else in its file does, and a minifier's names shift exact sizes a little. */
enum { LEAST_CHANGE_BYTES = 100, EXACT_PERCENT = 2, ESTIMATE_PERCENT = 50 };

static bool count_modules(const Startup *startup, bool is_after, Totals *modules, Totals *groups)
{
    uint64_t size_bytes = 0, estimated_bytes = 0;
    for (guint i = 0; i < startup->graph->modules->len; i++) {
        const Standing *standing = &startup->standings[i];
        const Module *module = graph_module(startup->graph, i);
        if (!standing->is_in_build)
            continue;
        /* A package's folder may have its version in its name. */
        g_autofree char *name = source_plain_name(module->name);
        Row *rows[] = {totals_row(modules, name), totals_row(groups, module->package ? module->package : name)};
        for (size_t k = 0; k < G_N_ELEMENTS(rows); k++) {
            *(is_after ? &rows[k]->after_bytes : &rows[k]->before_bytes) += standing->size_bytes;
            guint before = startup->before[i];
            bool is_way_in = before < startup->graph->modules->len &&
                             g_strcmp0(graph_module(startup->graph, before)->package, module->package) != 0;
            if (is_after && (rows[k]->module == NET_NONE || is_way_in))
                rows[k]->module = i;
        }
        size_bytes += standing->size_bytes;
        estimated_bytes += standing->estimated_bytes;
    }
    return phrase_is_estimate(estimated_bytes, size_bytes);
}

static const char *change_of(const Row *row, bool is_estimate)
{
    if (!row->before_bytes)
        return "entered";
    if (!row->after_bytes)
        return row->module == NET_NONE ? "removed" : "deferred";
    uint64_t least = MIN(row->before_bytes, row->after_bytes),
             change = MAX(row->before_bytes, row->after_bytes) - least;
    if (change < LEAST_CHANGE_BYTES || change * 100 < least * (is_estimate ? ESTIMATE_PERCENT : EXACT_PERCENT))
        return NULL;
    return row->after_bytes > row->before_bytes ? "grew" : "shrank";
}

static guint list_changes(json_t *list, const Totals *totals, const Startup *after, bool is_estimate, guint top)
{
    g_autoptr(GPtrArray) rows = totals_changes(totals);
    guint count = 0;
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = rows->pdata[i];
        const char *change = change_of(row, is_estimate);
        if (!change || count++ >= top)
            continue;
        json_t *item =
            json_pack("{so ss so}", "name", json_from_text(row->name), "change", change, "via",
                      phrase_chain(after, after->before, row->after_bytes ? after->before[row->module] : NET_NONE));
        phrase_bytes(item, "beforeBytes", row->before_bytes);
        phrase_bytes(item, "afterBytes", row->after_bytes);
        json_array_append_new(list, item);
    }
    return count;
}

json_t *answer_diff(const Startup *before, const Startup *after, guint top)
{
    g_autoptr(Totals) modules = totals_new(), groups = totals_new();
    bool is_estimate = count_modules(before, false, modules, groups);
    is_estimate |= count_modules(after, true, modules, groups);
    json_t *module_list = json_array(), *group_list = json_array();
    guint module_count = list_changes(module_list, modules, after, is_estimate, top);
    guint group_count = list_changes(group_list, groups, after, is_estimate, top);
    return json_pack("{sI sb so si so si}", "deltaBytes",
                     (json_int_t)after->size_bytes - (json_int_t)before->size_bytes, "isEstimate", is_estimate,
                     "groups", group_list, "groupCount", group_count, "changes", module_list, "changeCount",
                     module_count);
}
