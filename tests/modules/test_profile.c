#include "modules/profile/extent.h"
#include "modules/profile/work.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

/* With ' for ". */
static CallTree *parse(const char *text, GError **error)
{
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
    return tree_parse(json, strlen(json), error);
}

static void assert_self_times(const CallTree *tree, double until_us, const char *expected)
{
    g_autofree NodeTime *times = tree_times(tree, until_us);
    g_autoptr(GString) all = g_string_new(NULL);
    for (uint32_t i = 0; i < tree->nodes->len; i++)
        g_string_append_printf(all, "%s=%g ", tree_node(tree, i)->name, times[i].self_us);
    assert_string_equal(all->str, expected);
}

#define FLAT_NODES                                                            \
    "'nodes':[{'id':1,'callFrame':{'functionName':'(root)'},'children':[7]}," \
    "{'id':3,'callFrame':{'functionName':'b'}},{'id':7,'callFrame':{'functionName':'a'},'children':[3]}]"
#define FLAT "{" FLAT_NODES ",'startTime':1000,'endTime':1100,'samples':[7,3,1,3],'timeDeltas':[10,30,-10,50]}"

static void samples_are_put_in_order_and_cut_at_a_moment(G_GNUC_UNUSED void **state)
{
    g_autoptr(CallTree) tree = parse("\xEF\xBB\xBF" FLAT "\r\n", NULL);
    assert_non_null(tree);
    assert_self_times(tree, INFINITY, "(root)=10 a=20 b=60 ");
    assert_self_times(tree, 1045, "(root)=10 a=20 b=5 ");
    assert_self_times(tree, 1000, "(root)=0 a=0 b=0 ");
}

static void the_nested_form_is_read(G_GNUC_UNUSED void **state)
{
    g_autoptr(CallTree) tree = parse("{'head':{'id':1,'functionName':'(root)','lineNumber':0,'children':[{'id':2,"
                                     "'functionName':'a','scriptId':5,'lineNumber':3}]},'startTime':2,'endTime':2,"
                                     "'samples':[2,1,2],'timestamps':[2500000,2500040,2500050,2500055]}",
                                     NULL);
    assert_non_null(tree);
    assert_self_times(tree, INFINITY, "(root)=10 a=45 ");
    assert_int_equal(tree_node(tree, 1)->line, 2);
    assert_true(tree_node(tree, 1)->has_script);
}

static void other_writers_forms_are_read(G_GNUC_UNUSED void **state)
{
#define CALL(id, name, more) "{'id':" #id ",'callFrame':{'functionName':'" name "'}," more "}"
#define BY_PARENT \
    "{'nodes':[" CALL(3, "b", "'parent':2,'hitCount':3") "," CALL(2, "a", "'hitCount':1") "],'startTime':0,"
    static const char *const cases[][2] = {
        {BY_PARENT "'endTime':40}", "(root)=0 a=10 b=30 "},
        {BY_PARENT "'endTime':40,'samples':[2,3,2,2]}", "(root)=0 a=30 b=10 "},
        {BY_PARENT "'endTime':30,'samples':[2,2,3],'timeDeltas':[10,10,10]}", "(root)=0 a=20 b=10 "},
        {BY_PARENT "'endTime':9000,'samples':[2,2,3],'timeDeltas':[10,10,10]}", "(root)=0 a=20 b=10 "},
        {"{'head':{'children':[{'functionName':'a','hitCount':1,'children':[]},{'functionName':'b','hitCount':3}],"
         "'functionName':'(root)'},'startTime':1,'endTime':1.5}",
         "(root)=0 a=125000 b=375000 "},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(CallTree) tree = parse(cases[i][0], NULL);
        assert_non_null(tree);
        assert_self_times(tree, INFINITY, cases[i][1]);
        assert_int_equal(tree->even_us > 0, !strstr(cases[i][0], "timeDeltas"));
    }
}

