/* The graph's readers and answers, where a real build is hard to come by. Here ' stands for a double quote. */
#include "check.h"
#include "modules/graph/answers.h"

#define HEAD "'assets':[{'name':'main.js','size':1000,'chunks':[0]}],'entrypoints':{'main':{'chunks':[0]}}"
#define MAIN "{'name':'./main.js','size':100,'chunks':[0],'reasons':[{'type':'entry','loc':'main'}]}"
#define MODULE(name, size, reasons) "{'name':'" name "','size':" #size ",'chunks':[0],'reasons':[" reasons "]}"
#define BY(name, type) "{'moduleName':'" name "','type':'" type "'}"
#define STATS(modules) "{" HEAD ",'modules':[" modules "]}"
#define SIMPLE STATS(MAIN "," MODULE("./a.js", 900, BY("./main.js", "cjs require")))

typedef json_t *(*Question)(const Startup *, const GArray *, guint);

static GPtrArray *parse(const char *text, GError **error)
{
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
    return graph_parse(json, strlen(json), error);
}

static const Chunk *only_chunk(void *data, guint output)
{
    (void)output;
    return data;
}

static json_t *ask_graph(Graph *graph, Question question, const char *word, const char *keep, Chunk *chunk)
{
    guint first = 0;
    g_autoptr(GArray) outputs = g_array_append_vals(g_array_new(false, false, sizeof(guint)), &first, 1);
    g_autoptr(GArray) modules = graph_find(graph, word, NULL), kept = keep ? graph_find(graph, keep, NULL) : NULL;
    assert_non_null(modules);
    g_autoptr(Startup) startup = startup_new(graph, &(StartupOptions){outputs, NULL, kept, only_chunk, chunk});
    return question(startup, modules, 10);
}

static json_t *ask(const char *text, Question question, const char *word, const char *keep)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) graphs = parse(text, &error);
    assert_string_equal(error ? error->message : "", "");
    return ask_graph(graphs->pdata[0], question, word, keep, NULL);
}

static double figure(const char *text, const char *word, const char *key)
{
    g_autoptr(json_t) answer = ask(text, answer_what_if, word, NULL);
    return json_number_at(answer, key, -1);
}

static void test_stats_are_read_however_they_were_saved(void **state)
{
    (void)state;
    static const char *const texts[] = {
        SIMPLE,
        "\xef\xbb\xbf" SIMPLE,
        "\r\n> app@1.0.0 build\r\n{ not: json }\r\n" SIMPLE "\r\nDone in 2s.\r\n",
        "{'children':[" SIMPLE "," SIMPLE "]}",
        "{" HEAD ",'chunks':[{'modules':[" MAIN "," MODULE("./a.js", 900, BY("./main.js", "cjs require")) "],'id':0}]}",
        "{'children':[{'name':'a plugin'}]," HEAD ",'modules':[{'type':'modules by path','children':[" MAIN
        "," MODULE("babel-loader??ref!./\\u0061.js?x", 900, "{'children':[" BY("./main.js", "cjs require") "]}") "]}]}",
        "{'chunks':[{'id':'m','entry':true,'files':['main.js'],'modules':[{'name':'./main.js','size':100,'reasons':[]},"
        "{'name':'./a.js','size':900,'reasons':[" BY("./main.js", "cjs require") "]}]}]}",
        "{'assets':[{'name':'main.js','size':5000}],'chunks':[{'id':0,'initial':true,'files':['main.js']}],"
        "'modules':[" MAIN "," MODULE("./a.js", 900, BY("./main.js", "cjs require")) "]}",
        "{'inputs':{'../main.js':{'imports':[{'path':'../a.js'}]}},"
        "'outputs':{'../o.js':{'entryPoint':'../main.js','inputs':{'../a.js':{'bytesInOutput':900}}}}}",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        assert_near(figure(texts[i], "a.js", "removedBytes"), 900, 0);

    g_autofree char *json = g_strdelimit(g_strdup(SIMPLE), "'", '"');
    size_t length;
    g_autofree char *wide = g_convert(json, -1, "UTF-16", "UTF-8", NULL, &length, NULL);
    g_autoptr(GPtrArray) graphs = graph_parse(wide, length, NULL);
    g_autoptr(json_t) answer = ask_graph(graphs->pdata[0], answer_what_if, "a.js", NULL, NULL);
    assert_near(json_number_at(answer, "removedBytes", -1), 900, 0);
}

static void test_a_refusal_names_what_is_missing(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "it is empty"},
        {"{'name':'app'}", "not an esbuild metafile"},
        {"{'inputs':{'a.js':{'imports':[", "cut short"},
        {"{'inputs':{'a.js' 1}}", "not valid JSON at byte 18"},
        {"{'inputs':{},'outputs':{}}", "no inputs"},
        {"{'repriseGraph':2,'files':{}}", "another version"},
        {"{" HEAD "}", "'modules'"},
        {STATS("{'name':'./main.js','size':1,'chunks':[0]}"), "'reasons'"},
        {STATS(MODULE("./main.js", 1, "") "," MODULE("./a.js", 1, "{'moduleId':1}")), "'reasons'"},
        {STATS("{'name':'./main.js','size':1,'reasons':[{'type':'entry'}]}"), "'ids'"},
        {"{'modules':[" MAIN "]}", "'assets'"},
        {"{'assets':[{'name':'main.js','chunks':[0]},{'name':'v.js','chunks':[1]}],'modules':[" MAIN "]}",
         "'entrypoints'"},
        {STATS(MAIN ",{'type':'modules by path','filteredChildren':3}"), "'modulesSpace'"},
        {STATS(MAIN "," MODULE("./a.js + 2 modules", 1, "")), "'nestedModules'"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(parse(cases[i][0], &error));
        assert_contains(error->message, cases[i][1]);
    }
}

