#include "archives/har/har.h"
#include "base/scratch.h"

#include <math.h>
#include <sys/stat.h>

/* The fixtures have ' for ". */
static char *har_of(const char *creator, const char *entries)
{
    return g_strdelimit(g_strdup_printf("{'log':{'creator':{'name':'%s'},'entries':[%s]}}", creator, entries), "'",
                        '"');
}

static Har *read_entries(const char *creator, const char *entries)
{
    g_autofree char *text = har_of(creator, entries);
    Har *har = har_read_bytes(text, strlen(text), NULL);
    assert_non_null(har);
    return har;
}

static Har *read_response(const char *members)
{
    g_autofree char *entry =
        g_strdup_printf("{'request':{'url':'https://a.test/'},'response':{'status':200,%s}}", members);
    return read_entries("", entry);
}

static const HarEntry *entry_at(const Har *har, guint index)
{
    assert_true(index < har->entries->len);
    return har->entries->pdata[index];
}

/* The body, or why there is none. */
static char *outcome_of(const HarEntry *entry)
{
    if (!entry->body)
        return g_strconcat("lacks: ", entry->lack, NULL);
    return g_strdup_printf("[%.*s]", (int)g_bytes_get_size(entry->body),
                           g_bytes_get_size(entry->body) ? (const char *)g_bytes_get_data(entry->body, NULL) : "");
}

#define HEADER(name, value) "'headers':[{'name':'" name "','value':'" value "'}],"

#define CHUNKS "Mg0KYWINCjENCmMNCjANCg0K" /* of "ab" and "c" */

static void tells_a_body_from_the_lack_of_one(G_GNUC_UNUSED void **state)
{
    static const char *const rows[][2] = {
        {HEADER("Content-Length", "99") "'content':{'size':7,'text':'abc'}", "[abc]"},
        {"'content':{'encoding':'base64','text':'YWJj\\nZA'}", "[abcd]"},
        {"'content':{'encoding':'base64','text':'fn5-\\r\\n Pz8_'}", "[~~~???]"},
        {HEADER("Transfer-Encoding", "chunked") "'content':{'size':3,'encoding':'base64','text':'" CHUNKS "'}",
         "[abc]"},
        {HEADER("Transfer-Encoding", "chunked") "'content':{'size':18,'encoding':'base64','text':'" CHUNKS "'}",
         "[2\r\nab"},
        {"'content':{'size':9,'comment':'exceeded fiddler.importexport.HTTPArchiveJSON.Max'}", "Fiddler left"},
        {"'content':{'size':0,'comment':'Response bodies are not included.'}", "without it"},
        {"'bodySize':42,'content':{'size':0}", "without it"},
        {"'content':{'mimeType':'image/png','size':3,'text':'YWJj'}", "[abc]"},
        {"'content':{'mimeType':'text/plain','size':3,'text':'YWJj'}", "[YWJj]"},
        {"'content':{'encoding':'base64','text':'<p>'}", "but it is not"},
        {"'content':{'mimeType':'font/woff2','text':'a\\ufffd'}", "spoiled"},
        {"'content':{'size':0}", "[]"},
        {"'content':{'size':-1,'text':''}", "[]"},
        {HEADER("content-length", "0") "'content':{'size':-1}", "[]"},
        {"'content':{'size':-1}", "without it"},
        {"'content':{'size':'12','text':''}", "without it"},
        {HEADER("content-length", "12") "'content':{'size':0}", "without it"},
        {"'_transferSize':5000,'content':{'size':0}", "without it"},
        {"'_error':'net::ERR_ABORTED','content':{'size':0}", "without it"},
        {"'_error':'net::ERR_INCOMPLETE_CHUNKED_ENCODING','content':{'text':'ab'}", "part of the way"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(Har) har = read_response(rows[i][0]);
        g_autofree char *outcome = outcome_of(entry_at(har, 0));
        assert_contains(outcome, rows[i][1]);
    }
}

static void reads_a_long_body_unless_firefox_cut_it_off(G_GNUC_UNUSED void **state)
{
    g_autofree char *text = g_strnfill(1 << 20, 'a');
    g_autofree char *entry =
        g_strdup_printf("{'request':{'url':'http://a.test/'},'response':{'content':{'text':'%s'},'status':201}}", text);
    g_autoptr(Har) whole = read_entries("WebInspector", entry), cut = read_entries("Firefox", entry);
    assert_int_equal(entry_at(whole, 0)->status, 201);
    assert_int_equal(g_bytes_get_size(entry_at(whole, 0)->body), 1 << 20);
    assert_null(entry_at(cut, 0)->body);
    assert_contains(entry_at(cut, 0)->lack, "responseBodyLimit");
}

static void reads_the_escapes_of_a_long_body(G_GNUC_UNUSED void **state)
{
    static const char *const rows[][2] = {{"\\'\\\\u\\\\0\\/\\b\\f\\n\\r\\t\\\\", "a\"\\u\\0/\b\f\n\r\t\\]"},
                                          {"\\n\\u00e9", "a\n\xc3\xa9]"}};
    g_autofree char *start = g_strnfill(10000, 'a');
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *content = g_strdup_printf("'content':{'text':'%s%s'}", start, rows[i][0]);
        g_autoptr(Har) har = read_response(content);
        g_autofree char *outcome = outcome_of(entry_at(har, 0));
        assert_string_equal(outcome + strlen(start), rows[i][1]);
    }
}

