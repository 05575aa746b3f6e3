/* A HAR has no cookie jar, so the one that the visit began with is inferred: a cookie was there if the first request to
 * a host sent it, and no response had set it. One that appears later was set by a script, which will set it again. */
#include "archives/body_fields.h"
#include "archives/request.h"
#include "browser/secrets.h"
#include "recorder/import/steps.h"

#include <string.h>

/* A browser keeps no more. The values of any others are still replaced. */
enum { MOST_COOKIES = 3000, MOST_COOKIE_BYTES = 4096 };

typedef struct {
    Load *load;
    GHashTable *secrets;
    GHashTable *asked_hosts;
    GHashTable *set, *sent; /* "name;domain" of the cookies that have been, with no leading dot */
    GHashTable *names;
    SiteState *by_script;
} Jar;

static bool is_within(const char *host, const char *domain)
{
    size_t extra = strlen(host) - MIN(strlen(host), strlen(domain));
    return *domain && g_ascii_strcasecmp(host + extra, domain) == 0 && (!extra || host[extra - 1] == '.');
}

static bool is_known(GHashTable *known, const char *name, const char *host)
{
    for (const char *domain = host; domain; domain = strchr(domain, '.')) {
        domain += *domain == '.';
        g_autofree char *key = g_strjoin(";", name, domain, NULL);
        if (g_hash_table_contains(known, key))
            return true;
    }
    return false;
}

static const char *spell_same_site(const char *given)
{
    static const char *const names[] = {"Strict", "Lax", "None"};
    for (size_t i = 0; given && i < G_N_ELEMENTS(names); i++)
        if (g_ascii_strcasecmp(given, names[i]) == 0)
            return names[i];
    return NULL;
}

/* In a form that Chrome accepts, unless `known` has it. */
static void keep(const Jar *jar, SiteState *state, GHashTable *known, const Trip *trip, Cookie cookie)
{
    if (!*cookie.name || !*cookie.value || strpbrk(cookie.name, "=; ") || strchr(cookie.value, ';') ||
        strlen(cookie.name) + strlen(cookie.value) > MOST_COOKIE_BYTES || g_hash_table_size(known) >= MOST_COOKIES)
        return;
    const char *bare = cookie.domain ? cookie.domain + (*cookie.domain == '.') : "";
    bool is_of_host = g_str_has_prefix(cookie.name, "__Host-");
    bool is_wide = !is_of_host && is_within(trip->host, bare) && strchr(bare, '.') && !g_hostname_is_ip_address(bare) &&
                   (bare != cookie.domain || strlen(bare) < strlen(trip->host));
    const char *own = is_wide ? trip->host + strlen(trip->host) - strlen(bare) : trip->host;
    if (!g_hash_table_add(known, g_strjoin(";", cookie.name, own, NULL)))
        return;
    g_autofree char *domain = cookie.domain = g_strconcat(is_wide ? "." : "", own, NULL);
    cookie.path = cookie.path && *cookie.path == '/' && !is_of_host ? cookie.path : "/";
    cookie.same_site = (char *)spell_same_site(cookie.same_site);
    cookie.secure |=
        is_of_host || g_str_has_prefix(cookie.name, "__Secure-") || g_strcmp0(cookie.same_site, "None") == 0;
    site_state_add_cookie(state, &cookie);
    if (g_hash_table_add(jar->names, g_strdup(cookie.name)))
        g_ptr_array_add(jar->load->cookie_names, g_strdup(cookie.name));
}

static void note_sent(const Jar *jar, const Trip *trip, const Cookie *cookie)
{
    if (is_known(jar->set, cookie->name, trip->host) || is_known(jar->sent, cookie->name, trip->host))
        return;
    bool was_there = !g_hash_table_contains(jar->asked_hosts, trip->host) || cookie->http_only;
    keep(jar, was_there ? jar->load->state_before : jar->by_script, jar->sent, trip, *cookie);
}

/* Cuts `pair` in two. */
static Cookie split_pair(char *pair)
{
    char *value = pair, *name = g_strstrip(strsep(&value, "="));
    return (Cookie){.name = name, .value = value ? g_strstrip(value) : ""};
}

static void note_cookie_header(const Jar *jar, const Trip *trip, const char *header)
{
    g_autofree char *copy = g_strdup(header);
    for (char *rest = copy; rest;) {
        Cookie cookie = split_pair(strsep(&rest, ";"));
        note_sent(jar, trip, &cookie);
    }
}

