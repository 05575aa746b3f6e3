/* Runs a folder of source map tests in the format of TC39's suite: our own few, or those at $SOURCE_MAP_TESTS. */
#include "base/json.h"
#include "check.h"
#include "modules/maps/map.h"

static SourceMap *read_map(const char *folder, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "resources", name, NULL), *text = NULL;
    size_t length;
    assert_true(g_file_get_contents(path, &text, &length, NULL));
    return map_parse(text, length, error);
}

static json_t *describe(const SourceMap *map, const Segment *segment)
{
    if (!segment || segment->source == MAP_NONE)
        return json_pack("[nnnn]");
    return json_pack("[s?iis?]", g_array_index(map->sources, MapSource, segment->source).url, segment->original_line,
                     segment->original_column, segment->name == MAP_NONE ? NULL : map->names->pdata[segment->name]);
}

static void check_mapping(const char *folder, const SourceMap *map, const json_t *action)
{
    const Segment *segment = map_find(map, (int32_t)json_number_at(action, "generatedLine", -1),
                                      (int32_t)json_number_at(action, "generatedColumn", -1));
    g_autoptr(SourceMap) inner = NULL;
    const json_t *steps = json_object_get(action, "intermediateMaps");
    for (size_t i = 0; segment && i < json_array_size(steps); i++) {
        Segment outer = *segment;
        map_free(inner);
        map = inner = read_map(folder, json_string_value(json_array_get(steps, i)), NULL);
        segment = inner ? map_find(inner, outer.original_line, outer.original_column) : NULL;
    }
    g_autoptr(json_t) found = describe(map, segment);
    g_autoptr(json_t) wanted =
        json_pack("[OOOO]", json_object_get(action, "originalSource"), json_object_get(action, "originalLine"),
                  json_object_get(action, "originalColumn"), json_object_get(action, "mappedName"));
    g_autofree char *found_text = json_dumps(found, 0), *wanted_text = json_dumps(wanted, 0);
    assert_string_equal(found_text, wanted_text);
}

static void check_ignored(const SourceMap *map, const json_t *action)
{
    g_autoptr(json_t) ignored = json_array();
    for (guint i = 0; i < map->sources->len; i++)
        if (g_array_index(map->sources, MapSource, i).is_ignored)
            json_array_append_new(ignored, json_string(g_array_index(map->sources, MapSource, i).url));
    assert_true(json_equal(ignored, json_object_get(action, "present")));
}

static void gives_what_the_suite_says(G_GNUC_UNUSED void **state)
{
    const char *folder = g_getenv("SOURCE_MAP_TESTS") ? g_getenv("SOURCE_MAP_TESTS") : TESTS_DIR "/modules/map_suite";
    g_autofree char *path = g_build_filename(folder, "source-map-spec-tests.json", NULL);
    g_autoptr(json_t) suite = json_load_file(path, 0, NULL);
    const json_t *tests = json_object_get(suite, "tests");
    assert_true(json_array_size(tests));
    for (size_t i = 0; i < json_array_size(tests); i++) {
        const json_t *test = json_array_get(tests, i), *actions = json_object_get(test, "testActions");
        g_autoptr(GError) error = NULL;
        g_autoptr(SourceMap) map = read_map(folder, json_text_at(test, "sourceMapFile"), &error);
        print_message("%s: %s\n", json_text_at(test, "name"), error ? error->message : "valid");
        assert_int_equal(map != NULL, json_is_true(json_object_get(test, "sourceMapIsValid")));
        for (size_t j = 0; map && j < json_array_size(actions); j++) {
            const json_t *action = json_array_get(actions, j);
            if (json_object_get(action, "present"))
                check_ignored(map, action);
            else
                check_mapping(folder, map, action);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(gives_what_the_suite_says)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
