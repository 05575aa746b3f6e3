#include "modules/coverage/sheet.h"
#include "modules/coverage/siblings.h"
#include "modules/coverage/takes.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

enum { SIZE = 200, TAKES = 4, SCRIPTS = 400 };

/* A function or a block of a made-up script. Each comes after the one that it is in. */
typedef struct {
    Stretch range;
    guint parent;
    guint function; /* itself, if it is one */
} Node;

static Node *node_at(GArray *nodes, guint index)
{
    return &g_array_index(nodes, Node, index);
}

static GArray *make_script(GRand *random)
{
    GArray *nodes = g_array_new(false, false, sizeof(Node));
    Node script = {{0, SIZE}, 0, 0};
    g_array_append_val(nodes, script);
    for (guint i = 0; i < nodes->len; i++) {
        Node outer = *node_at(nodes, i);
        uint32_t size = outer.range.end - outer.range.start;
        for (uint32_t at = outer.range.start; size > 3;) {
            uint32_t start = at + (uint32_t)g_rand_int_range(random, 0, 4);
            at = start + (uint32_t)g_rand_int_range(random, 1, (int)size - 1);
            if (at > outer.range.end)
                break;
            Node inner = {{start, at}, i, g_rand_boolean(random) ? nodes->len : outer.function};
            g_array_append_val(nodes, inner);
        }
    }
    return nodes;
}

/* As V8 does, it leaves out a block that says what its parent says, and may leave out a function that is all idle. */
static void report(Takes *takes, GArray *nodes, const bool *ran, guint take, GRand *random)
{
    for (guint i = 0; i < nodes->len; i++) {
        bool is_idle = true;
        for (guint j = i; j < nodes->len; j++)
            is_idle &= node_at(nodes, j)->function != i || !ran[j];
        if (node_at(nodes, i)->function != i || (is_idle && take > 0 && g_rand_boolean(random)))
            continue;
        takes_add_function(takes, node_at(nodes, i)->range, i > 0, ran[i], take);
        for (guint j = nodes->len - 1; j > i; j--)
            if (node_at(nodes, j)->function == i && ran[j] != ran[node_at(nodes, j)->parent])
                takes_add_block(takes, node_at(nodes, j)->range, ran[j]);
    }
}

static void assert_run(Takes *takes, double until_ms, const guint8 *expected)
{
    guint8 times[SIZE] = {0};
    g_autoptr(GArray) stretches = takes_until(takes, until_ms);
    for (guint i = 0; i < stretches->len; i++)
        for (uint32_t at = g_array_index(stretches, Stretch, i).start; at < g_array_index(stretches, Stretch, i).end;)
            times[at++]++;
    assert_memory_equal(times, expected, SIZE);
}

static void takes_agree_with_counting_each_byte(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (int script = 0; script < SCRIPTS; script++) {
        g_autoptr(GArray) nodes = make_script(random);
        g_autoptr(Takes) takes = takes_new();
        g_autofree bool *ran = g_new0(bool, nodes->len);
        guint8 expected[TAKES][SIZE] = {0};
        for (guint take = 0; take < TAKES; take++) {
            for (guint i = 0; i < nodes->len; i++) {
                ran[i] = g_rand_int_range(random, 0, 4) == 0;
                for (uint32_t at = node_at(nodes, i)->range.start; at < node_at(nodes, i)->range.end; at++)
                    expected[take][at] = ran[i] || (take > 0 && expected[take - 1][at]);
            }
            report(takes, nodes, ran, take, random);
        }
        for (guint take = 0; take < TAKES; take++)
            assert_run(takes, take, expected[take]);
        assert_run(takes, -1, (guint8[SIZE]){0});
    }
}

static void a_script_that_is_one_function_has_not_run_it(G_GNUC_UNUSED void **state)
{
    g_autoptr(Takes) takes = takes_new();
    takes_add_function(takes, (Stretch){0, SIZE}, false, true, 0);
    takes_add_function(takes, (Stretch){0, SIZE}, true, false, 0);
    assert_run(takes, 0, (guint8[SIZE]){0});
}

/* Work for each take and function, or for each take and byte, would not end. */
static void many_takes_of_a_large_script_cost_only_their_ranges(G_GNUC_UNUSED void **state)
{
    enum { FUNCTIONS = 50000, EACH_BYTES = 400 };
    g_autoptr(Takes) takes = takes_new();
    for (uint32_t i = 0; i < FUNCTIONS; i++) {
        takes_add_function(takes, (Stretch){0, FUNCTIONS * EACH_BYTES}, false, true, i);
        takes_add_function(takes, (Stretch){i * EACH_BYTES + 1, (i + 1) * EACH_BYTES}, true, false, i);
    }
    g_autoptr(GArray) stretches = takes_until(takes, FUNCTIONS);
    assert_int_equal(stretches->len, FUNCTIONS);
}

