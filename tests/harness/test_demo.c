#include "base/scratch.h"
#include "harness/demo/build.h"
#include "harness/demo/demo.h"
#include "modules/maps/map.h"

#define MAIN "app/src/main.js"

/* "WRITTEN KEPT", as counts. */
static char *generate(bool force)
{
    g_autoptr(json_t) written = json_array(), kept = json_array();
    assert_true(demo_generate("app", force, written, kept, NULL));
    return g_strdup_printf("%zu %zu", json_array_size(written), json_array_size(kept));
}

static bool set_mode(const char *feature, bool is_deferred)
{
    bool has_changed = false;
    assert_non_null(demo_set_mode("app", feature, is_deferred, &has_changed, NULL));
    return has_changed;
}

static void replace_in(const char *path, const char *old, const char *new)
{
    g_autofree char *text = scratch_read(path);
    g_autoptr(GString) changed = g_string_new(text);
    assert_true(g_string_replace(changed, old, new, 0) > 0);
    scratch_write(path, changed->str);
}

static char *built_entry(void)
{
    g_autoptr(json_t) build = demo_build("app", NULL);
    return g_strdup(json_text_at(build, "entry"));
}

static void gen_keeps_edits_and_other_folders(G_GNUC_UNUSED void **state)
{
    assert_new_string(generate(false), "10 0");
    g_autofree char *first = built_entry();
    assert_new_string(generate(false), "0 0");
    assert_true(set_mode("charts", true));
    assert_int_equal(unlink("app/src/i18n.js"), 0);
    assert_new_string(generate(false), "1 1");
    assert_false(set_mode("src/features/charts.js", true));
    assert_new_string(generate(true), "1 0");
    assert_new_string(built_entry(), first);

    GError *error = NULL;
    assert_false(demo_generate("app/src", true, NULL, NULL, &error));
    assert_error_says(error, "something else than the demo app");

    GError *saved_output = NULL;
    scratch_write("own/" DEMO_MARK, "{\"schemaVersion\": 1}");
    assert_false(demo_is_at("own"));
    assert_false(demo_generate("own", true, NULL, NULL, &saved_output));
    assert_error_says(saved_output, "something else than the demo app");
}

static void undefer_gives_back_the_file_as_it_was_saved(G_GNUC_UNUSED void **state)
{
    g_free(generate(false));
    g_autofree char *entry = built_entry();
    replace_in(MAIN, "\n", "\r\n");
    replace_in(MAIN, "// `reprise defer`", "\xef\xbb\xbf// `reprise defer`");
    g_autofree char *saved = scratch_read(MAIN);
    assert_new_string(built_entry(), entry);
    assert_true(set_mode("badges", true));
    g_autoptr(json_t) modes = demo_modes("app");
    assert_string_equal(json_text_at(modes, "badges"), "deferred");
    assert_string_equal(json_text_at(modes, "charts"), "static");
    assert_true(set_mode("badges", false));
    assert_new_string(scratch_read(MAIN), saved);

    GError *error = NULL;
    bool has_changed;
    replace_in(MAIN, "afterPaint(startBadges)", "startBadges()");
    assert_null(demo_set_mode("app", "badges", true, &has_changed, &error));
    assert_error_says(error, "has been edited");
    assert_null(demo_set_mode("app", "chart", true, &has_changed, &error));
    assert_error_says(error, "name one of: charts");
}

static char **lines_of(const char *folder, const char *path, const char *suffix)
{
    g_autofree char *full = g_strconcat(folder, path, suffix, NULL), *text = scratch_read(full);
    return g_strsplit(text, "\n", -1);
}

static void each_mapped_line_is_that_of_its_source(G_GNUC_UNUSED void **state)
{
    g_free(generate(false));
    g_autoptr(json_t) before = demo_build("app", NULL);
    set_mode("charts", true);
    g_autoptr(json_t) after = demo_build("app", NULL);
    assert_near(json_number_at(before, "entryBytes", 0) - json_number_at(after, "entryBytes", 0), 145000, 5000);
    assert_near(json_number_at(before, "totalBytes", 0), json_number_at(after, "totalBytes", 0), 500);

    const char *entry = json_text_at(after, "entry");
    g_auto(GStrv) code = lines_of("app/dist/", entry, ""), text = lines_of("app/dist/", entry, ".map"), source = NULL;
    g_autoptr(SourceMap) map = map_parse(text[0], strlen(text[0]), NULL);
    assert_non_null(map);
    assert_true(map->segments->len > 500);
    int32_t current = MAP_NONE;
    for (guint i = 0; i < map->segments->len; i++) {
        const Segment *segment = &g_array_index(map->segments, Segment, i);
        if (!source || segment->source != current) {
            current = segment->source;
            g_strfreev(source);
            source = lines_of("app/dist/assets/", g_array_index(map->sources, MapSource, current).url, "");
        }
        const char *original = source[segment->original_line] + segment->original_column;
        if (segment->column)
            assert_string_equal(code[segment->line] + segment->column, "async () => {");
        else if (g_str_has_prefix(original, "import "))
            assert_contains(code[segment->line], "__modules[");
        else if (strstr(original, "import("))
            assert_contains(code[segment->line], "import(\"./charts-");
        else
            assert_string_equal(code[segment->line], original);
    }
}

static void what_the_bundler_cannot_handle_leaves_the_last_build(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"\nimport x from './page.js';", "line 2: the demo's bundler cannot handle this form"},
        {"export let x = 1;", "this form"},
        {"import { x } from 'react';", "anything but a .js file of the app"},
        {"import '../../x.js';", "anything but"},
        {"import(name);", "anything but"},
        {"const a = `\n`;", "template literal"},
        {"import { missing as add } from './page.js';", "does not export missing"},
        {"import './gone.js';", "cannot read"},
        {"import './main.js';", "cycle"},
        {"import('./main.js');", "cycle"},
        {"'\xe9'", "UTF-8"},
    };
    g_free(generate(false));
    g_autofree char *entry = built_entry(), *path = g_strconcat("app/dist/", entry, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = NULL;
        scratch_write(MAIN, cases[i][0]);
        assert_null(demo_build("app", &error));
        assert_error_says(error, cases[i][1]);
        assert_true(g_file_test(path, G_FILE_TEST_EXISTS));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(gen_keeps_edits_and_other_folders),
        scratch_test(undefer_gives_back_the_file_as_it_was_saved),
        scratch_test(each_mapped_line_is_that_of_its_source),
        scratch_test(what_the_bundler_cannot_handle_leaves_the_last_build),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
