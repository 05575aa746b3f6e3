#include "archives/request.h"
#include "archives/request_body.h"
#include "recorder/volatile.h"
#include "scene.h"

#define API SHOP "/api"
#define FORM "application/x-www-form-urlencoded"

/* With ' for ", and `number` for each #. */
static char *fill(const char *pattern, int number)
{
    return g_strdelimit(g_strdelimit(g_strdup(pattern), "'", '"'), "#", (char)('0' + number));
}

static GBytes *body_of(const char *pattern, int number)
{
    return g_bytes_new_take(fill(pattern, number), strlen(pattern));
}

/* Each load sends each of the patterns, with its own number: as a query if it opens with '?', else as a body. */
static Archive *learn(const char *type, const char *const *patterns)
{
    g_autoptr(Scene) scene = scene_new(SHOP "/", "page");
    g_autoptr(GPtrArray) loads = g_ptr_array_new();
    for (int load = 0; load < SCENE_LOADS; load++) {
        for (const char *const *pattern = patterns; *pattern; pattern++) {
            g_autofree char *query = fill(**pattern == '?' ? *pattern : "", load), *url = g_strconcat(API, query, NULL);
            LoadRequest *request = scene_add(scene, load, "Fetch", url, NULL);
            request->request_body = *query ? NULL : body_of(*pattern, load);
            request->request_content_type = (char *)type;
        }
        g_ptr_array_add(loads, scene->loads[load]);
    }
    Archive *archive = archive_new();
    volatile_learn(archive, loads);
    return archive;
}

static char *key_of(const Archive *archive, const char *type, const char *pattern, int number)
{
    g_autofree char *text = fill(pattern, number), *url = g_strconcat(API, text, NULL);
    g_autoptr(GBytes) body = body_of(pattern, number);
    return *pattern == '?' ? request_key(archive, "GET", url) : request_body_key(archive, API, type, body);
}

/* Whether the pattern's number makes no difference. */
static bool is_ignored(const Archive *archive, const char *type, const char *pattern)
{
    g_autofree char *one = key_of(archive, type, pattern, 1), *other = key_of(archive, type, pattern, 9);
    return g_str_equal(one, other);
}

static void what_changes_is_learned_and_the_rest_counts(G_GNUC_UNUSED void **state)
{
    static const char *const rows[][3] = {
        {NULL, "{'id':1,'at':{'ms':#}}", "{'id':#,'at':{'ms':1}}"},
        {NULL, "[{'op':'A','t':#},{'op':'B','t':1}]", "[{'op':'A','t':1},{'op':'B','t':#}]"},
        {FORM, "id=1&t=#", "id=#&t=1"},
        {"multipart/form-data", "--b#\r\nc: d; name='t'\r\n\r\n#\r\n--b#--",
         "--b\r\nc: d; name='id'\r\n\r\n#\r\n--b--"},
        {NULL, "?operationName=A&variables={'id':1,'t':#}", "?operationName=A&variables={'id':#,'t':1}"},
        {NULL, "?operationName=A&variables={'t':#}", "?operationName=B&variables={'t':#}"},
        {NULL, "?filter={'id':1,'t':#}", "?filter={'id':#,'t':1}"},
        {NULL, "?events={'key#':1}&id=1", "?events={}&id=#"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(Archive) archive = learn(rows[i][0], (const char *const[]){rows[i][1], NULL});
        if (!is_ignored(archive, rows[i][0], rows[i][1]) || is_ignored(archive, rows[i][0], rows[i][2]))
            fail_msg("row %zu", i);
        assert_false(archive_field_is_volatile(archive, API, REQUEST_BODY_WHOLE));
    }
}

static void what_names_an_operation_is_never_volatile(G_GNUC_UNUSED void **state)
{
    static const char *const patterns[] = {"{'operationName':'A#'}",
                                           "{'query':'{ a(n: #) }'}",
                                           "{'extensions':{'persistedQuery':{'sha256Hash':'#'}}}",
                                           "{'jsonrpc':'2.0','method':'m#'}",
                                           "?operationName=A#",
                                           "?query=query+A#{a}",
                                           "?query={a#}",
                                           "?extensions={'persistedQuery':{'sha256Hash':'#'}}",
                                           NULL};
    g_autoptr(Archive) archive = learn(NULL, patterns);
    assert_int_equal(archive->volatile_params->len + archive->volatile_fields->len, 0);
    for (const char *const *pattern = patterns; *pattern; pattern++)
        assert_false(is_ignored(archive, NULL, *pattern));
}

static void a_body_that_changes_its_shape_is_volatile_as_a_whole(G_GNUC_UNUSED void **state)
{
    g_autoptr(Archive) archive = learn(NULL, (const char *const[]){"{'key#':1}", NULL});
    assert_true(archive_field_is_volatile(archive, API, REQUEST_BODY_WHOLE));
}

static void a_value_of_every_load_counts_though_its_name_is_volatile(G_GNUC_UNUSED void **state)
{
    /* Two that are recorded, and one that is not the first. */
    static const char *const rows[][3] = {
        {"?action=user&id=x", "?action=track&id=#", "?action=user&id=y"},
        {"{'type':'user','id':77}", "{'type':'track','id':#}", "{'type':'user','id':78}"},
        {"?users&#", "?posts&#", "?posts&#"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(Archive) archive = learn(NULL, (const char *const[]){rows[i][0], rows[i][1], NULL});
        g_autofree char *one = key_of(archive, NULL, rows[i][0], 1), *other = key_of(archive, NULL, rows[i][2], 1);
        assert_string_not_equal(one, other);
        assert_true(is_ignored(archive, NULL, rows[i][1]));
    }
}

static void a_counter_is_volatile_though_every_load_counts_alike(G_GNUC_UNUSED void **state)
{
    g_autoptr(Archive) archive =
        learn(NULL, (const char *const[]){"{'op':'A','seq':1,'cid':2}", "{'op':'B','seq':2,'cid':2}",
                                          "{'op':'C','messageId':1}", "{'op':'C','messageId':2}", NULL});
    assert_true(is_ignored(archive, NULL, "{'op':'B','seq':#,'cid':2}"));
    assert_false(is_ignored(archive, NULL, "{'op':'B','seq':2,'cid':#}"));
    assert_false(is_ignored(archive, NULL, "{'op':'C','messageId':#}"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_changes_is_learned_and_the_rest_counts),
        cmocka_unit_test(what_names_an_operation_is_never_volatile),
        cmocka_unit_test(a_body_that_changes_its_shape_is_volatile_as_a_whole),
        cmocka_unit_test(a_value_of_every_load_counts_though_its_name_is_volatile),
        cmocka_unit_test(a_counter_is_volatile_though_every_load_counts_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
