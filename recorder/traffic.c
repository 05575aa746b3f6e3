#include "recorder/traffic.h"

#include "archives/body_fields.h"
#include "base/url.h"
#include "browser/sockets.h"
#include "recorder/replacer.h"
#include "recorder/values.h"

#include <string.h>

struct Traffic {
    GString *origins;
    char *page;
    GHashTable *in_urls, *in_bodies;
    GPtrArray *credentials;
};

static void add_decoded(GHashTable *set, const char *start, size_t length)
{
    char *text = length >= REPLACER_LEAST_BYTES ? g_uri_unescape_segment(start, start + length, NULL) : NULL;
    if (text)
        g_hash_table_add(set, text);
}

static void add_url(Traffic *traffic, const char *url)
{
    g_autoptr(GUri) uri = url_parse(url);
    if (!uri)
        return;
    const char *path = g_uri_get_path(uri);
    add_decoded(traffic->in_urls, url, strcspn(url, "?#"));
    add_decoded(traffic->in_urls, path, strlen(path));
    for (const char *at = url; *at; at += strspn(at, "/?&=#")) {
        add_decoded(traffic->in_urls, at, strcspn(at, "/?&=#"));
        at += strcspn(at, "/?&=#");
    }
}

/* A field such as "auth" may also say which kind is used, in a word that is all over the site's pages. */
static bool is_credential_field(const BodyField *field)
{
    const char *name = body_field_key(field);
    return field->role == BODY_CREDENTIAL &&
           (!value_is_word(field->value) || strcasestr(name, "pass") || strcasestr(name, "secret"));
}

static void add_body(Traffic *traffic, const char *content_type, GBytes *body)
{
    g_autoptr(GArray) fields = request_body_fields(content_type, body);
    for (guint i = 0; i < fields->len; i++) {
        const BodyField *field = &g_array_index(fields, BodyField, i);
        g_hash_table_add(traffic->in_bodies, g_strdup(field->value));
        if (is_credential_field(field))
            g_ptr_array_add(traffic->credentials, g_strdup(field->value));
    }
}

static void add_bodies(Traffic *traffic, const Load *load)
{
    for (guint i = 0; i < load->requests->len; i++) {
        const LoadRequest *request = load->requests->pdata[i];
        add_body(traffic, request->request_content_type, request->request_body);
    }
    for (guint i = 0; i < load->sockets->len; i++) {
        const GArray *sent = ((const LoadSocket *)load->sockets->pdata[i])->sent;
        for (guint k = 0; k < sent->len; k++)
            add_body(traffic, NULL, g_array_index(sent, LoadMessage, k).payload);
    }
}

static GHashTable *set_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

Traffic *traffic_new(const Capture *capture)
{
    const Load *bodies = capture->bodies;
    Traffic *traffic = g_new(Traffic, 1);
    *traffic = (Traffic){g_string_new(NULL), g_strndup(bodies->final_url, strcspn(bodies->final_url, "?#")), set_new(),
                         set_new(), g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GHashTable) origins = set_new();
    for (guint i = 0; i < bodies->requests->len; i++) {
        const LoadRequest *request = bodies->requests->pdata[i];
        char *origin = url_origin(request->url);
        if (origin && g_hash_table_add(origins, origin))
            g_string_append_printf(traffic->origins, "%s/\n", origin);
        add_url(traffic, request->url);
    }
    g_autoptr(GPtrArray) loads = capture_loads(capture);
    for (guint i = 0; i < loads->len; i++)
        add_bodies(traffic, loads->pdata[i]);
    return traffic;
}

void traffic_free(Traffic *traffic)
{
    g_string_free(traffic->origins, TRUE);
    g_free(traffic->page);
    g_hash_table_unref(traffic->in_urls);
    g_hash_table_unref(traffic->in_bodies);
    g_ptr_array_unref(traffic->credentials);
    g_free(traffic);
}

bool traffic_has_address(const Traffic *traffic, const char *value)
{
    bool is_address = value[0] == '/' || g_str_has_prefix(value, "http");
    return strstr(traffic->origins->str, value) || (is_address && strstr(traffic->page, value));
}

bool traffic_was_in_url(const Traffic *traffic, const char *value)
{
    return g_hash_table_contains(traffic->in_urls, value);
}

bool traffic_was_in_body(const Traffic *traffic, const char *value)
{
    return g_hash_table_contains(traffic->in_bodies, value);
}

const GPtrArray *traffic_sent_credentials(const Traffic *traffic)
{
    return traffic->credentials;
}
