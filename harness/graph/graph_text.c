#include "harness/graph/graph_text.h"

#include <string.h>

static double kilobytes(const json_t *object, const char *key)
{
    return json_number_at(object, key, 0) / 1000;
}

static size_t count_at(const json_t *object, const char *key)
{
    return (size_t)json_number_at(object, key, 0);
}

static bool is_set(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

static bool says(const json_t *object, const char *key, const char *text)
{
    return g_strcmp0(json_text_at(object, key), text) == 0;
}

/* Without the way to its package's folder, which may be long. */
static const char *shorten(const char *name)
{
    const char *packages = g_strrstr(name, "/node_modules/");
    return packages && (g_str_has_prefix(name, "../") || strstr(name, "node_modules/.")) ? packages + 1 : name;
}

static const char *name_at(const json_t *object, const char *key)
{
    return shorten(json_text_at(object, key));
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static const json_t *item_at(const json_t *object, const char *key, size_t index, size_t top)
{
    return index < top ? json_array_get(json_object_get(object, key), index) : NULL;
}

static void end_table(Text *text, const Table *table, size_t count, size_t top)
{
    text_table(text, table);
    if (count > top)
        text_line(text, TONE_FAINT, "  and %zu more; --top N lists more", count - top);
}

static void print_load(Text *text, const json_t *result)
{
    size_t files = json_array_size(json_object_get(result, "files")), modules = count_at(result, "initialModules");
    text_line(text, TONE_PLAIN, "The initial load is %.1f kB before compression: %zu module%s in %zu file%s.",
              kilobytes(result, "initialBytes"), modules, plural(modules), files, plural(files));
    if (kilobytes(result, "otherBytes") >= MAX(10, kilobytes(result, "initialBytes") / 20))
        text_line(text, TONE_DOUBTFUL, "%.1f kB of it is of no known module, and in no figure below.",
                  kilobytes(result, "otherBytes"));
    text_break(text);
}

static void print_end(Text *text, const json_t *result, bool is_estimate)
{
    const json_t *note;
    if (is_estimate || item_at(result, "notes", 0, 1))
        text_break(text);
    if (is_estimate)
        text_line(text, TONE_DOUBTFUL,
                  "Some sizes are estimates, scaled to their files: only a source map makes them exact.");
    for (size_t i = 0; (note = item_at(result, "notes", i, G_MAXSIZE)); i++)
        text_line(text, TONE_DOUBTFUL, "%s", json_string_value(note));
    if (json_text_at(result, "next")) {
        text_break(text);
        text_line(text, TONE_PLAIN, "Next: %s", json_text_at(result, "next"));
    }
}

/* The last of a chain, which is the importer. */
static const char *importer_of(const json_t *row)
{
    const json_t *via = json_object_get(row, "via");
    const char *name = json_string_value(json_array_get(via, json_array_size(via) - 1));
    return name ? shorten(name) : "";
}

void graph_print_ranking(Text *text, const json_t *result, size_t top)
{
    print_load(text, result);
    bool is_held = false;
    const json_t *row;
    for (size_t i = 0; (row = item_at(result, "candidates", i, top)); i++)
        is_held |= kilobytes(row, "heldBytes") >= 1;
    g_autoptr(Table) table = table_new(is_held ? "rrrrll" : "rrrll");
    table_headings(table, "retained", is_held ? "held" : NULL, NULL);
    table_headings(table, "own", "modules", "module", "via", NULL);
    for (size_t i = 0; (row = item_at(result, "candidates", i, top)); i++) {
        table_number(table, TONE_STRONG, kilobytes(row, "retainedBytes"), 1, false, " kB");
        if (is_held)
            table_number(table, TONE_PLAIN, kilobytes(row, "heldBytes"), 1, false, " kB");
        table_number(table, TONE_PLAIN, kilobytes(row, "bytes"), 1, false, " kB");
        table_cell(table, TONE_PLAIN, "%zu", count_at(row, "retainedModules"));
        table_cell(table, TONE_PLAIN, "%s%s", name_at(row, "module"), is_set(row, "hasRuntime") ? " (framework)" : "");
        size_t importers = count_at(row, "importerCount");
        table_cell(table, TONE_PLAIN, importers > 1 ? "%s and %zu more" : "%s", importer_of(row), importers - 1);
    }
    if (count_at(result, "candidateCount")) {
        end_table(text, table, count_at(result, "candidateCount"), top);
        text_break(text);
        text_line(text, TONE_FAINT, "Retained: what leaves once each import of the module is dynamic. Rows overlap.");
    } else {
        text_line(text, TONE_PLAIN, "The app's own scripts import nothing that could be deferred.");
    }
    if (is_held)
        text_line(text, TONE_FAINT, "Held: what would leave too, were its chunk not fixed by the bundler's settings.");
    if (count_at(result, "carriedBytes") >= 1000)
        text_line(text, TONE_DOUBTFUL, "%.1f kB has no static import from an entry, and loads only by sharing a chunk.",
                  kilobytes(result, "carriedBytes"));
    print_end(text, result, says(result, "sizes", "estimate"));
}

/* Says where the module is. False if it is not one that can be deferred. */
static bool print_state(Text *text, const json_t *result)
{
    const char *module = name_at(result, "module"), *file = json_string_value(item_at(result, "inFiles", 0, 1));
    if (says(result, "state", "entry"))
        text_line(text, TONE_STRONG, "%s is an entry or a --root: the load starts from it.", module);
    else if (says(result, "state", "kept"))
        text_line(text, TONE_STRONG, "%s stays, by --keep.", module);
    else if (says(result, "state", "lazy"))
        text_line(text, TONE_STRONG, "%s is not in the initial load: it is in %s.", module, file);
    else if (says(result, "state", "shaken"))
        text_line(text, TONE_STRONG, "%s ships no code: it is unused, or only passes on other modules' exports.",
                  module);
    else if (says(result, "state", "carried"))
        text_line(text, TONE_STRONG,
                  "%s (%.1f kB) has no static import from an entry. It loads because it is in %s: change the bundler's "
                  "chunk settings.",
                  module, kilobytes(result, "bytes"), file);
    const json_t *behind;
    for (size_t i = 0; (behind = item_at(result, "leadsTo", i, G_MAXSIZE)); i++)
        text_line(text, TONE_PLAIN, "  It leads to %s, which is loaded.", shorten(json_string_value(behind)));
    return says(result, "state", "initial");
}

static void print_imports(Text *text, const json_t *result, const char *key, size_t count, size_t top)
{
    g_autoptr(Table) table = table_new("lll");
    const json_t *row;
    for (size_t i = 0; (row = item_at(result, key, i, top)); i++) {
        table_cell(table, TONE_PLAIN, "%s", name_at(row, "from"));
        table_cell(table, TONE_PLAIN, "-> %s", name_at(row, "to"));
        table_cell(table, TONE_FAINT, "%s",
                   !is_set(row, "isEditable") ? "not a script of the app's own"
                   : is_set(row, "isLoose")   ? "a re-export, or unused"
                                              : "");
    }
    end_table(text, table, count, top);
}

static void print_importers(Text *text, const json_t *result, size_t top)
{
    size_t count = count_at(result, "importerCount");
    text_break(text);
    text_line(text, TONE_STRONG, "Imported statically by %zu module%s", count, plural(count));
    print_imports(text, result, "importers", count, top);
}

static void print_removal(Text *text, const json_t *result, size_t top)
{
    size_t count = count_at(result, "removedCount");
    double removed = kilobytes(result, "removedBytes");
    text_line(text, TONE_STRONG, " frees %s%.1f kB (%.0f%%) in %zu module%s.",
              is_set(result, "isEstimate") && count ? "about " : "", removed,
              count ? 100 * removed / kilobytes(result, "initialBytes") : 0, count, plural(count));
    g_autoptr(Table) table = table_new("rl");
    const json_t *row;
    for (size_t i = 0; (row = item_at(result, "groups", i, top)); i++) {
        table_number(table, TONE_PLAIN, kilobytes(row, "bytes"), 1, false, " kB");
        table_cell(table, TONE_PLAIN, "%s", json_text_at(row, "name"));
    }
    end_table(text, table, count_at(result, "groupCount"), top);
    if (kilobytes(result, "atMostBytes") - removed >= 0.1)
        text_line(text, TONE_DOUBTFUL,
                  "It may be up to %.1f kB: the graph does not say who uses what in a barrel file or a concatenation.",
                  kilobytes(result, "atMostBytes"));
    for (size_t i = 0; (row = item_at(result, "heldIn", i, top)); i++)
        text_line(text, TONE_DOUBTFUL, "%.1f kB more stays in %s, which the bundler's settings keep whole.",
                  kilobytes(row, "bytes"), json_text_at(row, "name"));
    if (is_set(result, "hasRuntime"))
        text_line(text, TONE_DOUBTFUL, "That takes a framework's runtime along, which the first paint may well need.");
}

void graph_print_what_if(Text *text, const json_t *result, size_t top)
{
    print_load(text, result);
    if (print_state(text, result)) {
        text_add(text, TONE_STRONG, "Deferring %s", name_at(result, "module"));
        print_removal(text, result, top);
        print_importers(text, result, top);
    }
    print_end(text, result, is_set(result, "isEstimate"));
}

void graph_print_cut(Text *text, const json_t *result, size_t top)
{
    print_load(text, result);
    if (print_state(text, result)) {
        size_t count = json_array_size(json_object_get(result, "cut"));
        text_line(text, TONE_STRONG, "For %s to leave, make %zu import%s dynamic", name_at(result, "module"), count,
                  plural(count));
        print_imports(text, result, "cut", count, G_MAXSIZE);
        if (!is_set(result, "isEditable"))
            text_line(text, TONE_DOUBTFUL, "No cut in the app's own scripts would do: it needs a patch or an alias.");
        text_break(text);
        text_add(text, TONE_STRONG, "That");
        print_removal(text, result, top);
        text_line(text, TONE_FAINT, "If the first paint needs one of these, add --keep MODULE for a cut below it.");
    }
    print_end(text, result, is_set(result, "isEstimate"));
}

void graph_print_why(Text *text, const json_t *result, size_t top)
{
    print_load(text, result);
    bool is_initial = print_state(text, result);
    if (is_initial)
        text_line(text, TONE_STRONG, "%s is in the initial load, with %.1f kB of its own.", name_at(result, "module"),
                  kilobytes(result, "bytes"));
    const json_t *row;
    for (size_t i = 0; (row = item_at(result, "chain", i, G_MAXSIZE)); i++)
        text_line(text, TONE_PLAIN, "  %s%s%s", i ? "-> " : "", name_at(row, "module"),
                  is_set(row, "isDynamic") ? " (dynamic)" : "");
    if (is_initial)
        print_importers(text, result, top);
    print_end(text, result, is_initial && says(result, "sizes", "estimate"));
}

void graph_print_diff(Text *text, const json_t *result, size_t top)
{
    const json_t *against = json_object_get(result, "against"), *row;
    text_line(text, TONE_STRONG, "The initial load went from %.1f kB to %.1f kB before compression: %+.1f kB.",
              kilobytes(against, "initialBytes"), kilobytes(result, "initialBytes"),
              text_round(kilobytes(result, "deltaBytes"), 1));
    text_break(text);
    g_autoptr(Table) table = table_new("rlll");
    table_headings(table, "change", "", "module or package", "via", NULL);
    for (size_t i = 0; (row = item_at(result, "groups", i, top)); i++) {
        double change = kilobytes(row, "afterBytes") - kilobytes(row, "beforeBytes");
        table_number(table, change < 0 ? TONE_GOOD : TONE_BAD, change, 1, true, " kB");
        table_cell(table, TONE_PLAIN, "%s", json_text_at(row, "change"));
        table_cell(table, TONE_PLAIN, "%s", json_text_at(row, "name"));
        table_cell(table, TONE_PLAIN, "%s", importer_of(row));
    }
    if (count_at(result, "groupCount"))
        end_table(text, table, count_at(result, "groupCount"), top);
    else
        text_line(text, TONE_PLAIN, "No module entered it, left it, or changed much in size.");
    for (size_t i = 0; (row = item_at(against, "notes", i, G_MAXSIZE)); i++)
        text_line(text, TONE_DOUBTFUL, "Of the other build: %s", json_string_value(row));
    print_end(text, result, is_set(result, "isEstimate"));
}