static void what_is_no_profile_is_refused(G_GNUC_UNUSED void **state)
{
#define TIMES ",'startTime':0,'endTime':9"
#define NODE(id, children) "{'id':" #id ",'callFrame':{'functionName':''},'children':[" children "]}"
    static const char *const cases[][2] = {
        {"<html>", "not valid JSON"},
        {FLAT FLAT, "not valid JSON"},
        {"{'nodes':[1,2]}", "not a CPU profile"},
        {"{'nodes':[{'id':1}]}", "not a CPU profile"},
        {"{'nodes':[" NODE(1, "2 3") "," NODE(2, "") "," NODE(3, "") "]" TIMES "}", "not valid JSON"},
        {"{" FLAT_NODES TIMES ",'samples':[1 3],'timeDeltas':[1 1]}", "damaged"},
        {"{'nodes':[" NODE(1, "2,3") "," NODE(2, "3") "," NODE(3, "") "]" TIMES "}", "two callers"},
        {"{'traceEvents':[]}", "not a CPU profile"},
        {"{" FLAT_NODES ",'startTime':1e300,'endTime':1}", "no length"},
        {"{" FLAT_NODES TIMES ",'timeDeltas':[1]}", "no samples"},
        {"{" FLAT_NODES TIMES ",'samples':[1,1],'timeDeltas':[1]}", "one time for each sample"},
        {"{" FLAT_NODES TIMES ",'samples':[1],'timeDeltas':[1,1]}", "one time for each sample"},
        {"{" FLAT_NODES TIMES ",'samples':[2],'timeDeltas':[1]}", "of no call"},
        {"{" FLAT_NODES TIMES ",'samples':[1],'timeDeltas':[null]}", "no usable time"},
        {"{" FLAT_NODES TIMES ",'samples':[1],'timeDeltas':[1e300]}", "no usable time"},
        {"{'nodes':[" NODE(1, "2") "," NODE(2, "1") "]" TIMES "}", "not a tree"},
        {"{'nodes':[" NODE(1, "2") "]" TIMES "}", "does not describe"},
        {"{'nodes':[" NODE(1, "") "," NODE(1, "") "]" TIMES "}", "no id of its own"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(parse(cases[i][0], &error));
        if (!strstr(error->message, cases[i][1]))
            fail_msg("%s: %s", cases[i][0], error->message);
    }
    for (size_t length = 0; length < strlen(FLAT); length++) {
        g_autofree char *start = g_strndup(FLAT, length);
        g_autoptr(GError) error = NULL;
        assert_null(parse(start, &error));
        assert_non_null(strstr(error->message, "cut short"));
    }
}

static void a_function_ends_where_its_brackets_close(G_GNUC_UNUSED void **state)
{
    /* Each ends at the @. */
    static const char *const cases[] = {
        "(a,{b}={}){if(a){b()}}@next()",
        "x=>x+f(1,2)@,y",
        "()=>[1]@)",
        "(){return'}\\''+\"}\"}@}",
        "(){/* } */a// }\n}@}",
        "(){return`}${{a:`${1}}`}.a}\\`}`}@}",
        "(){return/[/}]\\/}/.test(a)}@}",
        "(){a=b/c;{d=(e)/f}}@/}",
        "(){{a++/2}b.in/2}@/}",
        "(){never closed '@",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) text = g_string_new(cases[i]);
        size_t end = strcspn(cases[i], "@");
        g_string_erase(text, (gssize)end, 1);
        if (extent_of_function(text->str, text->len, 0) != end)
            fail_msg("%s", cases[i]);
    }
}

/* Lines 0 and 1 are a.js and b.js. On line 2, a.js has columns 0 to 19, and b.js the rest; a wrapper starts in the one
 * and holds the other. Line 3 is not mapped. */
static Chunk *make_chunk(Sources *sources)
{
    static const char map[] = "{\"version\":3,\"sources\":[\"a.js\",\"b.js\"],\"names\":[],"
                              "\"mappings\":\"AAAA;ACAA;ADAA,oBCAA;A\"}";
    g_autofree char *encoded = g_base64_encode((const guchar *)map, strlen(map));
    char *text =
        g_strconcat("function a(){work()}\nfunction b(){work()}\n", "f(()=>{go()});(z=>{;more();and();more()})()\n",
                    "function c(){work()}\n//# sourceMappingURL=data:application/json;base64,", encoded, NULL);
    g_autoptr(GBytes) bytes = g_bytes_new_take(text, strlen(text));
    return chunk_new("app.js", CHUNK_SCRIPT, bytes, NULL, sources);
}

static Script find(void *chunk, const char *url)
{
    return g_str_equal(url, "app") ? (Script){"app.js", chunk, WORK_NO_MAP} : (Script){url, NULL, WORK_EXTERNAL};
}

typedef struct {
    const char *name, *url; /* with no URL it is a builtin, unless it is called "eval" */
    int line, column;
    const char *ticks; /* a digit for the line of each, from 0 */
} Frame;

/* A profile of one stack, whose last frame has `samples` samples of 1 us. */
static CallTree *stack_of(const Frame *frames, size_t count, int samples)
{
    json_t *nodes = json_pack("[{si s{ss} s[i]}]", "id", 0, "callFrame", "functionName", "(root)", "children", 1);
    for (size_t i = 0; i < count; i++) {
        const Frame *frame = &frames[i];
        json_t *ticks = json_array();
        for (const char *at = frame->ticks; at && *at; at++)
            json_array_append_new(ticks, json_pack("{si si}", "line", *at - '0' + 1, "ticks", 1));
        json_array_append_new(nodes,
                              json_pack("{si s{ss ss ss si si} so so*}", "id", (int)i + 1, "callFrame", "functionName",
                                        frame->name, "url", frame->url ? frame->url : "", "scriptId",
                                        frame->url || g_str_equal(frame->name, "eval") ? "9" : "0", "lineNumber",
                                        frame->line, "columnNumber", frame->column, "positionTicks", ticks, "children",
                                        i + 1 < count ? json_pack("[i]", (int)i + 2) : NULL));
    }
    g_autoptr(json_t) json =
        json_pack("{so si si s[] s[]}", "nodes", nodes, "startTime", 0, "endTime", samples, "samples", "timeDeltas");
    for (int i = 0; i < samples; i++) {
        json_array_append_new(json_object_get(json, "samples"), json_integer((json_int_t)count));
        json_array_append_new(json_object_get(json, "timeDeltas"), json_integer(i > 0));
    }
    g_autofree char *text = json_dumps(json, JSON_COMPACT);
    return tree_parse(text, strlen(text), NULL);
}

