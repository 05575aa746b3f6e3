/* Which functions of two profiles are the same. Each pass takes those that are left and have one key on both sides. If
 * that is more than one of a side, nothing tells them apart, and they share a row. */
#include "base/budget.h"
#include "harness/trace/activities.h"
#include "harness/view/rows.h"
#include "proxy/dist.h"

#include <math.h>
#include <string.h>

enum { SIDES = 2, NO_GROUP = 0 };

typedef struct {
    const Function *shown;
    uint32_t counts[SIDES];
    bool is_minified;
    CallTime times[SIDES];
} Group;

typedef struct {
    const Calls *calls[SIDES];
    CallTime *times[SIDES];
    uint32_t *group_of[SIDES];
    GArray *groups; /* Group; the first is of the functions that have no time */
} Matching;

typedef struct {
    bool by_place;
    bool by_base_name; /* for a build that was served or run elsewhere */
} Pass;

static char *key_of(const Function *function, Pass pass)
{
    const char *whole = function->file ? function->file : "";
    g_autofree char *file = function->is_mapped ? g_strdup(whole)
                            : pass.by_base_name ? dist_name(whole)
                                                : dist_unhashed(whole);
    const char *name = !pass.by_place && function_is_minified(function) ? "" : function->name;
    return g_strdup_printf("%d %d %zu %s%s", pass.by_place ? function->line : 0, pass.by_place ? function->column : 0,
                           strlen(file), file, name);
}

static bool is_left(const Matching *matching, int side, uint32_t function)
{
    return matching->times[side][function].total_us > 0 && matching->group_of[side][function] == NO_GROUP;
}

static void join(Matching *matching, int side, uint32_t function, uint32_t index)
{
    if (index == matching->groups->len)
        g_array_set_size(matching->groups, index + 1);
    Group *group = &g_array_index(matching->groups, Group, index);
    group->shown = group->shown ? group->shown : calls_function(matching->calls[side], function);
    group->counts[side]++;
    matching->group_of[side][function] = index;
}

typedef struct {
    bool is_on[SIDES];
    uint32_t group;
} Candidate;

static void match(Matching *matching, Pass pass)
{
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(text_hash, g_str_equal, g_free, g_free);
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    for (int side = 0; side < SIDES; side++) {
        for (uint32_t i = 0; i < matching->calls[side]->functions->list->len; i++) {
            g_autofree char *key =
                is_left(matching, side, i) ? key_of(calls_function(matching->calls[side], i), pass) : NULL;
            Candidate *candidate = key ? g_hash_table_lookup(by_key, key) : NULL;
            if (key && !candidate)
                g_hash_table_insert(by_key, g_steal_pointer(&key), candidate = g_new0(Candidate, 1));
            if (candidate)
                candidate->is_on[side] = true;
            g_ptr_array_add(candidates, candidate);
        }
    }
    guint next = 0;
    for (int side = 0; side < SIDES; side++) {
        for (uint32_t i = 0; i < matching->calls[side]->functions->list->len; i++) {
            Candidate *candidate = candidates->pdata[next++];
            if (!candidate || !candidate->is_on[0] || !candidate->is_on[1])
                continue;
            candidate->group = candidate->group ? candidate->group : matching->groups->len;
            join(matching, side, i, candidate->group);
            g_array_index(matching->groups, Group, candidate->group).is_minified =
                !pass.by_place && function_is_minified(calls_function(matching->calls[side], i));
        }
    }
}

static double difference_of(const Group *group)
{
    return group->times[1].self_us - group->times[0].self_us;
}

static int by_difference(const void *left, const void *right)
{
    const Group *a = left, *b = right;
    return (fabs(difference_of(a)) < fabs(difference_of(b))) - (fabs(difference_of(a)) > fabs(difference_of(b)));
}

