/* A module graph, then the text of its outputs. Whatever is read must answer each question, and the answers agree. */
#include "harness/graph/graph_text.h"
#include "modules/graph/answers.h"
#include "support/fuzz.h"

enum { TOP = 5, MAX_ASKED = 8 };

static const Chunk *same_chunk(void *data, guint output)
{
    return output % 2 ? NULL : data;
}

static void print(const Startup *startup, json_t *answer, void (*printer)(Text *, const json_t *, size_t))
{
    g_autoptr(Text) text = text_new(false);
    REQUIRE(json_object_update_new(answer, answer_load(startup)) == 0);
    printer(text, answer, TOP);
    REQUIRE(g_utf8_validate(text->out->str, -1, NULL));
}

static void ask(const Startup *startup, guint module)
{
    g_autoptr(GArray) modules = graph_find(startup->graph, graph_module(startup->graph, module)->name, NULL);
    REQUIRE(modules);
    g_autoptr(json_t) what_if = answer_what_if(startup, modules, TOP), cut = answer_cut(startup, modules, TOP),
                      why = answer_why(startup, modules, TOP);
    REQUIRE(json_number_at(cut, "removedBytes", -1) >= json_number_at(what_if, "removedBytes", 0));
    print(startup, what_if, graph_print_what_if);
    print(startup, cut, graph_print_cut);
    print(startup, why, graph_print_why);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FuzzInput input = {data, size};
    g_autoptr(GBytes) file = fuzz_take_bytes(&input), script = fuzz_take_bytes(&input);
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) graphs = graph_parse(g_bytes_get_data(file, NULL), g_bytes_get_size(file), &error);
    fuzz_require_outcome(graphs, error);
    if (!graphs)
        return 0;
    Graph *graph = graphs->pdata[0];
    guint first = 0, last = graph->modules->len - 1;
    g_autoptr(GArray) outputs = g_array_append_vals(g_array_new(false, false, sizeof(guint)), &first, 1);
    g_autoptr(GArray) named = g_array_append_vals(g_array_new(false, false, sizeof(guint)), &last, 1);
    g_autoptr(Sources) sources = sources_new();
    g_autoptr(Chunk) chunk = chunk_new("a.js", CHUNK_SCRIPT, script, NULL, sources);
    g_autoptr(Startup) rooted = startup_new(graph, &(StartupOptions){.outputs = outputs, .roots = named});
    g_autoptr(Startup) startup =
        startup_new(graph, &(StartupOptions){outputs, NULL, size % 2 ? named : NULL, same_chunk, chunk});
    g_autoptr(json_t) ranking = answer_ranking(startup, TOP), diff = answer_diff(rooted, startup, TOP);
    print(startup, ranking, graph_print_ranking);
    print(startup, diff, graph_print_diff);
    for (guint module = 0; module <= MIN(last, MAX_ASKED); module++)
        ask(startup, module);
    return 0;
}
