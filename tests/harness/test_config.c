#include "base/scratch.h"
#include "harness/config/selection.h"
#include "harness/config/storage_state.h"

#define WITH(members) "{'url':'https://app.a.test/'," members "}"
#define BASE(members) WITH("'variants':{'base':{" members "}}")
#define COOKIE(members) BASE("'cookies':[{'name':'v','value':'HIDE'" members "}]")

/* With ' for ". */
static const char *save(const char *path, const char *json)
{
    g_autofree char *text = g_strdelimit(g_strdup(json), "'", '"');
    scratch_write(path, text);
    return path;
}

static char *list_state(const SiteState *state)
{
    GString *list = g_string_new(NULL);
    for (guint i = 0; i < state->cookies->len; i++) {
        const Cookie *cookie = state->cookies->pdata[i];
        g_string_append_printf(list, "%s=%s %s%s%s%s %s %s;", cookie->name, cookie->value, cookie->domain, cookie->path,
                               cookie->secure ? " secure" : "", cookie->http_only ? " httpOnly" : "",
                               cookie->same_site ? cookie->same_site : "-",
                               cookie->partition_key ? cookie->partition_key : "-");
    }
    for (guint i = 0; i < state->items->len; i++) {
        const StoredItem *item = state->items->pdata[i];
        g_string_append_printf(list, "%s %s=%s;", item->origin, item->key, item->value);
    }
    return g_string_free(list, FALSE);
}

static void a_config_is_read_as_people_type_it(void **state)
{
    const char *json = "\xef\xbb\xbf{'url':' https://app.a.test/?pr=0&x=%2f#/home',\r\n"
                       "'variants':{'old':{'build':'../dist/','cookies':[{'name':'v','value':2},"
                       "{'name':'__Secure-w','value':'','domain':'A.test','path':'/p','sameSite':'lax'}]},"
                       "'new':{'query':{'pr':12,'a b':'c&d'},'build':null}},"
                       "'block':['ads.test '],'ignoreLcp':'#splash','gate':'','redact':['team-\\\\w+']}\r\n";
    g_autoptr(GError) error = NULL;
    g_autoptr(Config) config = config_read(save("in/field.json", json), &error);
    assert_non_null(config);
    const ConfigVariant *old = config->variants->pdata[0], *new = config_variant(config, "new", NULL);
    assert_string_equal(old->url, "https://app.a.test/?pr=0&x=%2f#/home");
    assert_new_string(g_build_filename(*state, "dist", NULL), old->build);
    assert_new_string(list_state(old->cookies), "v=2 app.a.test/ - -;__Secure-w= .a.test/p secure Lax -;");
    assert_string_equal(new->url, "https://app.a.test/?x=%2f&pr=12&a%20b=c%26d#/home");
    assert_null(new->build);
    assert_true(g_strv_equal((const char *const *)config->block, (const char *const[]){"ads.test", NULL}));
    assert_string_equal(config->ignore_lcp, "#splash");
    assert_null(config->gate);
    assert_true(g_regex_match(config->redact->pdata[0], "/team-red/", 0, NULL));
    assert_null(config_variant(config, NULL, &error));
    assert_error_says(error, "old, new");
    assert_null(config_variant(config, "New", &error));
    assert_error_says(error, "no variant 'New'");
}

static void a_mistake_gets_its_place_and_cause(G_GNUC_UNUSED void **state)
{
    static const char *const rows[][2] = {
        {" \n", "f.json is empty"},
        {"[]", "f.json: the top level is a list"},
        {"{\n'url':'HIDE',\n}", "f.json: line 3, column 1: a comma comes before"},
        {"{\n// HIDE\n}", "line 2, column 1: JSON has no comments"},
        {"{'url':'a' 'HIDE'}", "a comma or a closing bracket is missing"},
        {"{'url':HIDE}", "line 1, column 11: JSON has no bare words"},
        {"{'url' 'HIDE'}", "this is not JSON (':' expected)"},
        {"```json\n{}\n```", "Markdown fence"},
        {BASE("'cookies':[{'name':' ','value':'HIDE'}]"), "cookies[0].name is empty"},
        {"{'url':'HIDE", "ends too early"},
        {"{'url':'C:\\HIDE'}", "backslash"},
        {"\xff\xfe{", "save the file as UTF-8"},
        {WITH("'variants':{'a variant with a long name':{},'a variant with a long name':{}}"),
         "the key \"a variant with a long name\" is there twice"},
        {WITH("'variants':{},'ignoreLCP':''"), "f.json: ignoreLCP is not a known key; did you mean \"ignoreLcp\"?"},
        {BASE("'cookie':[]"), "variants.base.cookie is not a known key; did you mean \"cookies\"?"},
        {"{'variants':{}}", "url is missing"},
        {"{'url':'a.test','variants':{}}", "url is not an http or https URL"},
        {WITH("'variants':{}"), "variants is empty"},
        {WITH("'variants':{'../x':{}}"), "cannot name a variant"},
        {BASE("'cookies':[{'name':1,'value':''}]"), "variants.base.cookies[0].name is a number; it must be text"},
        {BASE("'cookies':[{'name':'a','value':'HIDE; b=2'}]"), "cookies[0].value holds ';'"},
        {COOKIE("},{'name':'v','value':''"), "cookies[1] sets the same cookie as cookies[0]"},
        {COOKIE(",'domain':'https://a.test'"), "cookies[0].domain is not a host"},
        {COOKIE(",'secure':'true'"), "secure is text; it must be true or false"},
        {COOKIE(",'expires':1000"), "expires is in the past"},
        {BASE("'query':{'v':1.10}"), "query.v is a number; it must be text"},
        {WITH("'variants':{'a':{}},'block':['']"), "block[0] is empty"},
        {WITH("'variants':{'a':{}},'redact':['HIDE(']"), "redact[0] is not a regular expression"},
    };
    g_autoptr(GError) error = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        assert_null(config_read(save("f.json", rows[i][0]), &error));
        assert_null(strstr(error->message, "HIDE"));
        assert_error_says(error, rows[i][1]);
    }
    assert_null(config_read("none.json", &error));
    assert_error_says(error, "cannot read none.json");
    assert_null(config_read(".", &error));
    assert_error_says(error, "name a JSON file");
}