static void note_set_cookie_header(const Jar *jar, const Trip *trip, const char *header)
{
    g_autofree char *copy = g_strdup(header);
    char *rest = copy;
    Cookie cookie = split_pair(strsep(&rest, ";"));
    g_autofree char *domain = NULL;
    while (rest) {
        Cookie attribute = split_pair(strsep(&rest, ";"));
        g_autofree char *name = g_ascii_strdown(attribute.name, -1);
        if ((g_str_equal(name, "max-age") && strchr("0-", *attribute.value)) ||
            (g_str_equal(name, "expires") && strstr(attribute.value, "1970")))
            return;
        if (g_str_equal(name, "domain") && !domain)
            cookie.domain = domain = g_strconcat(".", attribute.value + (*attribute.value == '.'), NULL);
        cookie.path = g_str_equal(name, "path") ? attribute.value : cookie.path;
        cookie.same_site = g_str_equal(name, "samesite") ? attribute.value : cookie.same_site;
        cookie.secure |= g_str_equal(name, "secure");
        cookie.http_only |= g_str_equal(name, "httponly");
    }
    keep(jar, jar->load->state_after, jar->set, trip, cookie);
}

/* As the event in which Chrome tells a recording of the header, so that one rule says which are credentials. */
static void note_header(const Jar *jar, const char *event, const Header *header)
{
    g_autoptr(json_t) params = json_pack("{s{so}}", "headers", header->name, json_from_text(header->value));
    secrets_note_event(jar->secrets, &(DevtoolsEvent){.session = "", .method = event, .params = params});
}

/* A whole body is searched later, as in a recording. */
static void note_partial_form(const Jar *jar, const HarEntry *entry)
{
    g_autoptr(GArray) fields = request_body_fields(entry->request_type, entry->partial_form);
    for (guint i = 0; i < fields->len; i++) {
        const BodyField *field = &g_array_index(fields, BodyField, i);
        if (request_names_credential(body_field_key(field)) && *field->value)
            g_hash_table_add(jar->secrets, g_strdup(field->value));
    }
}

static void note_request(const Jar *jar, const Trip *trip)
{
    const HarEntry *entry = trip->entry;
    note_partial_form(jar, entry);
    secrets_note_cookies(jar->secrets, entry->sent_cookies);
    for (guint i = 0; i < entry->sent_cookies->cookies->len; i++)
        note_sent(jar, trip, entry->sent_cookies->cookies->pdata[i]);
    for (guint i = 0; i < entry->request_headers->len; i++) {
        const Header *header = &g_array_index(entry->request_headers, Header, i);
        note_header(jar, "Network.requestWillBeSentExtraInfo", header);
        if (g_str_equal(header->name, "cookie"))
            note_cookie_header(jar, trip, header->value);
    }
    /* What a cache or the browser itself answered shows no cookies. */
    if (!entry->from_cache && (!trip->request || trip->request->on_network))
        g_hash_table_add(jar->asked_hosts, trip->host);
}

static void note_response(const Jar *jar, const Trip *trip)
{
    const HarEntry *entry = trip->entry;
    secrets_note_cookies(jar->secrets, entry->set_cookies);
    for (guint i = 0; i < entry->headers->len; i++) {
        const Header *header = &g_array_index(entry->headers, Header, i);
        note_header(jar, "Network.responseReceivedExtraInfo", header);
        if (g_str_equal(header->name, "set-cookie"))
            note_set_cookie_header(jar, trip, header->value);
    }
}

static GHashTable *set_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void import_add_credentials(const Trips *trips)
{
    g_autoptr(GHashTable) secrets = set_new(), set = set_new(), sent = set_new(), names = set_new();
    g_autoptr(GHashTable) asked_hosts = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(SiteState) by_script = site_state_new();
    Jar jar = {trips->load, secrets, asked_hosts, set, sent, names, by_script};
    for (guint i = 0; i < trips->list->len; i++) {
        note_request(&jar, trip_at(trips, i));
        note_response(&jar, trip_at(trips, i));
    }
    for (guint i = 0; i < by_script->cookies->len; i++)
        site_state_add_cookie(trips->load->state_after, by_script->cookies->pdata[i]);
    GHashTableIter each;
    g_hash_table_iter_init(&each, secrets);
    for (void *secret; g_hash_table_iter_next(&each, &secret, NULL);)
        g_ptr_array_add(trips->load->secrets, g_strdup(secret));
}
