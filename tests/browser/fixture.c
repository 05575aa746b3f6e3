#include "fixture.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

Fixture fixture;

static GPid origin;
static int origin_input;
static GPtrArray *texts;

int fixture_start(G_GNUC_UNUSED void **state)
{
    texts = g_ptr_array_new_with_free_func(g_free);
    char *arguments[] = {"node", TESTS_DIR "/browser/origin.mjs", NULL};
    int output = -1;
    assert_true(g_spawn_async_with_pipes(NULL, arguments, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL,
                                         NULL, &origin, &origin_input, &output, NULL, NULL));
    char line[128] = "";
    assert_true(read(output, line, sizeof line - 1) > 0);
    close(output);
    char *rest = line;
    fixture.port = (int)g_ascii_strtoll(rest, &rest, 10);
    fixture.secure_port = (int)g_ascii_strtoll(rest, &rest, 10);
    fixture.key_hash = g_strdup(g_strstrip(rest));

    const char *flags[] = {"--no-proxy-server",
                           "--host-resolver-rules=MAP * ~NOTFOUND,EXCLUDE 127.0.0.1,EXCLUDE localhost", NULL};
    g_autoptr(GError) error = NULL;
    fixture.browser = browser_launch(&(BrowserOptions){.flags = flags}, &error);
    if (error)
        fail_msg("%s", error->message);
    return 0;
}

int fixture_stop(G_GNUC_UNUSED void **state)
{
    browser_free(fixture.browser);
    close(origin_input);
    waitpid(origin, NULL, 0);
    g_free(fixture.key_hash);
    g_ptr_array_unref(texts);
    return 0;
}

const char *fixture_text(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *text = g_strdup_vprintf(format, values);
    va_end(values);
    g_ptr_array_add(texts, text);
    return text;
}

const char *fixture_url(const char *path)
{
    return fixture_text("http://127.0.0.1:%d%s", fixture.port, path);
}

const char *fixture_reply(const char *name, const char *query, const char *text)
{
    g_autofree char *escaped = g_uri_escape_string(text, NULL, false);
    return fixture_url(fixture_text("/reply/%s?%s&text=%s", name, query, escaped));
}

const char *fixture_cross_site(const char *url)
{
    return fixture_text("http://localhost%s", url + strlen("http://127.0.0.1"));
}

const char *fixture_page(const char *html)
{
    return fixture_reply("page", "", fixture_text("<!doctype html><link rel=icon href=data:,>%s", html));
}

Load *fixture_load(LoadOptions options)
{
    g_autoptr(GError) error = NULL;
    Load *load = load_page(fixture.browser, &options, &error);
    if (!load)
        fail_msg("%s", error->message);
    return load;
}

void fixture_expect_failure(LoadOptions options, ErrorCode code, const char *words)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Load) load = load_page(fixture.browser, &options, &error);
    assert_contains(error ? error->message : NULL, words);
    assert_true(g_error_matches(error, REPRISE_ERROR, (int)code));
    assert_null(load);
}

const LoadRequest *fixture_request(const Load *load, const char *name)
{
    for (guint i = 0; i < load->requests->len; i++) {
        const LoadRequest *request = load->requests->pdata[i];
        g_autofree char *path = g_strndup(request->url, strcspn(request->url, "?"));
        if (g_str_has_suffix(path, name) && !g_str_equal(request->type, "Preflight"))
            return request;
    }
    fail_msg("there is no request for %s", name);
    g_assert_not_reached();
}

Load *fixture_seen(void)
{
    return fixture_load((LoadOptions){.url = fixture_url("/seen")});
}

bool fixture_has_text(const GPtrArray *list, const char *text)
{
    return g_ptr_array_find_with_equal_func((GPtrArray *)list, text, g_str_equal, NULL);
}
