#include "base/scratch.h"
#include "harness/config/selector.h"
#include "harness/config/workload_file.h"

#include <math.h>

#define PHASES(phases) "{'phases':[" phases "]}"
#define STEPS(steps) PHASES("{'name':'p','steps':[" steps "]}")

/* With ' for ". */
static Workload *read_text(const char *json, GError **error)
{
    g_autofree char *text = g_strdelimit(g_strdup(json), "'", '"');
    scratch_write("w.json", text);
    return workload_read("w.json", error);
}

static const Phase *phase_at(const Workload *workload, guint index)
{
    return &g_array_index(workload->phases, Phase, index);
}

static void every_step_is_read_with_its_defaults(G_GNUC_UNUSED void **state)
{
    g_autoptr(Workload) workload = read_text(
        "\xef\xbb\xbf{'description':'d','phases':[\r\n"
        "{'name':' open ','measured':false,'steps':[{'click':'#m','times':2},{'wait':'.s','gone':true,'timeout':70}]},"
        "{'name':'move','steps':[{'scroll':-30.5,'speed':900,'in':'.l'},{'scroll':'bottom'},{'reverse':600,'times':6},"
        "{'jump':'ends'},{'jump':40},{'jump':{'to':'#f'},'in':null}]},"
        "{'name':'ask','heightMayChange':true,'steps':[{'hover':'a'},{'type':'click\\r\\n','into':'#q'},"
        "{'key':'Control+a'},{'pause':200},{'assert':'.h','count':0},{'assert':'.h','text':'c'},"
        "{'assert':{'js':'ok'}},{'type':'click'}]}]}",
        NULL);
    assert_non_null(workload);
    const Phase *open = phase_at(workload, 0), *move = phase_at(workload, 1), *ask = phase_at(workload, 2);
    assert_string_equal(open->name, "open");
    assert_true(!open->is_measured && move->is_measured && !move->height_may_change && ask->height_may_change);
    const Step *steps = &g_array_index(open->steps, Step, 0);
    assert_true(steps[0].kind == STEP_CLICK && steps[0].times == 2 && steps[0].duration_ms == 5000);
    assert_true(steps[1].kind == STEP_WAIT && steps[1].gone && steps[1].times == 1 && steps[1].duration_ms == 70);
    steps = &g_array_index(move->steps, Step, 0);
    assert_true(steps[0].distance_px == -30.5 && steps[0].speed_px_s == 900 && !steps[0].stops_at_end);
    assert_string_equal(steps[0].scroller, ".l");
    assert_true(steps[1].distance_px == INFINITY && steps[1].speed_px_s == 1500);
    assert_true(steps[2].kind == STEP_REVERSE && steps[2].times == 6 && steps[2].speed_px_s == 6000);
    assert_true(steps[3].place == JUMP_ENDS && steps[3].times == 2);
    assert_true(steps[4].place == JUMP_OFFSET && steps[4].distance_px == 40);
    assert_true(steps[5].place == JUMP_ELEMENT && !steps[5].scroller);
    assert_string_equal(steps[5].selector, "#f");
    steps = &g_array_index(ask->steps, Step, 0);
    assert_string_equal(steps[1].text, "click\n");
    assert_string_equal(steps[1].selector, "#q");
    assert_string_equal(steps[2].text, "Control+a");
    assert_true(steps[3].duration_ms == 200 && steps[4].count == 0 && steps[5].count == -1);
    assert_string_equal(steps[5].text, "c");
    assert_string_equal(steps[6].expression, "ok");
    assert_true(steps[7].kind == STEP_TYPE && !steps[7].selector);
}

static void the_built_in_one_needs_no_file(G_GNUC_UNUSED void **state)
{
    scratch_write("scroll", "not JSON");
    g_autoptr(Workload) unnamed = workload_read(NULL, NULL), named = workload_read("scroll", NULL);
    assert_string_equal(unnamed->name, named->name);
    assert_int_equal(named->phases->len, 3);
    assert_string_equal(phase_at(named, 0)->name, "scroll");
    assert_string_equal(phase_at(named, 1)->name, "reversals");
    assert_string_equal(phase_at(named, 2)->name, "jumps");
    assert_null(workload_read("./scroll", NULL));
}

