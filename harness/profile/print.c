#include "harness/profile/profile.h"

#include <math.h>

enum { BRIEF_ROWS = 5 };

static const char *text_at(const json_t *object, const char *key, const char *otherwise)
{
    const char *text = json_text_at(object, key);
    return text ? text : otherwise;
}

static void print_totals(Text *text, const json_t *profile)
{
    const char *cut = text_at(profile, "cut", "");
    double slowdown = json_number_at(profile, "cpuSlowdown", 1);
    text_add(text, TONE_STRONG, "%.0f ms of CPU before %s", json_number_at(profile, "totalMs", NAN),
             cut_phrase(g_str_equal(cut, "gate")  ? CUT_GATE
                        : g_str_equal(cut, "lcp") ? CUT_LCP
                                                  : CUT_FCP));
    if (slowdown > 1)
        text_line(text, TONE_PLAIN, ", with the CPU slowed %g times", slowdown);
    else
        text_line(text, TONE_PLAIN, ", with the CPU at full speed");
    text_line(text, TONE_PLAIN, "  sources %.0f ms, unattributed %.0f ms, engine %.0f ms; idle for %.0f ms more",
              json_number_at(profile, "sourceMs", NAN), json_number_at(profile, "unattributedMs", NAN),
              json_number_at(profile, "engineMs", NAN), json_number_at(profile, "idleMs", NAN));
    const json_t *warnings = json_object_get(profile, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        text_line(text, TONE_DOUBTFUL, "  %s", json_string_value(json_array_get(warnings, i)));
}

/* The last two cells of a row. */
typedef void Describer(Table *table, const json_t *row);

static void describe_module(Table *table, const json_t *row)
{
    const json_t *chunks = json_object_get(row, "chunks");
    table_cell(table, TONE_PLAIN, "%s%s", text_at(row, "source", ""),
               json_is_true(json_object_get(row, "framework")) ? " (framework)" : "");
    table_cell(table, TONE_FAINT, "%s%s", json_string_value(json_array_get(chunks, 0)),
               json_array_size(chunks) > 1 ? " and others" : "");
}

static void describe_package(Table *table, const json_t *row)
{
    table_cell(table, TONE_PLAIN, "%s", text_at(row, "package", "(your code)"));
    table_cell(table, TONE_FAINT, "%.0f", json_number_at(row, "modules", 0));
}

static void describe_unattributed(Table *table, const json_t *row)
{
    table_cell(table, TONE_PLAIN, "%s", text_at(row, "script", ""));
    table_cell(table, TONE_FAINT, "%s: %s", text_at(row, "kind", ""), text_at(row, "reason", ""));
}

typedef struct {
    const char *key, *heading, *aside;
    Describer *describe;
} Section;

static const Section modules = {"modules", "source", "chunk", describe_module},
                     packages = {"packages", "package", "modules", describe_package},
                     unattributed = {"unattributed", "unattributed", "why", describe_unattributed};

static void print_section(Text *text, const json_t *profile, const Section *section, size_t top)
{
    const json_t *rows = json_object_get(profile, section->key);
    if (json_array_size(rows) == 0)
        return;
    g_autoptr(Table) table = table_new("rrll");
    table_headings(table, "self", "share", section->heading, section->aside, NULL);
    double rest_ms = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        double self_ms = json_number_at(row, "selfMs", 0);
        if (i >= top) {
            rest_ms += self_ms;
            continue;
        }
        table_number(table, self_ms >= PROFILE_LEAD_MS ? TONE_DOUBTFUL : TONE_PLAIN, self_ms, 1, false, " ms");
        table_number(table, TONE_PLAIN, 100 * self_ms / json_number_at(profile, "totalMs", NAN), 0, false, "%");
        section->describe(table, row);
    }
    text_break(text);
    text_table(text, table);
    if (json_array_size(rows) > top)
        text_line(text, TONE_FAINT, "  and %zu more, with %.1f ms", json_array_size(rows) - top, rest_ms);
}

void profile_print(Text *text, const json_t *profile, size_t top)
{
    print_totals(text, profile);
    print_section(text, profile, &modules, top);
    if (json_array_size(json_object_get(profile, "packages")) > 1)
        print_section(text, profile, &packages, top);
    print_section(text, profile, &unattributed, top);
}

void profile_print_brief(Text *text, const json_t *profile)
{
    print_totals(text, profile);
    print_section(text, profile, &modules, BRIEF_ROWS);
    if (json_number_at(profile, "unattributedMs", 0) >= PROFILE_LEAD_MS)
        print_section(text, profile, &unattributed, BRIEF_ROWS);
}
