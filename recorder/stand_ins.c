#include "recorder/stand_ins.h"

#include "base/log.h"
#include "base/url.h"

#include <string.h>

static char *cookie_name(const char *line)
{
    return g_strstrip(g_strndup(line, strcspn(line, "=")));
}

static char *identity_of(const Cookie *cookie)
{
    return g_strjoin(";", cookie->name, cookie->domain, cookie->path, cookie->partition_key, NULL);
}

static GHashTable *set_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* "name;domain" for the host that set the cookie, and for each domain above it. */
static void note_set_cookie(GHashTable *set, const char *line, const char *url)
{
    g_autofree char *name = cookie_name(line), *host = url_host(url);
    for (const char *domain = host; domain; domain = strchr(domain, '.')) {
        domain += *domain == '.';
        g_hash_table_add(set, g_strjoin(";", name, domain, NULL));
    }
}

static bool has_cookie(GHashTable *set, const Cookie *cookie)
{
    g_autofree char *key = g_strjoin(";", cookie->name, cookie->domain + (cookie->domain[0] == '.'), NULL);
    return g_hash_table_contains(set, key);
}

/* With real values. What the page's own response sets is there before any script runs, so it wins over the old value.
 */
static SiteState *starting_cookies(const Load *load, GHashTable *names)
{
    g_autoptr(GHashTable) set_early = set_new(), set_at_all = set_new(), taken = set_new();
    bool is_early = true;
    for (guint i = 0; i < load->requests->len; i++) {
        const LoadRequest *request = load->requests->pdata[i];
        for (guint k = 0; k < request->headers->len; k++) {
            const LoadHeader *header = &g_array_index(request->headers, LoadHeader, k);
            if (!g_str_equal(header->name, "set-cookie"))
                continue;
            g_hash_table_add(names, cookie_name(header->value));
            note_set_cookie(set_at_all, header->value, request->url);
            if (is_early)
                note_set_cookie(set_early, header->value, request->url);
        }
        is_early &= !request->is_page;
    }
    const struct {
        const GPtrArray *cookies;
        GHashTable *only;
    } sources[] = {{load->state_after->cookies, set_early},
                   {load->state_before->cookies, NULL},
                   {load->state_after->cookies, set_at_all}};
    SiteState *jar = site_state_new();
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
        for (guint k = 0; k < sources[i].cookies->len; k++) {
            const Cookie *cookie = sources[i].cookies->pdata[k];
            if ((!sources[i].only || has_cookie(sources[i].only, cookie)) &&
                g_hash_table_add(taken, identity_of(cookie)))
                g_hash_table_add(names, g_strdup(site_state_add_cookie(jar, cookie)->name));
        }
    return jar;
}

/* An archive holds no control character. */
static bool can_be_stored(const char *text)
{
    g_autofree char *printable = log_printable(text);
    return g_str_equal(printable, text);
}

static void add_cookies(Archive *archive, const LoadOptions *options, const Load *load, Secrets *secrets)
{
    g_autoptr(GHashTable) names = set_new();
    g_autoptr(SiteState) jar = starting_cookies(load, names);
    for (guint i = 0; i < jar->cookies->len; i++) {
        Cookie cookie = *(const Cookie *)jar->cookies->pdata[i];
        g_autofree char *value = cookie.value = secrets_stand_in_for_cookie(secrets, jar, jar->cookies->pdata[i]);
        if (can_be_stored(value))
            secrets_redact_text(secrets, site_state_add_cookie(archive->stand_ins, &cookie)->name);
    }
    for (const char *const *cookie = options->cookies; cookie && *cookie; cookie++)
        g_hash_table_add(names, cookie_name(*cookie));
    for (guint i = 0; i < load->cookie_names->len; i++)
        if (g_hash_table_contains(names, load->cookie_names->pdata[i]))
            g_ptr_array_add(archive->cookie_names, g_strdup(load->cookie_names->pdata[i]));
}

void stand_ins_add(Archive *archive, const LoadOptions *options, const Load *load, Secrets *secrets)
{
    add_cookies(archive, options, load, secrets);
    const GPtrArray *items = load->state_before->items;
    for (guint i = 0; i < items->len; i++) {
        StoredItem item = *(const StoredItem *)items->pdata[i];
        g_autofree char *value = item.value = secrets_stand_in_for_item(secrets, items->pdata[i]);
        if (value && can_be_stored(g_strdelimit(value, "\t\r\n", ' ')) && can_be_stored(item.key))
            secrets_redact_text(secrets, site_state_add_item(archive->stand_ins, &item)->key);
    }
    archive->local_storage_keys = load->local_storage_keys;
    archive->storage_was_warm = archive->attached || archive->stand_ins->items->len < items->len;
}
