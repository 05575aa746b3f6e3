#include "recorder/upgrades.h"

#include "archives/request.h"
#include "base/url.h"

#include <string.h>

typedef struct {
    const LoadRequest *hop;
    char *url;    /* scrubbed */
    bool avoided; /* nothing in the archive leads to it any more */
} Upgrade;

static void free_upgrade(void *data)
{
    g_free(((Upgrade *)data)->url);
    g_free(data);
}

static bool is_upgrade(const LoadRequest *hop)
{
    const char *location = capture_header(hop, "location");
    return !hop->on_network && capture_header(hop, "non-authoritative-reason") && location &&
           g_str_has_prefix(hop->url, "http://") && g_str_has_prefix(location, "https://");
}

/* NULL unless `url` is an http URL. */
static char *secure_form(const char *url)
{
    g_autoptr(GUri) uri = url_parse(url);
    if (!uri || !g_str_equal(g_uri_get_scheme(uri), "http"))
        return NULL;
    return g_uri_join(G_URI_FLAGS_ENCODED, "https", NULL, g_uri_get_host(uri), g_uri_get_port(uri),
                      *g_uri_get_path(uri) ? g_uri_get_path(uri) : "/", g_uri_get_query(uri), g_uri_get_fragment(uri));
}

/* Equal for all spellings of one http URL; NULL for any other. */
static char *key_of(const Archive *archive, const char *url)
{
    g_autofree char *secure = secure_form(url);
    return secure ? request_key(archive, "", secure) : NULL;
}

/* Replaces `*reference` if it leads from `base` to a URL that was upgraded. */
static void avoid(const Archive *archive, GHashTable *upgrades, const char *base, char **reference)
{
    g_autofree char *url = url_resolve(base, *reference);
    g_autofree char *key = url ? key_of(archive, url) : NULL;
    Upgrade *upgrade = key ? g_hash_table_lookup(upgrades, key) : NULL;
    if (!upgrade)
        return;
    upgrade->avoided = true;
    g_free(*reference);
    *reference = secure_form(url);
}

static void avoid_in_entry(const Archive *archive, GHashTable *upgrades, Entry *entry)
{
    for (guint i = 0; entry->status / 100 == 3 && i < entry->headers->len; i++) {
        Header *header = &g_array_index(entry->headers, Header, i);
        if (g_str_equal(header->name, "location"))
            avoid(archive, upgrades, entry->url, &header->value);
    }
}

static void add_redirect(Archive *archive, const Upgrade *upgrade)
{
    static const char *const kept[] = {"access-control-allow-origin", "access-control-allow-credentials",
                                       "cross-origin-resource-policy"};
    Entry *entry = archive_add_entry(archive);
    entry->method = g_strdup(upgrade->hop->method);
    entry->url = g_strdup(upgrade->url);
    entry->type = g_strdup(upgrade->hop->type);
    entry->has_request_body = upgrade->hop->has_request_body;
    entry->status = 307;
    entry->server_ms = 0;
    g_autofree char *location = secure_form(upgrade->url);
    entry_add_header(entry, "location", location);
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++)
        if (capture_header(upgrade->hop, kept[i]))
            entry_add_header(entry, kept[i], capture_header(upgrade->hop, kept[i]));
}

/* In the order of the load, and also in `by_key`. Leaves out a URL that was asked for as it is, too: then the upgrade
 * failed and Chrome went back, or the load itself taught Chrome the rule, as a replay will. */
static GPtrArray *list_upgrades(const Archive *archive, const Load *load, GHashTable *by_key)
{
    g_autoptr(GHashTable) plain = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < archive->entries->len; i++) {
        char *key = key_of(archive, ((const Entry *)archive->entries->pdata[i])->url);
        if (key)
            g_hash_table_add(plain, key);
    }
    GPtrArray *upgrades = g_ptr_array_new_with_free_func(free_upgrade);
    for (guint i = 0; i < load->requests->len; i++) {
        const LoadRequest *hop = load->requests->pdata[i];
        g_autofree char *key = is_upgrade(hop) ? key_of(archive, hop->url) : NULL;
        if (!key || g_hash_table_contains(plain, key) || g_hash_table_contains(by_key, key))
            continue;
        Upgrade *upgrade = g_memdup2(&(Upgrade){hop, request_scrub_url(archive, hop->url), false}, sizeof(Upgrade));
        g_ptr_array_add(upgrades, upgrade);
        g_hash_table_insert(by_key, g_steal_pointer(&key), upgrade);
    }
    return upgrades;
}

void upgrades_apply(Archive *archive, const Load *load)
{
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) upgrades = list_upgrades(archive, load, by_key);
    avoid(archive, by_key, NULL, &archive->url);
    for (guint i = 0; i < archive->entries->len; i++)
        avoid_in_entry(archive, by_key, archive->entries->pdata[i]);
    const char *example = NULL;
    for (guint i = 0; i < upgrades->len; i++) {
        const Upgrade *upgrade = upgrades->pdata[i];
        if (upgrade->avoided)
            continue;
        add_redirect(archive, upgrade);
        example = example ? example : upgrade->url;
    }
    if (example)
        archive_add_note(archive,
                         "the page names http:// URLs that Chrome turned into https:// by itself, such as %.*s; in a "
                         "replay that may take a redirect, which costs up to two round trips",
                         (int)strcspn(example, "?"), example);
}