static void limits_are_stated(G_GNUC_UNUSED void **state)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *large = g_strnfill(CONFIG_MAX_MB * 1000 * 1000 + 1, ' ');
    assert_null(config_read(save("f.json", large), &error));
    assert_error_says(error, "past the limit of 1 MB");
    g_autoptr(GString) many = g_string_new("{'url':'https://a.test','variants':{'a':{}");
    for (int i = 0; i < CONFIG_MAX_VARIANTS; i++)
        g_string_append_printf(many, ",'%d':{}", i);
    assert_null(config_read(save("f.json", g_string_append(many, "}}")->str), &error));
    assert_error_says(error, "variants has 17 items, past the limit of 16");
}

static void a_storage_state_keeps_what_chrome_can_be_given(G_GNUC_UNUSED void **state)
{
    const char *json =
        "{'cookies':[{'name':'s','value':'1','domain':'.a.test','path':'/','expires':-1,'httpOnly':true,'secure':true,"
        "'sameSite':'None','partitionKey':'https://b.test','_crHasCrossSiteAncestor':false},"
        "{'name':'old','value':'2','domain':'a.test','path':'/','expires':1000.5},"
        "{'name':'ff','value':'3','domain':'a.test','expires':253402300799,'secure':false,'sameSite':'None'},"
        "{'name':'u','value':'4','url':'https://c.test/app/page'}],"
        "'origins':[{'origin':'https://A.test:443/','indexedDB':[{'n':100000000000000000000}],'opfs':[],"
        "'localStorage':[{'name':'packed','value':'\\ud800x'},{'name':'k','value':'\\ud83d\\ude00\\\\ud800'}]},"
        "{'origin':'chrome-extension://abc','localStorage':[]}],'credentials':[]}";
    g_autoptr(GError) error = NULL;
    g_autoptr(SiteState) read = storage_state_read(save("s.json", json), &error);
    assert_non_null(read);
    assert_new_string(list_state(read), "s=1 .a.test/ secure httpOnly None https://b.test;ff=3 a.test/ - -;"
                                        "u=4 c.test/app/ secure - -;https://a.test k=\xf0\x9f\x98\x80\\ud800;");
    static const char *const rows[][2] = {
        {"[]", "write {\"cookies\": [...]}"},
        {"{'cookies':[{'name':'a','value':'b'}]}", "s.json: cookies[0].domain is missing"},
        {"{'origins':[{'origin':'a.test'}]}", "origins[0].origin is not an origin"},
        {"{'origins':[{'origin':'https://a.test','localstorage':[]}]}", "did you mean \"localStorage\"?"},
        {"{'origins':[{'origin':'https://a.test','localStorage':[{'name':'a','value':{}}]}]}",
         "origins[0].localStorage[0].value is an object"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        assert_null(storage_state_read(save("s.json", rows[i][0]), &error));
        assert_error_says(error, rows[i][1]);
    }
}

static void no_flag_overrides_what_selects_a_variant(G_GNUC_UNUSED void **state)
{
    const char *json = WITH("'block':['ads'],'variants':{'new':{'cookies':[{'name':'v','value':2}],'query':{'pr':7}}}");
    g_autoptr(Config) config = config_read(save("field.json", json), NULL);
    const ConfigVariant *variant = config->variants->pdata[0];
    g_autoptr(SiteState) login = site_state_new();
    site_state_add_cookie(login, &(Cookie){"v", "1", ".a.test", .path = "/"});
    site_state_add_cookie(login, &(Cookie){"id", "9", ".a.test", .path = "/"});
    g_autoptr(SiteState) selected = selection_state(variant, login);
    assert_new_string(list_state(selected), "id=9 .a.test/ - -;v=2 app.a.test/ - -;");
    g_auto(GStrv) cookies = selection_cookies(variant, (const char *const[]){" v =1", "w=1", NULL});
    g_auto(GStrv) block = selection_block(config, (const char *const[]){"chat", NULL});
    assert_new_string(g_strjoinv(" ", cookies), "w=1");
    assert_new_string(g_strjoinv(" ", block), "ads chat");
    assert_new_string(config_variant_url(variant, "https://app.a.test/b?pr=1#c "), "https://app.a.test/b?pr=7#c");
    g_autoptr(GError) error = NULL;
    assert_true(selection_check_url(variant, "https://app.a.test/b", NULL));
    assert_false(selection_check_url(variant, "https://www.a.test/", &error));
    assert_error_says(error, "not sent to www.a.test");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_config_is_read_as_people_type_it),
        scratch_test(a_mistake_gets_its_place_and_cause),
        scratch_test(limits_are_stated),
        scratch_test(a_storage_state_keeps_what_chrome_can_be_given),
        scratch_test(no_flag_overrides_what_selects_a_variant),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