/* Group, the largest difference first. */
static GArray *group_functions(const Calls *one, const Calls *other)
{
    static const Pass passes[] = {{true, false}, {false, false}, {true, true}, {false, true}};
    Matching matching = {{one, other}, .groups = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Group)), 1)};
    for (int side = 0; side < SIDES; side++) {
        uint32_t count = matching.calls[side]->functions->list->len;
        matching.times[side] = calls_times(matching.calls[side], NULL, count);
        matching.group_of[side] = g_new0(uint32_t, count);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(passes); i++)
        match(&matching, passes[i]);
    for (int side = 0; side < SIDES; side++)
        for (uint32_t i = 0; i < matching.calls[side]->functions->list->len; i++)
            if (is_left(&matching, side, i))
                join(&matching, side, i, matching.groups->len);
    for (int side = 0; side < SIDES; side++) {
        g_autofree CallTime *times = calls_times(matching.calls[side], matching.group_of[side], matching.groups->len);
        for (guint i = 0; i < matching.groups->len; i++)
            g_array_index(matching.groups, Group, i).times[side] = times[i];
        g_free(matching.times[side]);
        g_free(matching.group_of[side]);
    }
    g_array_sort(g_array_remove_index(matching.groups, NO_GROUP), by_difference);
    return matching.groups;
}

static json_t *row_of(const Group *group)
{
    uint32_t functions = MAX(group->counts[0], group->counts[1]);
    Function shown = *group->shown;
    if (functions > 1 || group->is_minified)
        shown.line = shown.column = -1;
    shown.name = group->is_minified ? "(minified)" : shown.name;
    const char *status = !group->counts[0] ? "new" : !group->counts[1] ? "gone" : "both";
    json_t *row = rows_function(&shown);
    json_object_update_new(row, json_pack("{sI ss so so so so so}", "functions", (json_int_t)functions, "status",
                                          status, "selfMs", rows_ms(group->times[0].self_us), "otherSelfMs",
                                          rows_ms(group->times[1].self_us), "differenceMs",
                                          rows_ms(difference_of(group)), "totalMs", rows_ms(group->times[0].total_us),
                                          "otherTotalMs", rows_ms(group->times[1].total_us)));
    return row;
}

static bool check_renderers(const View *view, const View *other, GError **error)
{
    g_autoptr(json_t) one = rows_renderer(view), two = rows_renderer(other);
    if (json_is_null(one) || json_is_null(two) || json_equal(one, two))
        return true;
    return error_set(error, "%s and %s were drawn by different renderers, %.300s and %.300s; trace both on one machine",
                     view->file, other->file, json_string_value(one), json_string_value(two));
}

static void warn_of_conditions(json_t *warnings, const View *view, const View *other)
{
    static const char *const keys[] = {"page", "workload", "phase", "viewport", "cpu", "chrome"};
    g_autoptr(json_t) one = rows_facts(view), two = rows_facts(other);
    for (size_t i = 0; one && two && i < G_N_ELEMENTS(keys); i++) {
        const json_t *first = json_object_get(one, keys[i]), *second = json_object_get(two, keys[i]);
        if (first && second && !json_equal(first, second))
            json_array_append_new(warnings, json_sprintf("The two traces differ in their `%s`, too.", keys[i]));
    }
    if ((view->trace || other->trace) && !(json_text_at(one, "renderer") && json_text_at(two, "renderer")))
        json_array_append_new(warnings, json_string("Not both files name their renderer, so it may differ."));
}

json_t *view_compare(const View *view, const View *other, ViewFilter filter, GError **error)
{
    if (!check_renderers(view, other, error))
        return NULL;
    g_autoptr(GArray) groups = group_functions(view->calls, other->calls);
    json_t *rows = json_array();
    double difference_us = other->calls->total_us - view->calls->total_us, left_us = difference_us;
    for (guint i = 0; i < groups->len && (!filter.top || json_array_size(rows) < filter.top); i++) {
        const Group *group = &g_array_index(groups, Group, i);
        if ((!group->counts[0] || group->times[0].total_us < rows_min_us(view, filter)) &&
            (!group->counts[1] || group->times[1].total_us < rows_min_us(other, filter)))
            continue;
        json_array_append_new(rows, row_of(group));
        left_us -= difference_of(group);
    }
    json_t *comparison = json_pack(
        "{so so so so so s{sI so} ss}", "file", json_from_text(other->file), "totalMs", rows_ms(view->calls->total_us),
        "otherTotalMs", rows_ms(other->calls->total_us), "differenceMs", rows_ms(difference_us), "calls", rows,
        "omitted", "calls", (json_int_t)(groups->len - json_array_size(rows)), "differenceMs", rows_ms(left_us), "note",
        "One profile of each says where time moved, not whether a build is faster: ask replay or interact for that.");
    if (other->trace)
        json_object_set_new(comparison, "activities", trace_activities_json(other->trace));
    rows_add_notes(comparison, other);
    warn_of_conditions(json_object_get(comparison, "warnings"), view, other);
    return comparison;
}
