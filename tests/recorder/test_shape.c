#include "base/json.h"
#include "check.h"
#include "recorder/shape.h"

static void draw_leaf(G_GNUC_UNUSED void *data, const Leaf *leaf)
{
    if (leaf->kind == LEAF_TEXT)
        shape_draw(leaf->text);
    else if (leaf->kind != LEAF_KEY)
        shape_walk_inside(leaf->text, draw_leaf, NULL);
}

static void leave_leaf(G_GNUC_UNUSED void *data, G_GNUC_UNUSED const Leaf *leaf)
{
}

static char *make_text(GRand *random)
{
    static const char *const pieces[] = {"a",       "Z9", "=", "&", "%",  "%2F", "%C3%A9", "\"",           "\\",
                                         "\n",      "é",  "😀", "/", "?",  ".",   "eyJ",    "eyJhIjoiYiJ9", "Bearer ",
                                         "base64-", "j:", "{", "}", "[]", ":",   "k="};
    GString *text = g_string_new(NULL);
    for (int count = g_rand_int_range(random, 0, 8); count > 0; count--)
        g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
    return g_string_free(text, FALSE);
}

static void any_value_keeps_its_length_and_json_stays_json(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 3000; i++) {
        g_autofree char *text = make_text(random);
        g_autoptr(json_t) json = json_pack("{ss s[si]}", "token", text, "list", text, i);
        g_autofree char *value = json_dumps(json, i % 2 ? JSON_ENSURE_ASCII : 0), *copy = g_strdup(value);
        shape_walk(copy, false, leave_leaf, NULL);
        assert_string_equal(copy, value);
        shape_walk(copy, false, draw_leaf, NULL);
        assert_int_equal(strlen(copy), strlen(value));
        g_autoptr(json_t) parsed = json_loads(copy, 0, NULL);
        if (json_integer_value(json_array_get(json_object_get(parsed, "list"), 1)) != i || !parsed)
            fail_msg("%s became %s", value, copy);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_value_keeps_its_length_and_json_stays_json)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
