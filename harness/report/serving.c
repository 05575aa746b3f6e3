#include "harness/report/next.h"
#include "harness/report/parts.h"
#include "harness/report/report.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *url_to_open(const ServingOptions *options)
{
    return options->archive && options->archive->url ? options->archive->url : "https://site.test/";
}

static char *proxy_url(const Serving *serving)
{
    return g_strconcat("http://", serving->authority, NULL);
}

/* Chrome refuses to start as root otherwise. */
static const char *sandbox_flag(void)
{
    return geteuid() == 0 ? " --no-sandbox" : "";
}

static GString *chrome_command(const Serving *serving)
{
    GString *command = g_string_append(g_string_new("chromium --user-data-dir=\"$(mktemp -d)\""), sandbox_flag());
    for (guint i = 0; i < serving->chrome_flags->len; i++)
        command_add(command, serving->chrome_flags->pdata[i]);
    return command;
}

/* Lighthouse splits its --chrome-flags at spaces, except within a value's own quotes. */
static GString *lighthouse_command(const Serving *serving)
{
    g_autoptr(GString) flags = g_string_append(g_string_new("--chrome-flags=--headless"), sandbox_flag());
    for (guint i = 0; i < serving->chrome_flags->len; i++) {
        const char *flag = serving->chrome_flags->pdata[i];
        int name_length = (int)strcspn(flag, "=");
        if (strchr(flag, ' '))
            g_string_append_printf(flags, " %.*s=\"%s\"", name_length, flag, flag + name_length + 1);
        else
            g_string_append_printf(flags, " %s", flag);
    }
    GString *command = g_string_new("lighthouse --throttling-method=provided");
    command_add(command, flags->str);
    return command;
}

/* An empty --noproxy overrides the environment's no_proxy. With a pinned key, --insecure skips only the chain. */
static GString *curl_command(const Serving *serving)
{
    g_autofree char *proxy = proxy_url(serving);
    g_autofree char *pin = g_strconcat("sha256//", server_spki(serving->server), NULL);
    GString *command = g_string_new("curl --compressed --location --globoff --noproxy '' --proxy");
    command_add(command, proxy);
    g_string_append(command, serving->ca_cert ? " --cacert" : " --insecure --pinnedpubkey");
    command_add(command, serving->ca_cert ? serving->ca_cert : pin);
    return command;
}

/* The browser follows the flags, which win over `proxy`. That is for the calls that Playwright makes from Node, such
 * as page.request and route.fetch. Chrome heeds only one --disable-features, and Playwright needs its own. */
static json_t *playwright_options(const Serving *serving)
{
    json_t *flags = json_array();
    for (guint i = 0; i < serving->chrome_flags->len; i++)
        if (!g_str_has_prefix(serving->chrome_flags->pdata[i], "--disable-features="))
            json_array_append_new(flags, json_from_text(serving->chrome_flags->pdata[i]));
    g_autofree char *proxy = proxy_url(serving);
    return json_pack("{s{ss} so}", "proxy", "server", proxy, "args", flags);
}

/* Frees `command`. */
static json_t *with_url(GString *command, const char *url)
{
    command_add(command, url);
    g_autofree char *text = g_string_free(command, FALSE);
    return json_from_text(text);
}

static json_t *clients_to_json(const Serving *serving, const ServingOptions *options)
{
    const char *url = url_to_open(options);
    return json_pack("{so so so so}", "chrome", with_url(chrome_command(serving), url), "lighthouse",
                     with_url(lighthouse_command(serving), url), "playwright", playwright_options(serving), "curl",
                     with_url(curl_command(serving), url));
}

json_t *report_serving_json(const Serving *serving, const ServingOptions *options)
{
    const Archive *archive = options->archive;
    g_autofree char *proxy = proxy_url(serving);
    json_t *json =
        json_pack("{si so}", "port", serving->address.port, "chromeFlags", json_from_texts(serving->chrome_flags));
    json_object_set_new(json, "url", json_from_text(archive ? archive->url : NULL));
    json_object_set_new(json, "conditions", conditions_to_json(&options->conditions, archive, options->rating));
    json_object_set_new(json, "warnings", json_from_texts(serving->warnings));
    json_object_set_new(json, "proxy", json_from_text(proxy));
    json_object_set_new(json, "caCert", json_from_text(serving->ca_cert));
    json_object_set_new(json, "clients", clients_to_json(serving, options));
    return json;
}

static void add_client(Text *text, const char *name, const char *instruction)
{
    text_break(text);
    text_line(text, TONE_STRONG, "%s", name);
    text_line(text, TONE_PLAIN, "  %s", instruction);
}

void report_serving_text(Text *text, const Serving *serving, const ServingOptions *options)
{
    g_autofree char *authority = listener_authority(&serving->address);
    text_add(text, TONE_STRONG, "Listening on %s", authority);
    text_add(text, TONE_PLAIN, " (");
    conditions_to_text(text, &options->conditions, options->archive, options->rating);
    text_line(text, TONE_PLAIN, "). Ctrl-C stops it.");
    text_list(text, TONE_DOUBTFUL, "warning", serving->warnings);

    g_autoptr(json_t) clients = clients_to_json(serving, options);
    g_autofree char *launch_options = json_dumps(json_object_get(clients, "playwright"), 0);
    g_autofree char *launch = g_strdup_printf("const browser = await chromium.launch(%s);", launch_options);
    g_autofree char *proxy = proxy_url(serving);
    g_autofree char *other = g_strdup_printf("use the proxy %s, and trust %s", proxy,
                                             serving->ca_cert ? serving->ca_cert : "the file that --ca-cert writes");
    add_client(text, "Chrome", json_string_value(json_object_get(clients, "chrome")));
    add_client(text, "Lighthouse", json_string_value(json_object_get(clients, "lighthouse")));
    add_client(text, "Playwright", launch);
    add_client(text, "curl", json_string_value(json_object_get(clients, "curl")));
    add_client(text, "Any other client", other);
}
