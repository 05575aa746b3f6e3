/* Source maps, the names of their sources, and chunks. In the texts here, ' stands for a double quote. */
#include "base/scratch.h"
#include "modules/maps/chunk.h"

#define PLAIN(mappings) "{'version':3,'sources':['a.js','b.js'],'names':['n'],'mappings':'" mappings "'}"
#define SECTION(line, column, map) "{'offset':{'line':" #line ",'column':" #column "},'map':" map "}"
#define INDEX(sections) "{'version':3,'sections':[" sections "]}"

static char *quoted(const char *text)
{
    return g_strdelimit(g_strdup(text), "'", '"');
}

static SourceMap *parse(const char *text, GError **error)
{
    g_autofree char *json = quoted(text);
    return map_parse(json, strlen(json), error);
}

/* Each segment as LINE:COLUMN=SOURCE. */
static char *segments_of(const char *text)
{
    g_autoptr(SourceMap) map = parse(text, NULL);
    GString *all = g_string_new(NULL);
    for (guint i = 0; map && i < map->segments->len; i++) {
        const Segment *segment = &g_array_index(map->segments, Segment, i);
        g_string_append_printf(all, "%s%d:%d=%d", i ? " " : "", segment->line, segment->column, segment->source);
    }
    return g_string_free(all, FALSE);
}