static void parts_joined_headers(G_GNUC_UNUSED void **state)
{
    static const char *const values[] = {"a", "b", "a=1; Expires=Wed, 21 Oct 2035 07:28:00 GMT", "b=2,c=3", "a\r\nb"};
    g_autoptr(Har) har = read_response("'headers':[{'name':'Vary','value':'a\\nb'},{'name':'Set-Cookie','value':"
                                       "'a=1; Expires=Wed, 21 Oct 2035 07:28:00 GMT, b=2,c=3'},"
                                       "{'name':'ETag','value':'a\\r\\nb'}]");
    const GArray *headers = entry_at(har, 0)->headers;
    assert_int_equal(headers->len, G_N_ELEMENTS(values));
    for (guint i = 0; i < headers->len; i++)
        assert_string_equal(g_array_index(headers, Header, i).value, values[i]);
}

static void copies_no_long_header_name_for_each_line(G_GNUC_UNUSED void **state)
{
    g_autofree char *name = g_strnfill(1000, 'n');
    g_autofree char *headers = g_strdup_printf("'headers':[{'name':'%s','value':'a\\nb'}]", name);
    g_autoptr(Har) har = read_response(headers);
    assert_int_equal(entry_at(har, 0)->headers->len, 1);
}

static void dates_a_redirect_of_safari_by_its_target(G_GNUC_UNUSED void **state)
{
    g_autoptr(Har) har = read_entries(
        "WebKit Web Inspector",
        "{'startedDateTime':'1970-01-01T00:00:07Z','request':{'url':'http://a.test/'},'response':{'status':301}},"
        "{'startedDateTime':'2001-09-09T01:46:40Z','request':{'url':'https://a.test/'}}");
    assert_near(entry_at(har, 0)->started_ms, 1e12, 0);
}

static void encodes_a_form_unless_its_size_says_that_it_is(G_GNUC_UNUSED void **state)
{
    static const char *const rows[][2] = {{"-1", "a=1%2B%2541"}, {"7", "a=1+%41"}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *entry = g_strdup_printf(
            "{'request':{'url':'http://a.test/','bodySize':%s,'postData':{'params':[{'name':'a','value':'1+%%41'}],"
            "'mimeType':'application/x-www-form-urlencoded'}}}",
            rows[i][0]);
        g_autoptr(Har) har = read_entries("Fiddler", entry);
        g_autoptr(GBytes) expected = g_bytes_new_static(rows[i][1], strlen(rows[i][1]));
        assert_true(g_bytes_equal(entry_at(har, 0)->request_body, expected));
    }
}