static void a_mistake_gets_its_place_and_cause(G_GNUC_UNUSED void **state)
{
    static const char *const rows[][2] = {
        {"{\n'phases':[],\n}", "w.json: line 3, column 1: a comma"},
        {STEPS("{'type':HIDE}"), "line 1, column 44"},
        {"[{'click':'a'}]", "the top level is a list; it must be an object in { }. A workload's form is {\"phases\""},
        {"{'steps':[]}", "A workload's form is"},
        {"{'phases':{'a':[]}}", "phases is an object"},
        {PHASES(""), "phases is empty"},
        {PHASES("3"), "phase 1 is not an object"},
        {PHASES("{'steps':[]}"), "w.json: phase 1: name is missing"},
        {PHASES("{'name':' ','steps':[]}"), "phase 1: name is empty"},
        {PHASES("{'name':'\\u001b[m','steps':[]}"), "name has a control character"},
        {PHASES("{'name':'p','steps':[]}"), "phase \"p\" has no steps"},
        {PHASES("{'name':'p','measure':false,'steps':[]}"), "did you mean \"measured\"?"},
        {PHASES("{'name':'p','measured':false,'steps':[{'pause':1}]}"), "w.json: no phase is measured"},
        {PHASES("{'name':'p','steps':[{'pause':1}]},{'name':'p','steps':[]}"), "phase 2: name is \"p\", as is that of"},
        {STEPS("{'pause':1},{'clik':'a'}"),
         "w.json: phase \"p\", step 2: \"clik\" is not an action; did you mean \"click"},
        {STEPS("'HIDE'"), "step 1: it is not an object"},
        {STEPS("{'selector':'a'}"), "it has no action"},
        {STEPS("{'click':'a','type':'HIDE'}"), "two actions, \"click\" and \"type\""},
        {STEPS("{'action':'click','selector':'a'}"), "not the value of \"action\"; write it as {\"click\": "},
        {STEPS("{'action':'fill','selector':'a','value':'HIDE'}"), "write it as {\"type\": "},
        {STEPS("{'type':'key','key':'Enter'}"), "write it as {\"key\": "},
        {STEPS("{'type':'HIDE','selector':'a'}"), "selector is not a known key. The step's form is {\"type\""},
        {STEPS("{'type':{'text':'HIDE'}}"), "type is an object"},
        {STEPS("{'deltaY':3,'wheel':300}"), "did you mean \"scroll\"? Write it as {\"scroll\": "},
        {STEPS("{'wait_for':'a'}"), "did you mean \"wait\""},
        {STEPS("{'goto':'/a'}"), "click a link"},
        {STEPS("{'wait':500}"), "to wait for a time, write {\"pause\""},
        {STEPS("{'scroll':5,'sped':1}"), "did you mean \"speed\"?"},
        {STEPS("{'click':'a','speed':10}"), "speed does not go with \"click\""},
        {STEPS("{'click':null}"), "click is null"},
        {STEPS("{'scroll':'300'}"), "pixels without quotes"},
        {STEPS("{'scroll':0}"), "less than a pixel"},
        {STEPS("{'scroll':5,'speed':0}"), "speed is 0; it must be from 10 to 100000 pixels a second"},
        {STEPS("{'key':'a','times':1.5}"), "a whole number from 1 to 1000"},
        {STEPS("{'pause':-1}"), "pause is -1"},
        {STEPS("{'jump':'middle'}"), "not a known place"},
        {STEPS("{'jump':'top','times':2}"), "goes only with \"ends\""},
        {STEPS("{'jump':{'to':''}}"), "jump.to has a selector that is empty"},
        {STEPS("{'key':'Entr'}"), "step 1: \"Entr\" is not a known key; did you mean \"Enter\"?"},
        {STEPS("{'type':''}"), "type is empty"},
        {STEPS("{'type':'HIDE\\b'}"), "control character"},
        {STEPS("{'type':'#swapped','into':'HIDE!'}"), "into has a selector that"},
        {STEPS("{'assert':'window.hits === 3'}"), "{\"assert\": {\"js\""},
        {STEPS("{'assert':{'js':'a'},'count':1}"), "count goes with a selector"},
        {STEPS("{'assert':{'js':' '}}"), "assert.js is empty"},
        {STEPS("{'pause':1},{'scroll':7000,'speed':10}"), "step 2: with it the workload takes 700 s, past the limit"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(read_text(rows[i][0], &error));
        assert_null(strstr(error->message, "HIDE"));
        assert_true(g_str_has_prefix(error->message, "w.json: "));
        assert_error_says(error, rows[i][1]);
    }
}

static void limits_are_stated(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *before, *repeated, *after;
        int times;
        const char *error;
    } rows[] = {
        {"{'phases':[", "{},", "{}]}", 50, "limit of 50"},
        {"{'phases':[{'name':'p','steps':[", "{'pause':1},", "{}]}]}", 1000, "step 1001: it is past the limit of 1000"},
        {"{'phases':[{'name':'p','steps':[{'type':'", "é", "'}]}]}", 2001, "limit of 2000 characters"},
        {"{'phases':[{'name':'p','steps':[{'click':'", "a", "'}]}]}", 2001, "limit of 2000 bytes"},
        {"{'phases':[{'steps':[],'name':'", "a", "'}]}", 61, "limit of 60 characters"},
        {"{", "          ", "}", 100000, "limit of 1 MB"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GString) text = g_string_new(rows[i].before);
        for (int k = 0; k < rows[i].times; k++)
            g_string_append(text, rows[i].repeated);
        g_autoptr(GError) error = NULL;
        assert_null(read_text(g_string_append(text, rows[i].after)->str, &error));
        assert_error_says(error, rows[i].error);
    }
}