static void assert_work(const Frame *frames, size_t count, double until_us, const char *expected)
{
    g_autoptr(Sources) sources = sources_new();
    g_autoptr(Chunk) chunk = make_chunk(sources);
    g_autoptr(CallTree) tree = stack_of(frames, count, 8);
    g_autoptr(Work) work = work_attribute(tree, until_us, find, chunk);
    g_autoptr(GString) all = g_string_new(NULL);
    double sum_us = 0;
    for (guint i = 0; i < work->rows->len; i++) {
        const WorkRow *row = work->rows->pdata[i];
        g_string_append_printf(all, "%s%s %s %g", i ? ", " : "", work_kind_key(row->kind), row->name, row->self_us);
        sum_us += row->self_us;
    }
    assert_string_equal(all->str, expected);
    assert_true(fabs(sum_us - work->total_us) < 1e-6);
    assert_true(fabs(work->total_us + work->idle_us - fmin(until_us, 8)) < 1e-6);
}

#define ASSERT_WORK(until_us, expected, ...) \
    assert_work((const Frame[]){__VA_ARGS__}, sizeof((const Frame[]){__VA_ARGS__}) / sizeof(Frame), until_us, expected)
#define TOP(lines)             \
    {                          \
        "", "app", 0, 0, lines \
    }

static void a_function_counts_for_its_source(G_GNUC_UNUSED void **state)
{
    ASSERT_WORK(8, "source b.js 8", TOP(""), {"b", "app", 1, 10, "1"});
    ASSERT_WORK(8, "source a.js 8", TOP(""), {"", "app", 2, 2, "2"});
    ASSERT_WORK(8, "unmapped app.js 8", TOP(""), {"c", "app", 3, 10, "3"});
    ASSERT_WORK(8, "unmapped app.js 8", {"far", "app", 90, 10, "3"});
    ASSERT_WORK(8, "external ads 8", TOP(""), {"track", "ads", 0, 5, "0"});
}

static void a_frame_without_a_url_counts_for_its_caller(G_GNUC_UNUSED void **state)
{
    ASSERT_WORK(8, "source a.js 8", {"a", "app", 0, 10, ""}, {.name = "eval"}, {.name = "parse"});
    ASSERT_WORK(8, "source b.js 8", TOP(""), {.name = "parse", .ticks = "1"});
    ASSERT_WORK(8, "top-level app.js 8", TOP(""), {.name = "eval"}, {.name = "parse", .ticks = "1"});
    ASSERT_WORK(8, "engine (other) 8", {.name = "eval"}, {.name = "parse"});
    ASSERT_WORK(8, "engine (program) 8", {.name = "(program)"});
    ASSERT_WORK(8, "", {.name = "(idle)"});
}

static void code_of_many_modules_is_split_by_its_lines(G_GNUC_UNUSED void **state)
{
    ASSERT_WORK(8, "source b.js 4, top-level app.js 2, source a.js 1, unmapped app.js 1", TOP("12101213"));
    ASSERT_WORK(3, "source a.js 2, source b.js 1", TOP("11111100"));
    ASSERT_WORK(8, "top-level app.js 8", TOP(""));
    ASSERT_WORK(8, "top-level app.js 8", TOP(""), {"", "app", 2, 15, "2"});
}

static void a_deep_stack_costs_no_recursion(G_GNUC_UNUSED void **state)
{
    enum { DEPTH = 50000 };
    g_autofree Frame *frames = g_new(Frame, DEPTH);
    for (size_t i = 0; i < DEPTH; i++)
        frames[i] = i ? (Frame){.name = "call"} : (Frame){"b", "app", 1, 10, ""};
    assert_work(frames, DEPTH, 8, "source b.js 8");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_are_put_in_order_and_cut_at_a_moment),
        cmocka_unit_test(the_nested_form_is_read),
        cmocka_unit_test(other_writers_forms_are_read),
        cmocka_unit_test(what_is_no_profile_is_refused),
        cmocka_unit_test(a_function_ends_where_its_brackets_close),
        cmocka_unit_test(a_function_counts_for_its_source),
        cmocka_unit_test(a_frame_without_a_url_counts_for_its_caller),
        cmocka_unit_test(code_of_many_modules_is_split_by_its_lines),
        cmocka_unit_test(a_deep_stack_costs_no_recursion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
