#include "harness/coverage/coverage.h"
#include "harness/lab/check.h"

enum { BRIEF_ROWS = 5 };

typedef struct {
    const char *heading, *key;
} Column;

/* A table of one of the result's lists. A name, then sizes, then a note. */
typedef struct {
    const char *title;
    const json_t *list;
    const char *name_key;
    const Column *columns; /* up to one with no key */
} Listing;

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_text_at(object, key);
    return text ? text : "";
}

static double kb_of(const json_t *object, const char *key)
{
    return json_number_at(object, key, 0) / 1000;
}

static const char *paint_of(const json_t *result, const char *key)
{
    const char *cut = text_of(result, key);
    return g_str_equal(cut, "gate") ? "gate" : g_str_equal(cut, "lcp") ? "LCP" : "FCP";
}

static char *note_on(const json_t *row)
{
    const char *timing = json_object_get(row, "file") ? text_of(row, "timing") : "";
    if (json_object_get(row, "variants"))
        return g_strdup_printf("%zu variants", json_array_size(json_object_get(row, "variants")));
    return g_strdup(json_is_true(json_object_get(row, "framework"))  ? "framework"
                    : json_is_false(json_object_get(row, "ofBuild")) ? "not of the build"
                                                                     : timing);
}

static void print_listing(Text *text, Listing listing, size_t top)
{
    size_t count = json_array_size(listing.list), sizes = 0;
    if (!count)
        return;
    while (listing.columns[sizes].key)
        sizes++;
    g_autofree char *rights = g_strnfill(sizes, 'r'), *alignments = g_strconcat("l", rights, "l", NULL);
    g_autoptr(Table) table = table_new(alignments);
    table_cell(table, TONE_STRONG, "%s", listing.title);
    for (size_t i = 0; i <= sizes; i++)
        table_cell(table, TONE_FAINT, "%s", i < sizes ? listing.columns[i].heading : "");
    for (size_t i = 0; i < MIN(count, top); i++) {
        const json_t *row = json_array_get(listing.list, i);
        g_autofree char *note = note_on(row);
        table_cell(table, TONE_PLAIN, "%s", text_of(row, listing.name_key));
        for (size_t j = 0; j < sizes; j++)
            table_number(table, TONE_PLAIN, kb_of(row, listing.columns[j].key), 1, false, " kB");
        table_cell(table, TONE_FAINT, "%s", note);
    }
    text_break(text);
    text_table(text, table);
    if (count > top)
        text_line(text, TONE_FAINT, "and %zu more", count - top);
}

static void print_totals(Text *text, const json_t *result)
{
    const json_t *totals = json_object_get(result, "totals"), *initial = json_object_get(totals, "initial");
    const json_t *css = json_object_get(result, "css");
    const char *paint = paint_of(result, "cut"), *lead = paint_of(result, "leadCut");
    text_line(text, TONE_STRONG, "Of %.1f kB of script fetched before the %s, %.1f kB had not run by then.",
              kb_of(initial, "totalBytes"), lead, kb_of(initial, "coldBytes"));
    text_add(text, TONE_PLAIN, "Of all %.1f kB, %.1f kB ran by the %s", kb_of(totals, "totalBytes"),
             kb_of(totals, "paintBytes"), paint);
    if (!g_str_equal(paint, lead))
        text_add(text, TONE_PLAIN, ", %.1f kB by the LCP", kb_of(totals, "lcpBytes"));
    text_line(text, TONE_PLAIN, " and %.1f kB by the end.", kb_of(totals, "settleBytes"));
    if (kb_of(css, "totalBytes") > 0)
        text_line(text, TONE_PLAIN, "Of %.1f kB of CSS, %.1f kB matched nothing.", kb_of(css, "totalBytes"),
                  kb_of(css, "unusedBytes"));
}

static void print_lines(Text *text, Tone tone, const char *label, const json_t *lines)
{
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(lines); i++)
        if (json_is_string(json_array_get(lines, i)))
            g_ptr_array_add(list, (void *)json_string_value(json_array_get(lines, i)));
    text_list(text, tone, label, list);
}

static void print_map_problems(Text *text, const json_t *chunks, size_t top)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < json_array_size(chunks) && lines->len < top; i++) {
        const json_t *chunk = json_array_get(chunks, i);
        if (json_text_at(chunk, "reason") && !json_is_true(json_object_get(chunk, "inline")))
            g_ptr_array_add(lines, g_strdup_printf("%s: %s", text_of(chunk, "file"), text_of(chunk, "reason")));
    }
    text_list(text, TONE_DOUBTFUL, "No sources", lines);
}

static void print_scripts(Text *text, const json_t *result, size_t top, bool is_brief)
{
    static const char *const lists[][3] = {{"Coldest modules", "coldAtPaint", "source"},
                                           {"Packages", "packages", "package"},
                                           {"Defer candidates", "candidates", "source"},
                                           {"Large, and run", "largeAtPaint", "source"},
                                           {"Chunks", "chunks", "file"},
                                           {"Not of the build", "thirdParty", "file"}};
    const char *lead = paint_of(result, "leadCut");
    g_autofree char *by_then = g_strconcat("run by ", lead, NULL);
    const Column columns[] = {{"size", "totalBytes"},
                              {by_then, g_str_equal(lead, "LCP") ? "lcpBytes" : "paintBytes"},
                              {"by the end", "settleBytes"},
                              {"cold", "coldBytes"},
                              {0}};
    for (size_t i = 0; i < (is_brief ? 1 : G_N_ELEMENTS(lists)); i++)
        print_listing(text, (Listing){lists[i][0], json_object_get(result, lists[i][1]), lists[i][2], columns}, top);
}

void coverage_print_brief(Text *text, const json_t *result)
{
    print_totals(text, result);
    print_scripts(text, result, BRIEF_ROWS, true);
    print_lines(text, TONE_DOUBTFUL, "Warning", json_object_get(result, "warnings"));
}

void coverage_print(Text *text, const json_t *result, size_t top)
{
    static const Column siblings[] = {{"size", "totalBytes"}, {"besides the largest", "spareBytes"}, {0}};
    static const Column styles[] = {{"size", "totalBytes"},
                                    {"used", "usedBytes"},
                                    {"conditional", "conditionalBytes"},
                                    {"unused", "unusedBytes"},
                                    {0}};
    const json_t *css = json_object_get(result, "css");
    print_totals(text, result);
    print_scripts(text, result, top, false);
    print_listing(text, (Listing){"Sibling variants", json_object_get(result, "siblingGroups"), "group", siblings},
                  top);
    print_listing(text, (Listing){"Style sheets", json_object_get(css, "sheets"), "file", styles}, top);
    print_listing(text, (Listing){"Style sources", json_object_get(css, "sources"), "source", styles}, top);
    print_map_problems(text, json_object_get(result, "chunks"), top);
    print_lines(text, TONE_FAINT, "Not covered", json_object_get(result, "notCovered"));
    print_lines(text, TONE_DOUBTFUL, "Warning", json_object_get(result, "warnings"));
    text_break(text);
    check_print(text, result);
}
