#include "archives/edit/censor.h"
#include "archives/edit/pattern.h"
#include "base/json.h"
#include "base/scratch.h"

static char *redacted(const char *pattern, const char *given)
{
    g_autoptr(Censor) censor = censor_new((const char *const[]){pattern, NULL}, NULL);
    char *text = g_strdup(given);
    uint64_t places = 0;
    assert_true(censor_learn(censor, text, strlen(given), true, NULL));
    assert_true(censor_apply(censor, text, strlen(given), &places, NULL));
    assert_int_equal(strlen(text), strlen(given));
    return text;
}

static char *decoded(const char *given)
{
    char *text = g_strdup(given);
    for (GString *layer; (layer = spelling_decode(text, strlen(text)));) {
        g_free(text);
        text = g_string_free(layer, FALSE);
    }
    return text;
}

static void every_spelling_gets_the_same_placeholder(void **state G_GNUC_UNUSED)
{
    g_autofree char *text = redacted("mail=(\\S+)", "mail=zoé@shop.test zo%C3%A9%40shop.test zo\\u00e9\\u0040shop.test "
                                                    "zo&#233;&#x40;shop.test zo%25c3%25a9%2540shop%252etest");
    g_autofree char *plain = decoded(text + strlen("mail="));
    g_auto(GStrv) words = g_strsplit(plain, " ", -1);
    assert_true(g_str_has_prefix(text, "mail="));
    assert_int_equal(g_strv_length(words), 5);
    assert_false(strstr(plain, "shop") || strstr(plain, "zoé") || strchr(plain, '@'));
    for (int i = 1; i < 5; i++)
        assert_string_equal(words[i], words[0]);
}

static void a_pattern_matches_what_is_only_there_escaped(void **state G_GNUC_UNUSED)
{
    g_autofree char *text = redacted("ann lee@shop", "?a=ann%20lee%40shop&b=ann+lee%40shop&c=1");
    assert_true(g_regex_match_simple("^\\?a=([j-z]{3})%20([j-z]{3}%24[j-z]{4})&b=\\1\\+\\2&c=1$", text, 0, 0));
}

static void digits_stay_a_number_only_where_json_needs_it(void **state G_GNUC_UNUSED)
{
    g_autofree char *text =
        redacted("\\d{6}", "{\"id\":100200,\"url\":\"/u/100200\",\"pin\":\"300400\",\"x\":1.500600e10}");
    assert_true(g_regex_match_simple(
        "^{\"id\":([1-8]{6}),\"url\":\"/u/\\1\",\"pin\":\"[j-z]{6}\",\"x\":1.[1-8]{6}e10}$", text, 0, 0));
}

static void short_texts_are_not_sought_inside_others(void **state G_GNUC_UNUSED)
{
    g_autofree char *text = redacted("id=(\\w+)", "id=7 7 id=90909 /90909/ 1909091 id=admin administer");
    assert_true(g_regex_match_simple("^id=[1-68] 7 id=([1-8]{5}) /\\1/ 1909091 id=[j-z]{5} administer$", text, 0, 0));
    assert_new_string(redacted("t=([\\w-]+)", "?t=redacted-0123456789abcdef"), "?t=redacted-0123456789abcdef");
}

static void json_stays_json_whatever_is_matched_in_its_strings(void **state G_GNUC_UNUSED)
{
    static const char *const pieces[] = {"a",   "Q7",     "\"",    "\\",   "/", "\n", "é",       "漢",  "😀",
                                         "%40", "%C3%A9", "&amp;", "&#9;", "@", " ",  "\\u0041", "%22", "%5C"};
    static const char *const patterns[] = {"<<(.*?)>>", "<<.(.{1,3})", "(...)>>", "[^<>\"\\[\\]]+"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 200; round++) {
        g_autoptr(GString) value = g_string_new("<<");
        for (int i = 0; i < 8; i++)
            g_string_append(value, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        g_autoptr(json_t) json = json_pack("[s+]", value->str, ">>");
        g_autofree char *text = json_dumps(json, round & 4 ? JSON_ENSURE_ASCII | JSON_ESCAPE_SLASH : 0);
        g_autofree char *changed = redacted(patterns[round % 4], text);
        g_autoptr(json_t) again = json_loads(changed, 0, NULL);
        if (!again)
            fail_msg("%s became %s", text, changed);
    }
}

static void bad_patterns_are_refused_without_being_repeated(void **state G_GNUC_UNUSED)
{
    static const char *const rows[][2] = {
        {"hunter2(", "not a valid regex: "}, {"(hunter2)?", "empty text"}, {"(*UTF)hunter2", "raw bytes"}};
    g_autoptr(GError) error = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        assert_null(pattern_new(rows[i][0], 1, &error));
        assert_null(strstr(error->message, "hunter2"));
        assert_error_says(error, rows[i][1]);
    }
}

static bool search(const char *regex, size_t size, int64_t patience_ms, GError **error)
{
    g_autoptr(Pattern) pattern = pattern_new(regex, 1, NULL);
    pattern->patience_ms = patience_ms;
    char *text = g_strnfill(size, 'a');
    text[size - 1] = '!';
    g_autoptr(GBytes) bytes = g_bytes_new_take(text, size);
    g_autoptr(GArray) extents = g_array_new(FALSE, FALSE, sizeof(Extent));
    return pattern_find(pattern, bytes, extents, error);
}

static void a_search_that_cannot_end_well_is_an_error(void **state G_GNUC_UNUSED)
{
    g_autoptr(GError) error = NULL;
    assert_true(search("(?:[^!\\\\]|\\\\.)+!", 100000, PATTERN_PATIENCE_MS, NULL));
    assert_false(search("\\b", 10, PATTERN_PATIENCE_MS, &error));
    assert_error_says(error, "empty text");
    assert_false(search("(a+)+$", 60, PATTERN_PATIENCE_MS, &error));
    assert_error_says(error, "backtracks too much");
    assert_false(search("b", 2000, -1000, &error));
    assert_error_says(error, "backtracks too much");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_search_that_cannot_end_well_is_an_error),
        cmocka_unit_test(every_spelling_gets_the_same_placeholder),
        cmocka_unit_test(a_pattern_matches_what_is_only_there_escaped),
        cmocka_unit_test(digits_stay_a_number_only_where_json_needs_it),
        cmocka_unit_test(short_texts_are_not_sought_inside_others),
        cmocka_unit_test(json_stays_json_whatever_is_matched_in_its_strings),
        cmocka_unit_test(bad_patterns_are_refused_without_being_repeated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