static void test_only_active_static_reasons_keep_a_module(void **state)
{
    (void)state;
    static const char stats[] =
        STATS(MAIN "," MODULE("./a.js", 100, BY("./main.js", "cjs require")) ","               //
              MODULE("./l sync ^\\\\.\\\\/.*?$", 100, BY("./a.js", "cjs require context")) "," //
              MODULE("./l/de.js", 700,
                     BY("./l sync ^\\\\.\\\\/.*?$", "context element") "," BY("./main.js", "import()") "," //
                     BY("./main.js", "require.resolve") ",{'moduleName':'./main.js','active':false}"));
    assert_near(figure(stats, "a.js", "removedBytes"), 900, 0);
    g_autoptr(json_t) answer = ask(stats, answer_cut, "de.js", NULL);
    assert_string_equal(json_text_at(json_array_get(json_object_get(answer, "cut"), 0), "from"), "a.js");
}

static void test_webpack_4_hides_the_importer_in_a_concatenation(void **state)
{
    (void)state;
    static const char stats[] =
        STATS("{'name':'./main.js + 1 modules','chunks':[0],'reasons':[{'type':'single entry','loc':'main'}],"
              "'modules':[{'name':'./main.js','size':100},{'name':'./a.js','size':200,'reasons':[{'moduleName':"
              "'./main.js'}]}]},{'name':'./b.js','size':700,'chunks':[0],'issuerName':'./a.js','reasons':[{"
              "'moduleName':'./main.js + 1 modules'}]}");
    assert_near(figure(stats, "a.js", "removedBytes"), 200, 0);
    assert_near(figure(stats, "a.js", "atMostBytes"), 900, 0);

    g_autoptr(GString) one_statement = g_string_new(stats);
    g_string_replace(one_statement, "modules'}", "modules','type':'harmony side effect evaluation'}", 1);
    assert_near(figure(one_statement->str, "a.js", "removedBytes"), 900, 0);
}

static void assert_cut(const char *text, const char *word, const char *keep, const char *expected, bool is_editable)
{
    g_autoptr(json_t) answer = ask(text, answer_cut, word, keep);
    g_autoptr(GString) found = g_string_new(NULL);
    const json_t *cut = json_object_get(answer, "cut");
    for (size_t i = 0; i < json_array_size(cut); i++)
        g_string_append_printf(found, "%s ", json_text_at(json_array_get(cut, i), "from"));
    assert_string_equal(found->str, expected);
    assert_int_equal(json_is_true(json_object_get(answer, "isEditable")), is_editable);
}

static void test_a_cut_spares_packages_and_what_is_kept(void **state)
{
    (void)state;
    static const char stats[] =
        STATS(MAIN "," MODULE("./app.js", 1, BY("./main.js", "")) "," MODULE("./a.js", 1, BY("./app.js", "")) "," //
              MODULE("./b.js", 1, BY("./app.js", "")) "," MODULE("./hero.js", 1, BY("./app.js", "")) ","          //
              MODULE("./node_modules/p/i.js", 1, BY("./a.js", "") "," BY("./b.js", "")) ","                       //
              MODULE("./node_modules/q/i.js", 1, BY("./node_modules/p/i.js", "")));
    assert_cut(stats, "q", NULL, "main.js ", true);
    assert_cut(stats, "q", "hero.js", "a.js b.js ", true);
    assert_cut(stats, "q", "p", "node_modules/p/i.js ", false);
    assert_cut(stats, "main.js", NULL, "", true);
}

static void test_a_module_with_no_mappings_is_not_taken_for_its_neighbour(void **state)
{
    (void)state;
    g_autoptr(GPtrArray) graphs =
        parse(STATS(MAIN "," MODULE("./data.json", 800, BY("./main.js", "cjs require"))), NULL);
    static const char map[] = "{\"version\":3,\"sources\":[\"../app/main.js\"],\"mappings\":\"AAAA\"}";
    g_autofree char *encoded = g_base64_encode((const guchar *)map, strlen(map));
    char *script = g_strdup_printf("%0900d\n//# sourceMappingURL=data:application/json;base64,%s", 0, encoded);
    g_autoptr(GBytes) text = g_bytes_new_take(script, strlen(script));
    g_autoptr(Sources) sources = sources_new();
    g_autoptr(Chunk) chunk = chunk_new("main.js", CHUNK_SCRIPT, text, NULL, sources);
    assert_int_equal(chunk->map_state, MAP_USED);
    g_autoptr(json_t) answer = ask_graph(graphs->pdata[0], answer_what_if, "data.json", NULL, chunk);
    assert_near(json_number_at(answer, "removedBytes", -1), 800, 1);
    assert_true(json_is_true(json_object_get(answer, "isEstimate")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_stats_are_read_however_they_were_saved),
        cmocka_unit_test(test_a_refusal_names_what_is_missing),
        cmocka_unit_test(test_only_active_static_reasons_keep_a_module),
        cmocka_unit_test(test_webpack_4_hides_the_importer_in_a_concatenation),
        cmocka_unit_test(test_a_cut_spares_packages_and_what_is_kept),
        cmocka_unit_test(test_a_module_with_no_mappings_is_not_taken_for_its_neighbour),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
