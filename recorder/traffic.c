#include "recorder/traffic.h"

#include "archives/body_fields.h"
#include "archives/operation.h"
#include "base/url.h"
#include "browser/sockets.h"
#include "recorder/values.h"

#include <string.h>

struct Traffic {
    GString *origins;
    char *page;
    GHashTable *addresses, *sent;
    GPtrArray *credentials;
};

static void add_decoded(GHashTable *set, const char *start, size_t length)
{
    char *text = g_uri_unescape_segment(start, start + length, NULL);
    if (text)
        g_hash_table_add(set, text);
}

/* The bound keeps a URL of nothing but slashes cheap. */
static void add_folders(Traffic *traffic, const char *address)
{
    enum { FOLDER_BYTES = 300 };
    size_t length = strcspn(address, "?#");
    add_decoded(traffic->addresses, address, length);
    for (size_t i = 0; i < MIN(length, FOLDER_BYTES); i++)
        if (address[i] == '/') {
            add_decoded(traffic->addresses, address, i);
            add_decoded(traffic->addresses, address, i + 1);
        }
}

static void add_url(Traffic *traffic, const char *url)
{
    for (const char *at = url; *at; at += strspn(at, "/?&=#")) {
        add_decoded(traffic->sent, at, strcspn(at, "/?&=#"));
        at += strcspn(at, "/?&=#");
    }
    g_autoptr(GUri) uri = url_parse(url);
    if (!uri)
        return;
    add_folders(traffic, url);
    add_folders(traffic, g_uri_get_path(uri));
    g_autoptr(GArray) fields = request_form_fields(g_uri_get_query(uri) ? g_uri_get_query(uri) : "");
    for (guint i = 0; i < fields->len; i++)
        g_hash_table_add(traffic->sent, g_strdup(g_array_index(fields, BodyField, i).value));
}

/* A field such as "auth" may also say which kind is used, in a word that is all over the site's pages. An object such
 * as "session" has settings beside its secret. */
static bool is_credential_field(const BodyField *field)
{
    static const char *const holders[] = {"value", "id", "key", "code", NULL};
    const char *name = body_field_key(field);
    if (field->role != BODY_CREDENTIAL)
        return false;
    if (!operation_key_is_credential(name))
        return !value_is_public(field->value) && (value_is_id(field->value) || g_strv_contains(holders, name));
    return !value_is_word(field->value) || strcasestr(name, "pass") || strcasestr(name, "secret");
}

static void add_body(Traffic *traffic, const char *content_type, GBytes *body)
{
    g_autoptr(GArray) fields = request_body_fields(content_type, body);
    for (guint i = 0; i < fields->len; i++) {
        const BodyField *field = &g_array_index(fields, BodyField, i);
        g_hash_table_add(traffic->sent, g_strdup(field->value));
        if (is_credential_field(field))
            g_ptr_array_add(traffic->credentials, g_strdup(field->value));
    }
}

static void add_load(Traffic *traffic, const Load *load)
{
    for (guint i = 0; i < load->requests->len; i++) {
        const LoadRequest *request = load->requests->pdata[i];
        add_url(traffic, request->url);
        add_body(traffic, request->request_content_type, request->request_body);
    }
    for (guint i = 0; i < load->sockets->len; i++) {
        add_url(traffic, ((const LoadSocket *)load->sockets->pdata[i])->url);
        const GArray *sent = ((const LoadSocket *)load->sockets->pdata[i])->sent;
        for (guint k = 0; k < sent->len; k++)
            add_body(traffic, NULL, g_array_index(sent, LoadMessage, k).payload);
    }
}

static GHashTable *set_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

Traffic *traffic_of_capture(const Capture *capture)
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
    }
    g_autoptr(GPtrArray) loads = capture_loads_and_plays(capture);
    for (guint i = 0; i < loads->len; i++)
        add_load(traffic, loads->pdata[i]);
    return traffic;
}

void traffic_release(Traffic *traffic)
{
    g_string_free(traffic->origins, TRUE);
    g_free(traffic->page);
    g_hash_table_unref(traffic->addresses);
    g_hash_table_unref(traffic->sent);
    g_ptr_array_unref(traffic->credentials);
    g_free(traffic);
}

bool traffic_has_address(const Traffic *traffic, const char *value)
{
    return strstr(traffic->origins->str, value) || g_hash_table_contains(traffic->addresses, value);
}

bool traffic_names_page(const Traffic *traffic, const char *value)
{
    return strstr(traffic->page, value);
}

bool traffic_was_sent(const Traffic *traffic, const char *value)
{
    return g_hash_table_contains(traffic->sent, value);
}

const GPtrArray *traffic_sent_credentials(const Traffic *traffic)
{
    return traffic->credentials;
}
