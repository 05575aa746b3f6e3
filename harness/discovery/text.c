#include "harness/discovery/discovery.h"

#include "harness/lab/check.h"

#include <math.h>

enum { GROUPS_SHOWN = 3, FILES_SHOWN = 6 };

static const char *text_at(const json_t *json, const char *key)
{
    const char *text = json_text_at(json, key);
    return text ? text : "";
}

static void add_row(Table *table, const json_t *file)
{
    const json_t *chain = json_object_get(file, "chain");
    const char *parent = json_string_value(json_array_get(chain, json_array_size(chain) - 2));
    table_cell(table, chain ? TONE_PLAIN : TONE_FAINT, "  %s", text_at(file, "file"));
    table_number(table, TONE_PLAIN, json_number_at(file, "transferBytes", NAN) / 1000, 1, false, " kB");
    table_number(table, TONE_PLAIN, json_number_at(file, "startMs", NAN), 0, false, " ms");
    table_number(table, TONE_PLAIN, json_number_at(file, "endMs", NAN), 0, false, " ms");
    table_cell(table, TONE_FAINT, "%s", parent ? parent : "");
}

static void show_group(Text *text, const json_t *group, const char *way, double runs)
{
    const json_t *example = json_object_get(group, "example"), *late = json_object_get(example, "late");
    size_t count = json_array_size(json_object_get(group, "files")), shown = MIN(json_array_size(late), FILES_SHOWN);
    g_autofree char *title =
        g_strdup_printf("%s, in %.0f of %.0f runs", way, json_number_at(group, "runsAffected", 0), runs);
    g_autoptr(Table) table = table_new("lrrrl");
    table_headings(table, title, "size", "start", "end", "after", NULL);
    add_row(table, json_object_get(example, "ancestor"));
    for (size_t i = 0; i < shown; i++)
        add_row(table, json_array_get(late, i));
    text_table(text, table);
    if (count > shown)
        text_line(text, TONE_PLAIN, "    and %zu more, which --json lists", count - shown);
}

void discovery_text(Text *text, const json_t *discovery, const char *name)
{
    static const char *const lists[][2] = {
        {"groups", "static imports"}, {"dynamicGroups", "dynamic imports"}, {"initiatorGroups", "by initiators"}};
    const json_t *paint = json_object_get(discovery, "lcp");
    if (!paint)
        return;
    CheckState state = check_state(paint);
    text_break(text);
    text_add(text, state == CHECK_OPEN ? TONE_STRONG : TONE_FAINT, "Late chunks%s%s", name ? " of " : "",
             name ? name : "");
    if (state != CHECK_OPEN) {
        bool is_unknown = state == CHECK_UNKNOWN;
        text_line(text, TONE_FAINT, ": %s%s%s%s", is_unknown ? "UNKNOWN, as " : "", text_at(paint, "summary"),
                  is_unknown ? "; " : "", text_at(paint, "next"));
        return;
    }
    text_line(text, TONE_PLAIN, " (leads, not gains: the LCP may not need them)");
    for (size_t kind = 0; kind < G_N_ELEMENTS(lists); kind++) {
        const json_t *groups = json_object_get(paint, lists[kind][0]);
        for (size_t i = 0; i < MIN(json_array_size(groups), GROUPS_SHOWN); i++)
            show_group(text, json_array_get(groups, i), lists[kind][1], json_number_at(paint, "runs", 0));
        if (json_array_size(groups) > GROUPS_SHOWN)
            text_line(text, TONE_PLAIN, "  and %zu more groups, which --json lists",
                      json_array_size(groups) - GROUPS_SHOWN);
    }
    if (json_text_at(discovery, "manifestProblem"))
        text_line(text, TONE_FAINT, "  Imports are not known: %s.", text_at(discovery, "manifestProblem"));
    text_line(text, TONE_FAINT, "  To try: %s.", text_at(paint, "next"));
}
