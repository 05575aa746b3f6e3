#include "archives/pieces.h"
#include "sample.h"

#define START "{\"schemaVersion\":1,\"recordedAtSeconds\":5,\"salt\":\"ab\",\"url\":\"https://a.test/\","
#define ENTRY "{\"url\":\"https://a.test/\",\"status\":204},\n"

static char *repeat(const char *before, const char *item, int count, const char *after)
{
    GString *text = g_string_new(before);
    for (int i = 0; i < count; i++)
        g_string_append(text, item);
    return g_string_free(g_string_append(text, after), FALSE);
}

/* Takes `json`. */
static Archive *open_json(char *json, GError **error)
{
    scratch_write("a/archive.json", json);
    scratch_write("a/timing.json", "{\"schemaVersion\":1,\"runs\":[]}");
    g_free(json);
    return archive_open("a", error);
}

static void long_lists_are_read_item_by_item(G_GNUC_UNUSED void **state)
{
    g_autofree char *last =
        repeat("{\"url\":\"https://a.test/\",\"status\":200,\"requestFields\":[", "\"],\\\"\",", 2000, "\"end\"]}]}");
    g_autoptr(Archive) archive = open_json(repeat(START "\"entr\\u0069es\":[", ENTRY, 2000, last), NULL);
    assert_int_equal(archive->entries->len, 2001);
    const GPtrArray *fields = ((const Entry *)archive->entries->pdata[2000])->request_fields;
    assert_string_equal(fields->pdata[1999], "],\"");
    assert_string_equal(fields->pdata[2000], "end");
}

static void faults_and_limits_are_named(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *before, *item;
        int count;
        const char *after, *says;
    } rows[] = {
        {START "\"entries\":[", ENTRY, 2000, "{\"url\":nope}]}", "entries[2000]: line 2001, column 11: invalid token"},
        {START "\"entries\":[", ENTRY, 2000, "{} {}]}", "line 2001, column 3: it is not JSON"},
        {START "\"entries\":[", ENTRY, 2000, "{}]}", "entries[2000].url is missing"},
        {START "\"entries\":[],\"networkRating\":[", "1,", 2000, "1]}", "networkRating must be a string"},
        {START "\"entries\":[{\"url\":\"https://a.test/\",\"status\":200,\"headers\":[", "[\"vary\",\"a\"],", 1000,
         "[\"vary\",\"a\"]]}]}", "headers must be a list of at most 1000 items"},
        {START "\"entries\":[]}", "", 0, "{}", "it is not JSON"},
        {START "\"entries\":[", "[],", ARCHIVE_MAX_ENTRIES, "[]]}", "a list of 100001 items, past the limit"},
        {START "\"entries\":", "[", 201, "", "nested past the limit"},
        {START "\"entries\":[", "{},", PIECES_MAX_OBJECTS, "", "past the limit of 1000000 objects"},
        {START "\"entries\":[", "0,0,0,0,0,0,0,0,", PIECES_MAX_VALUES / 8, "", "past the limit of 8000000 values"},
        {START "\"network\":{", "\"a\":[[],[],[]],", 80000, "\"a\":1}}", "one item is past the limit"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        GError *error = NULL;
        assert_null(open_json(repeat(rows[i].before, rows[i].item, rows[i].count, rows[i].after), &error));
        assert_error_says(error, rows[i].says);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(long_lists_are_read_item_by_item),
        scratch_test(faults_and_limits_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
