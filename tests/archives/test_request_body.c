#include "archives/echo.h"
#include "archives/operation.h"
#include "archives/request.h"
#include "archives/request_body.h"
#include "base/scratch.h"

#define FORM "application/x-www-form-urlencoded"
#define MULTIPART "multipart/form-data; boundary=b"
#define PART(boundary, head, content) \
    "--" boundary "\r\nContent-Disposition: form-data; " head "\r\n\r\n" content "\r\n"

/* With ' for ". */
static GBytes *body_of(const char *text)
{
    return g_bytes_new_take(g_strdelimit(g_strdup(text), "'", '"'), strlen(text));
}

static char *list_fields(const char *type, const char *text)
{
    g_autoptr(GBytes) body = body_of(text);
    g_autoptr(GArray) fields = request_body_fields(type, body);
    GString *list = g_string_new(NULL);
    for (guint i = 0; i < fields->len; i++)
        g_string_append_printf(list, "%s=%.12s;", g_array_index(fields, BodyField, i).name,
                               g_array_index(fields, BodyField, i).value);
    return g_string_free(list, FALSE);
}

static void bodies_become_fields(G_GNUC_UNUSED void **state)
{
    static const char *const rows[][3] = {
        {NULL, "{'a':{'b/c':[1,'x']},'d':{},'e':null}", "/a/b~1c/0=1;/a/b~1c/1=x;/d={};/e=null;"},
        {NULL, "[{'a':1},{'a':2}]", "/0/a=1;/1/a=2;"},
        {FORM "; charset=UTF-8", "a=x+y%21&&v=%7B%22id%22%3A1%7D&bad=%zz", "a=x y!;v/id=1;bad=%zz;"},
        {"text/plain", "a=1&b=2", "a=1;b=2;"},
        {"text/plain", "YWJjZA==", ""},
        {MULTIPART, PART("b", "name='a'", "1") PART("b", "name='f'; filename='photograph.png'", "x") "--b--\r\n",
         "a=1;f=photograph.p;"},
        {MULTIPART, PART("b", "name='a'", "1"), ""},
        {NULL, "{'a':", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_new_string(list_fields(rows[i][0], rows[i][1]), rows[i][2]);
    g_autoptr(GString) many = g_string_new(NULL);
    for (int i = 0; i <= BODY_MAX_FIELDS; i++)
        g_string_append(many, "a=1&");
    assert_new_string(list_fields(FORM, many->str), "");
}

static void operations_have_labels(G_GNUC_UNUSED void **state)
{
    static const char *const rows[][2] = {
        {"{'query':'fragment F on U { id } query Me { ...F }'}", "Me"},
        {"{'query':'query ($n: Int) { feed(n: $n) }'}", "feed"},
        {"[{'jsonrpc':'2.0','method':'a.get'},{'jsonrpc':'2.0','method':'b'}]", "a.get, b"},
        {"{'extensions':{'persistedQuery':{'sha256Hash':'0123456789abcdef'}}}", "stored query 0123456789ab"},
        {"{'command':'login ann hunter2'}", NULL},
        {"{'query':'red shoes'}", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GBytes) body = body_of(rows[i][0]);
        g_autoptr(GArray) fields = request_body_fields(NULL, body);
        g_autofree char *label = operation_label(fields);
        if (g_strcmp0(label, rows[i][1]) != 0)
            fail_msg("row %zu: %s", i, label ? label : "none");
    }
}

/* All that an archive keeps of the body. */
static char *kept_of(Archive *archive, const char *type, const char *text)
{
    g_autoptr(GBytes) body = body_of(text);
    Entry *entry = archive_add_entry(archive);
    request_body_describe(archive, type, body, entry);
    GString *kept = g_string_append(g_string_new(entry->request_hash), entry->request_normal_hash);
    for (guint i = 0; i < entry->request_fields->len; i++)
        g_string_append(kept, entry->request_fields->pdata[i]);
    return g_string_free(kept, FALSE);
}

static void no_guess_of_a_credential_can_be_tested(G_GNUC_UNUSED void **state)
{
    static const char *const rows[][2] = {
        {NULL, "{'user':'USER','password':'A_SECRET'}"},
        {NULL, "{'user':'USER','credentials':{'value':'A_SECRET'}}"},
        {NULL, "{'query':'mutation { login(user: \\'USER\\', password: \\'A_SECRET\\') }'}"},
        {FORM, "user=USER&user%5Bpassword_confirmation%5D=A_SECRET"},
        {FORM, "user=USER&variables={'csrfToken':'A_SECRET'}"},
        {MULTIPART, PART("b", "name='user'", "USER") PART("b", "name='api_key'", "A_SECRET") "--b--\r\n"},
    };
    g_autoptr(Archive) archive = archive_new();
    g_autoptr(Archive) other = archive_new();
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *kept = kept_of(archive, rows[i][0], rows[i][1]);
        g_autofree char *salted_otherwise = kept_of(other, rows[i][0], rows[i][1]);
        assert_string_not_equal(kept, salted_otherwise);
        assert_int_equal(strspn(kept, "0123456789abcdef/=:!"), strlen(kept));
        g_autoptr(GString) guess = g_string_new(rows[i][1]);
        g_string_replace(guess, "A_SECRET", "wild guess", 0);
        assert_new_string(kept_of(archive, rows[i][0], guess->str), kept);
        g_string_replace(guess, "USER", "another", 0);
        g_autofree char *of_another = kept_of(archive, rows[i][0], guess->str);
        assert_string_not_equal(of_another, kept);
    }
}

static char *echo(const Archive *archive, const char *recorded, const char *answer, const char *asked)
{
    g_autoptr(GBytes) question = body_of(recorded), said = body_of(answer), again = body_of(asked);
    g_autoptr(GArray) echoes = echoes_new();
    echoes_find(archive, &(Question){FORM, question, 3}, 1, said, echoes);
    g_autoptr(GBytes) same = echoes_apply(archive, &(Question){FORM, question, 3}, 1, said, echoes);
    g_autoptr(GBytes) unasked = echoes_apply(archive, &(Question){FORM, again, 4}, 1, said, echoes);
    assert_true(g_bytes_equal(same, said));
    assert_ptr_equal(unasked, said);
    g_autoptr(GBytes) changed = echoes_apply(archive, &(Question){FORM, again, 3}, 1, said, echoes);
    return g_strdelimit(g_strndup(g_bytes_get_data(changed, NULL), g_bytes_get_size(changed)), "\"", '\'');
}

static void ids_are_echoed_and_data_is_not(G_GNUC_UNUSED void **state)
{
    static const char *const rows[][4] = {
        {"{'jsonrpc':'2.0','id':1}", "{'result':{'id':1,'n':1}, 'id' : 1}", "{'jsonrpc':'2.0','id':25}",
         "{'result':{'id':1,'n':1}, 'id' : 25}"},
        {"[{'id':1},{'id':2}]", "[{'id':2},{'id':1}]", "[{'id':7},{'id':8}]", "[{'id':8},{'id':7}]"},
        {"{'variables':{'input':{'clientMutationId':'0'}}}", "{'data':{'clientMutationId':'0','n':'0'}}",
         "{'variables':{'input':{'clientMutationId':'a\\'b'}}}", "{'data':{'clientMutationId':'a\\'b','n':'0'}}"},
        {"{'requestId':'k3J9x0Qw'}", "data: {'meta':{'for':['k3J9x0Qw']}}", "{'requestId':'z'}",
         "data: {'meta':{'for':['z']}}"},
        {"{'id':4}", "{'reply_to':4,'count':4}", "{'id':5}", "{'reply_to':5,'count':4}"},
        {"request_id=4", "{'request_id':4}", "request_id=5", "{'request_id':5}"},
        {"{'variables':{'id':1}}", "{'id':1}", "{'variables':{'id':2}}", "{'id':1}"},
        {"{'userId':1}", "{'userId':1}", "{'userId':2}", "{'userId':1}"},
        {"{'id':1}", "{'id':'1','text':'\\'id\\':1'}", "{'id':2}", "{'id':'1','text':'\\'id\\':1'}"},
        {"{'id':1}", "\xff{'id':1}", "{'id':22}", "\xff{'id':1}"},
    };
    g_autoptr(Archive) archive = archive_new();
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_new_string(echo(archive, rows[i][0], rows[i][1], rows[i][2]), rows[i][3]);
}

/* Whatever is cut or changed, a body has one key, and its own question changes no answer. */
static void damaged_bodies_are_still_themselves(G_GNUC_UNUSED void **state)
{
    static const char *const seeds[][2] = {
        {NULL, "[{'id':1,'query':'query A { a(token: \\'x\\') }','variables':'{\\'n\\':[1]}'},{'id':'k3J9x0Qw'}]"},
        {FORM, "id=1&query=fragment+F{a}query+B{b}&v={'a':{}}"},
        {MULTIPART, PART("b", "name='id'", "1") PART("b", "name='f'; filename='x'", "{") "--b--\r\n"},
    };
    static const char noise[] = "'\\{}[]&=%/#:\r\n-";
    g_autoptr(Archive) archive = archive_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (size_t i = 0; i < 1500; i++) {
        const char *const *seed = seeds[i % G_N_ELEMENTS(seeds)];
        g_autofree char *text = g_strdup(seed[1]);
        gint32 place = g_rand_int_range(random, 1, (gint32)strlen(text));
        text[place] = noise[g_rand_int_range(random, 0, sizeof noise)];
        g_autoptr(GBytes) body = body_of(text);
        g_autoptr(GArray) fields = request_body_fields(seed[0], body);
        g_free(operation_label(fields));
        g_autofree char *key = request_body_key(archive, "https://a.test/", seed[0], body);
        assert_new_string(request_body_key(archive, "https://a.test/?q", seed[0], body), key);
        assert_new_string(echo(archive, text, text, text), text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bodies_become_fields),
        cmocka_unit_test(operations_have_labels),
        cmocka_unit_test(no_guess_of_a_credential_can_be_tested),
        cmocka_unit_test(ids_are_echoed_and_data_is_not),
        cmocka_unit_test(damaged_bodies_are_still_themselves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