static void reads_maps_as_they_are_written(G_GNUC_UNUSED void **state)
{
    const char *const cases[][2] = {
        {PLAIN("AAAA,ICAA,C;;EDAA"), "0:0=0 0:4=1 0:5=-1 2:2=0"},
        {PLAIN("IAAA,FCAA,ADAA"), "0:2=1 0:2=0 0:4=0"},
        {PLAIN("\\u002BBAAA,\\/AAAA"), "0:16=0 0:31=0"},
        {"\xef\xbb\xbf" PLAIN("CAAA") "\r\n", "0:1=0"},
        {")]}' x\r\n" PLAIN("CAAA"), "0:1=0"},
        {"{'mappings':'CAAA','file':null,'sourceRoot':null,'sources':['\\ud800\\u0000\xff'],'version':3.0}", "0:1=0"},
        {INDEX(SECTION(0, 2, PLAIN("CAAA;CCAA")) "," SECTION(1, 5, INDEX(SECTION(0, 1, PLAIN("CAAA"))))),
         "0:2=-1 0:3=0 1:1=1 1:5=-1 1:6=-1 1:7=2"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_new_string(segments_of(cases[i][0]), cases[i][1]);
}

static void names_what_is_wrong_with_a_map(G_GNUC_UNUSED void **state)
{
    const char *const cases[][2] = {
        {"", "empty"},
        {"<!doctype html>", "not a JSON object"},
        {"{'version':3,'sources':['a", "cut short"},
        {PLAIN("") "{}", "not well-formed"},
        {"{'version':'3'}", "\"version\" is not the number 3"},
        {"{'version':3,'mappings':''}", "\"sources\" is missing"},
        {"{'version':3,'mappings':'','sources':[null,1]}", "sources[1] is neither"},
        {"{'version':3,'mappings':'','sources':['a'],'ignoreList':[1]}", "ignoreList[0] is past the end"},
        {PLAIN(";AAAA,AEAA"), "for line 2, the source index 2 is past the end"},
        {PLAIN("AAAAC"), "the name index 1 is past the end"},
        {PLAIN("AADA"), "original line is negative"},
        {PLAIN("AAAA,"), "0 fields"},
        {PLAIN("AAAAAA"), "more than 5"},
        {PLAIN("AAAg"), "cut short"},
        {PLAIN("A-"), "'-' is not a base64"},
        {PLAIN("gggggggggggggggggggC"), "32 bits"},
        {PLAIN("+/////D,C"), "column has more than 32 bits"},
        {INDEX(SECTION(0, 0, PLAIN("IAAA")) "," SECTION(0, 4, PLAIN(""))), "sections[1]: it is out of order"},
        {INDEX(SECTION(2147483647, 0, PLAIN(";AAAA"))), "32 bits"},
        {INDEX(SECTION(0, -1, PLAIN(""))), "\"column\" is not a whole number"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(parse(cases[i][0], &error));
        assert_error_says(error, cases[i][1]);
    }
}

static void names_sources_plainly(G_GNUC_UNUSED void **state)
{
    const char *const cases[][3] = {
        {"webpack://app/./src/x.js", "src/x.js"},
        {"webpack://@org/app/./src/x.js?a1b2", "src/x.js"},
        {"webpack:///./src/x.js", "src/x.js"},
        {"webpack://./src/x.js", "src/x.js"},
        {"../../src/lib/../x.js", "src/x.js"},
        {"..\\src\\x.js", "src/x.js"},
        {"webpack://app/./node_modules/css-loader/cjs.js??ruleSet[1]!./src/x.css", "src/x.css"},
        {"../src/App.vue?vue&type=script", "src/App.vue"},
        {"../src/new!.js", "src/new!.js"},
        {"../src/two%20words.js", "src/two words.js"},
        {"../src/100%.js", "src/100%.js"},
        {"a\033[2J\nb", "a [2J b"},
        {"./", "(unnamed)"},
        {"../my_node_modules/x/y.js", "my_node_modules/x/y.js"},
        {"C:\\app\\node_modules\\chart.js\\x.js", "node_modules/chart.js/x.js", "chart.js"},
        {"../node_modules/.pnpm/@a+b@1.0.0/node_modules/@a/b/x.js", "node_modules/@a/b/x.js", "@a/b"},
        {"../node_modules/a/node_modules/b/x.js", "node_modules/a/node_modules/b/x.js", "b"},
        {"../node_modules/.cache/x.js", "node_modules/.cache/x.js"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_new_string(source_plain_name(cases[i][0]), cases[i][1]);
        g_autofree char *package = source_package(cases[i][0]);
        assert_int_equal(g_strcmp0(package, cases[i][2]), 0);
    }
    assert_true(source_is_runtime("node_modules/react-dom/cjs/react-dom-client.production.js"));
    assert_true(source_is_runtime("webpack/runtime/load script"));
    assert_false(source_is_runtime("node_modules/react-dom/cjs/react-dom-server.browser.production.js"));
    assert_false(source_is_runtime("node_modules/react-markdown/index.js"));
}

static void joins_one_file_and_keeps_two_apart(G_GNUC_UNUSED void **state)
{
    g_autoptr(Sources) sources = sources_new();
    const SourceFile *own = sources_add(sources, "a.js.map", "../src/x.js");
    assert_ptr_equal(own, sources_add(sources, "js/deep/b.js.map", "../../../src/x.js?raw"));
    assert_string_equal(sources_add(sources, "a.js.map", "../../src/x.js")->name, "../../src/x.js");
    assert_string_equal(sources_add(sources, "a.js.map", "webpack://remote/./src/x.js")->name, "remote/src/x.js");
    assert_string_equal(sources_add(sources, "a.js.map", "src/x.js")->name, "src/x.js");
    assert_string_equal(own->name, "../src/x.js");
}

static void names_two_versions_alike_in_either_order(G_GNUC_UNUSED void **state)
{
    const char *const urls[] = {"../node_modules/.pnpm/b@1/node_modules/b/x.js",
                                "../node_modules/.pnpm/b@2/node_modules/b/x.js"};
    for (int first = 0; first < 2; first++) {
        g_autoptr(Sources) sources = sources_new();
        const SourceFile *files[2];
        files[first] = sources_add(sources, "a.js.map", urls[first]);
        files[!first] = sources_add(sources, "b.js.map", urls[!first]);
        assert_string_equal(files[0]->name, "node_modules/b/x.js");
        assert_string_equal(files[1]->name, urls[1]);
        assert_string_equal(files[1]->package, "b");
    }
}

/* The map, whatever is asked for but "gone.map" or a hidden one of the chunk "shy". */
static GBytes *read_given(void *map, const char *name, const char *url, char **path, GError **error)
{
    if (!map || (url ? g_str_equal(url, "gone.map") : g_str_equal(name, "shy"))) {
        error_put(error, "not there");
        return NULL;
    }
    char *json = quoted(map);
    *path = g_strdup("x.map");
    return g_bytes_new_take(json, strlen(json));
}

static Chunk *chunk_of(const char *name, const char *text, const char *map, Sources *sources)
{
    g_autoptr(GBytes) bytes = g_bytes_new(text, strlen(text));
    return chunk_new(name, g_str_has_suffix(name, ".css") ? CHUNK_STYLE : CHUNK_SCRIPT, bytes,
                     &(MapReader){read_given, (void *)map}, sources);
}

/* Each run as the first letter of its source, or -, and its length. */
static char *runs_of(const char *name, const char *text, const char *map)
{
    g_autoptr(Sources) sources = sources_new();
    g_autoptr(Chunk) chunk = chunk_of(name, text, map, sources);
    GString *all = g_string_new(chunk->map_problem);
    for (guint i = 0; i < chunk->runs->len; i++) {
        const ChunkRun *run = &g_array_index(chunk->runs, ChunkRun, i);
        const char *source =
            run->source < 0 ? "-" : g_array_index(chunk->sources, ChunkSource, run->source).source->name;
        g_string_append_printf(all, "%s%c%u", all->len ? " " : "", *source, run->end - run->start);
    }
    return g_string_free(all, FALSE);
}

static void cuts_bytes_by_source(G_GNUC_UNUSED void **state)
{
    const char *const cases[][3] = {
        {"1;2;3;", PLAIN("EAAA,ECAA"), "-2 a2 b2"},
        {"\xef\xbb\xbf\xf0\x9f\x98\x80\xc3\xa9;2;", PLAIN("AAAA,ICAA"), "a10 b2"},
        {"\xff\xe2\x82;2;", PLAIN("AAAA,GCAA"), "a4 b2"},
        {"1;\r\n  2;\r\nglue\r\n", PLAIN("AAAA;ECAA"), "a4 b6 -6"},
        {"`\nlong\n`;2", PLAIN("AAAA;;CAAA,CCAA"), "a9 b1"},
        {"1;\u2028;2;", PLAIN("AAAA;CCAA"), "a5 -1 b2"},
        {"1;\u2028;2;\n3;", PLAIN("AAAA,ICAA;ADAA"), "a6 b3 a2"},
        {"1;2;3;", PLAIN("AAAA,E,EAAA"), "a2 -2 a2"},
        {"1;2;", "{'version':3,'sources':[null,'b'],'mappings':'AAAA,ECAA'}", "-2 b2"},
        {"1;2;", "{'version':3,'sources':['a','./a?x'],'mappings':'AAAA,ECAA'}", "a4"},
        {"1;2;3;", INDEX(SECTION(0, 0, PLAIN("AAAA")) "," SECTION(0, 2, PLAIN("ECAA"))), "a2 -2 b2"},
        {"1;//# sourceMappingURL=x", PLAIN("AAAA"), "a2 -22"},
        {"", PLAIN(""), ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_new_string(runs_of("x.js", cases[i][0], cases[i][1]), cases[i][2]);
}

static void gives_no_source_the_code_that_follows_it_unmapped(G_GNUC_UNUSED void **state)
{
    g_autofree char *filler = g_strnfill(1000, '7');
    g_autofree char *data = g_strdup_printf("x={};y=[%s];", filler), *string = g_strdup_printf("xyz=\"%s\";", filler);
    assert_new_string(runs_of("x.js", data, PLAIN("AAAA,GAAA")), "a4 -1006");
    assert_new_string(runs_of("x.js", string, PLAIN("AAAA,IAAA")), "a1007");
    assert_new_string(runs_of("x.js", data, PLAIN("AAAA")), "a1010");
    assert_new_string(runs_of("x.js", data, PLAIN("AAAA,oBAAA")), "a1010");
    g_autofree char *wrapper = g_strdup_printf("x=function(){a,b;%s}();", filler);
    assert_new_string(runs_of("x.js", wrapper, PLAIN("AAAA,EAAA")), "a1021");
    g_autofree char *pattern = g_strdup_printf("xyz=/[/]\\/%s/;", filler);
    assert_new_string(runs_of("x.js", pattern, PLAIN("AAAA,IAAA")), "a1012");
}

static void follows_only_a_comment_that_ends_the_text(G_GNUC_UNUSED void **state)
{
    const struct {
        const char *text;
        MapState state;
    } cases[] = {
        {"1\n//# sourceMappingURL=x.map", MAP_USED},
        {"1\r\n//@ sourceMappingURL=x.map \r\n\r\n// the end\r\n/* a\nb */", MAP_USED},
        {"1\u2028//#sourceMappingURL=x.map\n//# debugId=1", MAP_USED},
        {"1/*# sourceMappingURL=x.map */", MAP_USED},
        {"1\n//# sourceMappingURL=x.map\n//# sourceMappingURL=gone.map", MAP_MISSING},
        {"1\n//# sourceMappingURL=x.map\n2", MAP_ABSENT},
        {"`\n//# sourceMappingURL=x.map\n//`", MAP_ABSENT},
        {"a='//# sourceMappingURL=x.map'", MAP_ABSENT},
        {"1\n//# sourceMappingURL=x y.map", MAP_ABSENT},
        {"1\n//# sourceMappingURL=data:application/json,{", MAP_INVALID},
        {"1\n//# sourceMappingURL=data:", MAP_INVALID},
    };
    g_autoptr(Sources) sources = sources_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Chunk) chunk = chunk_of("shy", cases[i].text, PLAIN("AAAA"), sources);
        assert_string_equal(map_state_key(chunk->map_state), map_state_key(cases[i].state));
    }
    assert_new_string(runs_of("x.css", "a{}\n//# sourceMappingURL=x", NULL),
                      "it has no source map; build with source maps on (hidden ones will do) -26");
}

static void decodes_inline_maps(G_GNUC_UNUSED void **state)
{
    g_autofree char *json = quoted(PLAIN("AAAA,GCAA") " ");
    for (size_t length = strlen(json) - 1; length <= strlen(json); length++) {
        g_autofree char *padded = g_base64_encode((const guchar *)json, length);
        g_autofree char *bare = g_strndup(padded, strcspn(padded, "=")),
                        *escaped = g_uri_escape_string(json, NULL, FALSE);
        const char *const forms[][2] = {{";charset=utf-8;base64", padded}, {";BASE64", bare}, {"", escaped}};
        for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
            g_autofree char *text =
                g_strdup_printf("a{}b{}\n/*# sourceMappingURL=data:application/json%s,%s */", forms[i][0], forms[i][1]);
            g_autofree char *wanted = g_strdup_printf("a3 b4 -%zu", strlen(text) - 7);
            assert_new_string(runs_of("x.css", text, NULL), wanted);
        }
    }
}

/* A map with `steps` over and over, after a mapping at column 2. */
static char *stepping(const char *steps, int times)
{
    GString *map = g_string_new("{'version':3,'sources':['a'],'names':['n'],'mappings':'EAAA");
    while (times--)
        g_string_append(map, steps);
    return g_string_free(g_string_append(map, "'}"), FALSE);
}

static void takes_a_map_that_is_only_coarse(G_GNUC_UNUSED void **state)
{
    g_autofree char *word = g_strnfill(500, 'w');
    g_autofree char *even = stepping(",KAAAA", 99), *nameless = stepping(",IAAA,MAAA", 49);
    assert_new_string(runs_of("x.js", word, even), "-2 a498");
    assert_new_string(runs_of("x.js", word, nameless), "-2 a498");
    assert_new_string(runs_of("x.js", "1;", PLAIN("AAAA,IAAA;AAAA")), "a2");
    assert_new_string(runs_of("x.js", "1;", PLAIN("+/////DAAA")), "-2");
}

static void keeps_a_chunk_whose_map_is_of_no_use(G_GNUC_UNUSED void **state)
{
    g_autofree char *word = g_strnfill(500, 'w'), *shifted = stepping(",IAAAA,MAAAA", 49);
    const char *const cases[][3] = {
        {"1;", PLAIN("AAAA,ICAA"), "another build: 1 of its 2 mappings lie beyond the text"},
        {"1;", PLAIN("AAAA;ACAA"), "another build"},
        {word, shifted, "middle of a word"},
        {"1;", shifted, "beyond the text"},
        {"1;\n//# debugId=AB", "{'version':3,'sources':[],'mappings':'','debugId':'ac'}", "another debug id"},
        {"1;", "{}", "invalid: \"version\" is missing"},
        {"1;\n//# sourceMappingURL=https://me:secret@maps.test/x.map?key=secret", NULL,
         " https://maps.test/x.map cannot"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *runs = runs_of("x.js", cases[i][0], cases[i][1]);
        g_autofree char *whole = g_strdup_printf(" -%zu", strlen(cases[i][0]));
        assert_contains(runs, cases[i][2]);
        assert_true(g_str_has_suffix(runs, whole));
    }
}

static void turns_a_browsers_positions_into_bytes(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *bytes;
        uint32_t units;
        bool ends_line;
    } pieces[] = {
        {"abcdefghijklmnopqrstuvwxyz", 26, false},
        {"\xc3\xa9", 1, false},
        {"\xe2\x82\xac", 1, false},
        {"\xf0\x9f\x98\x80", 2, false},
        {"\xf0\x9f\x98;", 2, false},
        {"\xed\xa0\x80", 3, false},
        {"\xc0\xaf", 2, false},
        {"\r\n", 2, true},
        {";\r", 2, true},
        {";\n", 2, true},
        {"\u2029", 1, true},
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) text = g_string_new(";");
    struct {
        uint32_t byte, offset, line, column;
    } places[2000], at = {1, 1, 0, 1};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        places[i] = at;
        int which = i % 200 < 20 ? 0 : g_rand_int_range(random, 0, G_N_ELEMENTS(pieces));
        at.byte = (uint32_t)g_string_append(text, pieces[which].bytes)->len;
        at.offset += pieces[which].units;
        at.line += pieces[which].ends_line;
        at.column = pieces[which].ends_line ? 0 : at.column + pieces[which].units;
    }
    g_autoptr(Sources) sources = sources_new();
    g_autoptr(Chunk) chunk = chunk_of("x.js", text->str, NULL, sources);
    assert_int_equal(chunk->size_units, at.offset);
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        assert_int_equal(chunk_byte_at_offset(chunk, places[i].offset), places[i].byte);
        assert_int_equal(chunk_byte_at(chunk, places[i].line, places[i].column), places[i].byte);
    }
    assert_int_equal(chunk_byte_at(chunk, 0, UINT32_MAX), text->len);
}

static void counts_a_range_by_source(G_GNUC_UNUSED void **state)
{
    g_autoptr(Sources) sources = sources_new();
    g_autoptr(Chunk) chunk = chunk_of("x.js", "0;1;2;3;", PLAIN("EAAA,ECAA,EDAA"), sources);
    uint64_t totals[3] = {0};
    chunk_count(chunk, 1, 7, totals);
    assert_memory_equal(totals, ((uint64_t[]){3, 2, 1}), sizeof totals);
    assert_int_equal(chunk_source_at(chunk, 4), 1);
    assert_int_equal(chunk_source_at(chunk, 8), CHUNK_UNMAPPED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_maps_as_they_are_written),
        cmocka_unit_test(names_what_is_wrong_with_a_map),
        cmocka_unit_test(names_sources_plainly),
        cmocka_unit_test(joins_one_file_and_keeps_two_apart),
        cmocka_unit_test(names_two_versions_alike_in_either_order),
        cmocka_unit_test(cuts_bytes_by_source),
        cmocka_unit_test(gives_no_source_the_code_that_follows_it_unmapped),
        cmocka_unit_test(follows_only_a_comment_that_ends_the_text),
        cmocka_unit_test(decodes_inline_maps),
        cmocka_unit_test(takes_a_map_that_is_only_coarse),
        cmocka_unit_test(keeps_a_chunk_whose_map_is_of_no_use),
        cmocka_unit_test(turns_a_browsers_positions_into_bytes),
        cmocka_unit_test(counts_a_range_by_source),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