/* A rule with "yes" in it has matched. */
static void assert_rules(const char *text, bool is_idle, const char *expected)
{
    g_autoptr(GArray) used = g_array_new(false, false, sizeof(uint32_t));
    for (const char *at = text; (at = strstr(at, "yes")); at++) {
        uint32_t byte = (uint32_t)(at - text);
        g_array_prepend_val(used, byte);
    }
    g_autoptr(GArray) rules = sheet_judge(text, (uint32_t)strlen(text), used, is_idle);
    g_autoptr(GString) all = g_string_new(NULL);
    for (guint i = 0; i < rules->len; i++) {
        SheetRule rule = g_array_index(rules, SheetRule, i);
        g_string_append_printf(all, "%c%.*s", "+-?"[rule.state], (int)(rule.range.end - rule.range.start),
                               text + rule.range.start);
    }
    assert_string_equal(all->str, expected);
}

static void only_a_rule_that_could_have_matched_is_unused(G_GNUC_UNUSED void **state)
{
    assert_rules("\xEF\xBB\xBF@charset 'x';\r\n.yes{a:b} /* .c{} */ .no{a:b}", false, "+.yes{a:b}-.no{a:b}");
    assert_rules("@font-face{a:b}@keyframes k{from{a:b}}@layer a,b;@layer a{i{}}", false, "-i{}");
    assert_rules("@media print{i{}}@MEDIA all{.yes{}b{}}u{}", false, "?i{}+.yes{}-b{}-u{}");
    assert_rules("@supports (a:b){@media x{.yes{}}@media y{i{}}b{}}", false, "+.yes{}?i{}-b{}");
    assert_rules("@container (a){.yes{}i{}}", false, "+.yes{}?i{}");
    assert_rules("a:hover{}i::before{}b:not(:focus){}.sm\\:x:first-child{}", false,
                 "?a:hover{}-i::before{}?b:not(:focus){}-.sm\\:x:first-child{}");
    assert_rules("a{b{}.yes{}}i{&:hover{}}", false, "+a{b{}.yes{}}-i{&:hover{}}");
    assert_rules("i{}", true, "?i{}");
}

static void braces_in_strings_and_urls_end_no_rule(G_GNUC_UNUSED void **state)
{
    assert_rules("a{b:'}\\''}[c=\"{\"]{d:url(x/*}'y)}i\\{{}", false, "-a{b:'}\\''}-[c=\"{\"]{d:url(x/*}'y)}-i\\{{}");
    assert_rules("@import url(a;b);}}i{}@media x{b{c:'", false, "-i{}?b{c:'");
}

static void any_text_gives_rules_within_it(G_GNUC_UNUSED void **state)
{
    static const char *const words[] = {"{",  "}",  "@media ", "@media{", ";", "'", "\\",
                                        "/*", "*/", "url(",    ")",       ":", "a"};
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    g_autoptr(GArray) used = g_array_new(false, false, sizeof(uint32_t));
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int i = 0; i < round % 50; i++)
            g_string_append(text, round < 50 ? "@media{" : words[g_rand_int_range(random, 0, G_N_ELEMENTS(words))]);
        g_autofree char *unended = g_memdup2(text->str, text->len);
        g_autoptr(GArray) rules = sheet_judge(unended, (uint32_t)text->len, used, false);
        uint32_t end = 0;
        for (guint i = 0; i < rules->len; i++) {
            Stretch range = g_array_index(rules, SheetRule, i).range;
            assert_true(end <= range.start && range.start < range.end && range.end <= text->len);
            end = range.end;
        }
    }
}

static void locales_and_themes_are_variants(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"src/locales/de.json", "src/locales/ de"},
        {"src/text/pt-BR.ts", "src/text/ pt-BR"},
        {"node_modules/date-fns/locale/de/_lib/match.js", "node_modules/date-fns/locale/ de"},
        {"node_modules/ace/themes/dark.min.js", "node_modules/ace/themes/ dark"},
        {"node_modules/date-fns/locale/_lib/build.js", ""},
        {"src/locales/index.ts", ""},
        {"src/util/is.js", ""},
        {"src/de-duplicate.js", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *group = NULL, *variant = NULL;
        bool is_variant = siblings_split(cases[i][0], &group, &variant);
        g_autofree char *found = is_variant ? g_strconcat(group, " ", variant, NULL) : g_strdup("");
        assert_string_equal(found, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(takes_agree_with_counting_each_byte),
        cmocka_unit_test(a_script_that_is_one_function_has_not_run_it),
        cmocka_unit_test(many_takes_of_a_large_script_cost_only_their_ranges),
        cmocka_unit_test(only_a_rule_that_could_have_matched_is_unused),
        cmocka_unit_test(braces_in_strings_and_urls_end_no_rule),
        cmocka_unit_test(any_text_gives_rules_within_it),
        cmocka_unit_test(locales_and_themes_are_variants),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
