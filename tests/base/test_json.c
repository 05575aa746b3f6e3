/* JSON text: its outline, and the strings in it that jansson refuses. */
#include "base/json.h"
#include "base/outline.h"
#include "check.h"

static Span span_of(const char *text)
{
    return (Span){text, strlen(text)};
}

static void counts_values_and_lists(G_GNUC_UNUSED void **state)
{
    const struct {
        const char *text, *value;
        size_t values, longest_list;
    } rows[] = {
        {" 12 ,3", "12", 1, 0},
        {"\"a\\\\\" :", "\"a\\\\\"", 1, 0},
        {"[] x", "[]", 1, 0},
        {"[\"]\\\"\",[1,2,3],{}]]", "[\"]\\\"\",[1,2,3],{}]", 7, 3},
        {"{\"a\" : [null], \"b\":{\"c\":1,\"d\":2}}", "{\"a\" : [null], \"b\":{\"c\":1,\"d\":2}}", 6, 1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Span rest = span_of(rows[i].text);
        Outlined value;
        assert_int_equal(outline_value(&rest, &value), OUTLINE_VALUE);
        assert_true(span_is(value.text, rows[i].value));
        assert_int_equal(value.values, rows[i].values);
        assert_int_equal(value.longest_list, rows[i].longest_list);
    }
}

static void tells_faults_apart(G_GNUC_UNUSED void **state)
{
    g_autofree char *deepest = g_strnfill(OUTLINE_MAX_DEPTH, '['), *deeper = g_strnfill(OUTLINE_MAX_DEPTH + 1, '[');
    const struct {
        const char *text;
        OutlineStep step;
    } rows[] = {{"", OUTLINE_CUT_SHORT},   {"[\"a\\\"]", OUTLINE_CUT_SHORT}, {"{\"a\":[1}", OUTLINE_MALFORMED},
                {",1", OUTLINE_MALFORMED}, {"]", OUTLINE_MALFORMED},         {deepest, OUTLINE_CUT_SHORT},
                {deeper, OUTLINE_TOO_DEEP}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Span rest = span_of(rows[i].text);
        Outlined value;
        assert_int_equal(outline_value(&rest, &value), rows[i].step);
    }
}

static void walks_members_and_items(G_GNUC_UNUSED void **state)
{
    Span members = outline_inside(span_of("{ \"log\": [1, \"two\" ], \"x\" 3}"), '{');
    Outlined member, item;
    assert_int_equal(outline_member(&members, &member), OUTLINE_VALUE);
    assert_true(span_is(member.key, "log"));
    Span items = outline_inside(member.text, '[');
    assert_int_equal(outline_item(&items, &item), OUTLINE_VALUE);
    assert_int_equal(outline_item(&items, &item), OUTLINE_VALUE);
    assert_true(span_is(item.text, "\"two\""));
    assert_int_equal(outline_item(&items, &item), OUTLINE_END);
    assert_int_equal(outline_member(&members, &member), OUTLINE_MALFORMED);
}

static void mends_what_jansson_refuses(G_GNUC_UNUSED void **state)
{
    const char *rows[][2] = {
        {"{\"a\":\"\\ud800\"}", "\uFFFD"},
        {"{\"a\":\"\\udc00\\uD83D\\uDE00\\ud800x\"}", "\uFFFD\U0001F600\uFFFDx"},
        {"{\"a\":\"\\\\ud800\\\\\\ud800\"}", "\\ud800\\\uFFFD"},
        {"{\"\\u0000\":1,\"a\":\"b\"}", "b"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *text = g_strdup(rows[i][0]);
        g_autoptr(json_t) message = json_parse_from_script(text, 0, NULL);
        assert_string_equal(json_text_at(message, "a"), rows[i][1]);
    }
    assert_null(json_parse_from_script((char[]){"\"\\ud8"}, 0, NULL));
    assert_null(json_parse_from_script((char[]){"\"\\"}, 0, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_values_and_lists),
        cmocka_unit_test(tells_faults_apart),
        cmocka_unit_test(walks_members_and_items),
        cmocka_unit_test(mends_what_jansson_refuses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