static void valid_css_passes(G_GNUC_UNUSED void **state)
{
    g_auto(GStrv) selectors = g_strsplit(
        "*|svg|*|a>b+c~d,e| #a .b\n>\tc |#\\31 23|.md\\:w-1\\/2|.a\\.5|.w-\\[3px|a[href='//x?a=(b']|[a=\"\\\"]\"]|"
        "[a=b i]|li:nth-child(2n + 1 of .a)|a:not(.b, [c]):has(> img)|:is(:visible, ,)|:first-child|a:last-of-type|"
        "p::before|.é|#日本|.--a|.-a|a /* it's ( */ b|:scope > a|& > a|text|text.a|xpath|.visible|:focus-visible|h1|"
        "#a-1|.a_1|my-el2|.\\@md|a\\ 1|.a\\,|:lang(de)|[data-x='text=a >> b']",
        "|", -1);
    for (char **selector = selectors; *selector; selector++)
        if (selector_fault(*selector))
            fail_msg("%s %s", *selector, selector_fault(*selector));
    assert_null(selector_fault("*|a"));
}

static void plainly_bad_selectors_do_not(G_GNUC_UNUSED void **state)
{
    static const char *const rows[][2] = {
        {" ", "empty"},
        {"a[b", "bracket"},
        {"a)", "bracket"},
        {":is([a)]", "bracket"},
        {"[a='b]", "quote"},
        {"//a[@b]", "XPath"},
        {"(//a)[1]", "XPath"},
        {"xpath=//a", "XPath"},
        {"./a", "XPath"},
        {"text=Save", "tool"},
        {"\"Save\"", "tool"},
        {"a >> b", "tool"},
        {"a:visible", "tool"},
        {"a:has-text('b')", "tool"},
        {"getByRole('a')", "tool"},
        {".w-1/2", "backslash"},
        {"#12", "digit"},
        {"500", "digit"},
        {".p-1.5", "digit"},
        {"#", "no name"},
        {"a..b", "no name"},
        {"a >", "one side"},
        {"> a", "one side"},
        {"a,,b", "one side"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_contains(selector_fault(rows[i][0]), rows[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(every_step_is_read_with_its_defaults),
        scratch_test(the_built_in_one_needs_no_file),
        scratch_test(a_mistake_gets_its_place_and_cause),
        scratch_test(limits_are_stated),
        cmocka_unit_test(valid_css_passes),
        cmocka_unit_test(plainly_bad_selectors_do_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