static void makes_the_content_type_agree_with_the_bytes(G_GNUC_UNUSED void **state)
{
    static const char *const rows[][2] = {
        {"'mimeType':'text/html; charset=Shift_JIS','text':'\\u65e5'", "text/html; charset=utf-8"},
        {"'mimeType':'text/html; charset=UTF-16','text':'a'", "text/html; charset=utf-8"},
        {"'mimeType':'text/html','size':2,'text':'\\u65e5'", "text/html; charset=utf-8"},
        {"'mimeType':'text/html','size':3,'text':'\\u65e5'", "text/html"},
        {"'mimeType':'text/html; charset=Shift_JIS','text':'a'", "text/html; charset=Shift_JIS"},
        {"'mimeType':'text/html; charset=Shift_JIS','encoding':'base64','text':'k/o='", "text/html; charset=Shift_JIS"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *content = g_strdup_printf("'content':{%s}", rows[i][0]);
        g_autoptr(Har) har = read_response(content);
        assert_string_equal(har_header(entry_at(har, 0)->headers, "content-type"), rows[i][1]);
    }
}

static void keeps_only_what_a_server_was_asked(G_GNUC_UNUSED void **state)
{
    g_autoptr(Har) har = read_entries(
        "Fiddler",
        "{'request':{'url':'data:,a'}},{'request':{'url':'chrome-extension://a/b.js'}},"
        "{'request':{'method':'CONNECT','url':'a.test:443'}},{'request':{'method':'G T','url':'http://a.test'}},"
        "{'request':{'method':'post','url':'http://a.test/a b\\r\\nc#d','headers':[{'name':':path','value':'/'}],"
        "'postData':{'mimeType':'application/x-www-form-urlencoded','params':[{'name':'a','value':'b c'}]}},"
        "'response':{'status':-1}},"
        "{'request':{'url':'wss://a.test/'},'_webSocketMessages':[{'type':'send','time':5,'opcode':2,'data':'YQ=='}]}");
    assert_int_equal(har->entries->len, 2);
    assert_int_equal(har->unreadable_count, 1);
    const HarEntry *post = entry_at(har, 0), *socket = entry_at(har, 1);
    assert_string_equal(post->method, "POST");
    assert_string_equal(post->url, "http://a.test/a%20b%0D%0Ac");
    assert_int_equal(post->status, 0);
    assert_int_equal(post->request_headers->len, 0);
    assert_memory_equal(g_bytes_get_data(post->request_body, NULL), "a=b%20c", 7);
    assert_string_equal(socket->url, "https://a.test/");
    assert_true(socket->is_socket && g_array_index(socket->messages, HarMessage, 0).binary);
    assert_near(g_array_index(socket->messages, HarMessage, 0).at_ms, 5000, 0);
}

static void takes_tls_out_of_connect_where_it_is_in(G_GNUC_UNUSED void **state)
{
    const char *entry = "{'request':{'url':'https://a.test/'},'timings':{'dns':-1,'connect':'70','ssl':40}}";
    g_autoptr(Har) standard = read_entries("Charles Proxy", entry), firefox = read_entries("Firefox", entry);
    assert_near(entry_at(standard, 0)->timings.tcp_ms, 30, 0);
    assert_true(isnan(entry_at(standard, 0)->timings.dns_ms));
    /* Firefox gives no time to what came from its cache. */
    assert_true(entry_at(firefox, 0)->from_cache);
    g_autoptr(Har) proxy = read_entries("mitmproxy", entry);
    assert_near(entry_at(proxy, 0)->timings.tcp_ms, 70, 0);
}

static void assert_refused(const char *text, const char *part)
{
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
    GError *error = NULL;
    assert_null(har_read_bytes(json, strlen(json), &error));
    assert_null(strstr(error ? error->message : "", "hunter2"));
    assert_error_says(error, part);
}

static void refuses_with_the_cause_and_the_place(G_GNUC_UNUSED void **state)
{
    assert_refused("", "the file is empty");
    assert_refused("\xef\xbb\xbf{'log':{'entries':[]}}", "log.entries has no requests");
    assert_refused("<html>", "line 1: it is not a HAR");
    assert_refused("{'cookies':[]}", "no list log.entries");
    assert_refused("{'log':{'entries':[{},\n{'request':{'url':'ht", "entry 2, line 2: the file is cut short");
    assert_refused("{'log':{'entries':[{}]\n", "line 2: the file is cut short");
    assert_refused("{'log':{'entries':[\n{\n'a':hunter2}]}}", "entry 1, line 3: it is not valid JSON");
    assert_refused("{'log':{'entries':[{'a':'\xe9'}]}}", "not UTF-8");
    assert_refused("{'log':{'entries':[7]}}", "entry 1, line 1: it has no request.url");
    assert_refused("{'log':{'entries':[{'request':{'url':'blob:a'}}]}}", "none of its entries");
    assert_refused("{'log':{'entries':[]}}{}", "more text follows");
    assert_refused("PK\3\4", "cannot be unpacked");
}

static void assert_repeats_refused(const char *opening, const char *piece, guint count, const char *part)
{
    g_autoptr(GString) text = g_string_new(opening);
    while (count--)
        g_string_append(text, piece);
    assert_refused(text->str, part);
}

static void refuses_what_is_past_a_limit(G_GNUC_UNUSED void **state)
{
    assert_repeats_refused("{'log':{'entries':[", "{},", ARCHIVE_MAX_ENTRIES + 1, "limit of 100000 entries");
    assert_repeats_refused("{'log':{'entries':[[", "0,", HAR_MAX_ENTRY_VALUES + 1, "limit of 500000 values");
    assert_repeats_refused("{'log':{'entries':[", "[", 1000, "nested past the limit");
}

#define HASH "0123456789abcdef0123456789abcdef01234567"

static void reads_only_side_files_that_the_har_knows(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *name;
        int size;
        const char *outcome;
    } rows[] = {
        {HASH ".js", -1, "[edited]"},      {"page.txt", 4, "[page]"},           {"sub/page.txt", 3, "[sub]"},
        {"passwords.csv", 5, "neither"},   {"passwords.csv", 6, "neither"},     {"./passwords.csv", 6, "neither"},
        {"../outside", 6, "outside"},      {"sub/../../outside", 6, "outside"}, {"..%2foutside", 6, "outside"},
        {"sub\\\\page.txt", 3, "outside"}, {"/dev/null", 0, "outside"},         {".ssh/id", 6, "hidden"},
        {"link", 6, "not a regular"},      {"up/outside", 6, "not a regular"},  {"pipe", 0, "not a regular"},
        {"sub", 0, "not a regular"},       {"absent", 0, "not beside"},
    };
    scratch_write("in/" HASH ".js", "edited");
    scratch_write("in/page.txt", "page");
    scratch_write("in/sub/page.txt", "sub");
    scratch_write("in/passwords.csv", "secret");
    scratch_write("in/.ssh/id", "secret");
    scratch_write("outside", "secret");
    assert_int_equal(symlink("../outside", "in/link") | symlink("..", "in/up") | mkfifo("in/pipe", 0600), 0);
    g_autoptr(GString) entries = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        g_string_append_printf(entries,
                               "%s{'request':{'url':'http://a.test/'},'response':{'content':{'%s':'%s','size':%d}}}",
                               i ? "," : "", i % 2 ? "_file" : "_sha1", rows[i].name, rows[i].size);
    g_autofree char *text = har_of("Playwright", entries->str);
    scratch_write("in/a.har", text);
    g_autoptr(Har) har = har_read("in/a.har", NULL);
    assert_non_null(har);
    for (guint i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *outcome = outcome_of(entry_at(har, i));
        assert_contains(outcome, rows[i].outcome);
    }
    assert_int_equal(har->named_files->len, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tells_a_body_from_the_lack_of_one),
        cmocka_unit_test(reads_a_long_body_unless_firefox_cut_it_off),
        cmocka_unit_test(reads_the_escapes_of_a_long_body),
        cmocka_unit_test(parts_joined_headers),
        cmocka_unit_test(copies_no_long_header_name_for_each_line),
        cmocka_unit_test(dates_a_redirect_of_safari_by_its_target),
        cmocka_unit_test(encodes_a_form_unless_its_size_says_that_it_is),
        cmocka_unit_test(makes_the_content_type_agree_with_the_bytes),
        cmocka_unit_test(keeps_only_what_a_server_was_asked),
        cmocka_unit_test(takes_tls_out_of_connect_where_it_is_in),
        cmocka_unit_test(refuses_with_the_cause_and_the_place),
        cmocka_unit_test(refuses_what_is_past_a_limit),
        scratch_test(reads_only_side_files_that_the_har_knows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
