#include "harness/replay/login.h"

#include "archives/request.h"
#include "base/json.h"
#include "base/url.h"
#include "recorder/values.h"

#include <string.h>

/* A shorter value occurs in requests by chance, and an archive does not replace it there. */
enum { LEAST_ALIAS_BYTES = 8 };

/* A larger item is a cache. */
enum { MOST_HIDDEN_BYTES = 32000 };

static void add_alias(Login *login, const char *value, const char *placeholder)
{
    if (!value || !placeholder || strlen(value) < LEAST_ALIAS_BYTES || g_str_equal(value, placeholder))
        return;
    Alias alias = {g_string_chunk_insert(login->texts, value), g_string_chunk_insert(login->texts, placeholder)};
    g_array_append_val(login->aliases, alias);
}

/* A page that stores a session as JSON sends one member of it, not the whole. */
static void add_member_aliases(Login *login, json_t *value, json_t *placeholder)
{
    g_autoptr(GPtrArray) pairs = g_ptr_array_new();
    g_ptr_array_add(pairs, value);
    g_ptr_array_add(pairs, placeholder);
    for (guint at = 0; at < pairs->len; at += 2) {
        json_t *real = pairs->pdata[at], *stand_in = pairs->pdata[at + 1];
        add_alias(login, json_string_value(real), json_string_value(stand_in));
        for (void *item = json_object_iter(real); item; item = json_object_iter_next(real, item)) {
            g_ptr_array_add(pairs, json_object_iter_value(item));
            g_ptr_array_add(pairs, json_object_get(stand_in, json_object_iter_key(item)));
        }
        for (size_t i = 0; i < json_array_size(real); i++) {
            g_ptr_array_add(pairs, json_array_get(real, i));
            g_ptr_array_add(pairs, json_array_get(stand_in, i));
        }
    }
}

static void add_aliases(Login *login, const char *value, const char *placeholder)
{
    add_alias(login, value, placeholder);
    g_autofree char *decoded = g_uri_unescape_string(value, NULL);
    g_autofree char *decoded_placeholder = g_uri_unescape_string(placeholder, NULL);
    if (g_strcmp0(decoded, value) != 0)
        add_alias(login, decoded, decoded_placeholder);
    g_autoptr(json_t) real = json_loads(decoded ? decoded : value, JSON_DECODE_ANY, NULL);
    g_autoptr(json_t) stand_in =
        json_loads(decoded_placeholder ? decoded_placeholder : placeholder, JSON_DECODE_ANY, NULL);
    add_member_aliases(login, real, stand_in);
}

/* For a value with no stand-in: notes what looks like a credential in it, or in a member of its JSON. */
static void hide(Login *login, const char *name, const char *value)
{
    if (strlen(value) > MOST_HIDDEN_BYTES)
        return;
    g_autofree char *decoded = g_uri_unescape_string(value, NULL);
    g_auto(GStrv) parts = g_strsplit(decoded ? decoded : value, "\"", -1);
    for (guint i = 0; parts[i]; i++) {
        const char *part = parts[i], *key = !parts[1] ? name : i >= 2 ? parts[i - 2] : "";
        bool is_value = !parts[1] || (i >= 2 && strchr(parts[i - 1], ':'));
        bool is_named = is_value && request_names_credential(key) && !value_is_sentinel(part) && !value_is_word(part);
        if (strlen(part) >= LEAST_ALIAS_BYTES && !value_is_public(part) && (is_named || value_is_id(part)))
            g_ptr_array_add(login->hidden, g_strdup(part));
        g_ptr_array_extend_and_steal(login->hidden, value_list_ids(part));
    }
}

/* `real` is NULL if the user gave none. */
static void give_value(Login *login, char **stand_in, const char *real)
{
    if (!real)
        return;
    add_aliases(login, real, *stand_in);
    g_free(*stand_in);
    *stand_in = g_strdup(real);
}

static bool reaches(const Cookie *cookie, const char *url)
{
    g_autofree char *host = url ? url_host(url) : NULL;
    if (!host || *cookie->domain != '.')
        return g_strcmp0(host, cookie->domain) == 0;
    return g_str_equal(host, cookie->domain + 1) || g_str_has_suffix(host, cookie->domain);
}

static char *cookie_key(const Cookie *cookie)
{
    return g_strjoin(";", cookie->name, cookie->domain + (*cookie->domain == '.'), cookie->path, NULL);
}

/* From a cookie's name to its value. */
static GHashTable *read_typed(const char *const *cookies)
{
    GHashTable *typed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (; cookies && *cookies; cookies++) {
        size_t length = strcspn(*cookies, "=");
        char *name = g_strndup(*cookies, length), *value = g_strdup(*cookies + length + ((*cookies)[length] != '\0'));
        g_hash_table_insert(typed, g_strstrip(name), g_strstrip(value));
    }
    return typed;
}

static void add_typed_cookie(Login *login, const char *name, const char *value)
{
    g_ptr_array_add(login->cookies, g_strconcat(name, "=", value, NULL));
    hide(login, name, value);
}

static void add_cookies(Login *login, const Archive *archive, GHashTable *typed, const GPtrArray *given)
{
    g_autoptr(GHashTable) unused = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) placed = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < given->len; i++)
        g_hash_table_insert(unused, cookie_key(given->pdata[i]), given->pdata[i]);
    for (guint i = 0; i < archive->stand_ins->cookies->len; i++) {
        Cookie *cookie = site_state_add_cookie(login->state, archive->stand_ins->cookies->pdata[i]);
        g_autofree char *key = cookie_key(cookie);
        const Cookie *saved = g_hash_table_lookup(unused, key);
        g_hash_table_remove(unused, key);
        bool is_pages = reaches(cookie, archive->url) || reaches(cookie, archive->final_url);
        const char *real = is_pages ? g_hash_table_lookup(typed, cookie->name) : NULL;
        if (real)
            g_hash_table_add(placed, cookie->name);
        give_value(login, &cookie->value, !real && saved ? saved->value : real);
    }
    for (guint i = 0; i < given->len; i++) {
        g_autofree char *key = cookie_key(given->pdata[i]);
        if (!g_hash_table_contains(unused, key))
            continue;
        const Cookie *cookie = site_state_add_cookie(login->state, given->pdata[i]);
        hide(login, cookie->name, cookie->value);
    }
    GHashTableIter all;
    g_hash_table_iter_init(&all, typed);
    for (void *name, *value; g_hash_table_iter_next(&all, &name, &value);)
        if (!g_hash_table_contains(placed, name))
            add_typed_cookie(login, name, value);
}

static void add_items(Login *login, const GPtrArray *stand_ins, const GPtrArray *given)
{
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < stand_ins->len; i++) {
        StoredItem *item = site_state_add_item(login->state, stand_ins->pdata[i]);
        g_hash_table_insert(by_key, g_strjoin(" ", item->origin, item->key, NULL), item);
    }
    for (guint i = 0; i < given->len; i++) {
        const StoredItem *real = given->pdata[i];
        g_autofree char *key = g_strjoin(" ", real->origin, real->key, NULL);
        StoredItem *item = g_hash_table_lookup(by_key, key);
        if (item) {
            give_value(login, &item->value, real->value);
        } else {
            site_state_add_item(login->state, real);
            hide(login, real->key, real->value);
        }
    }
}

/* An archive from before stand-ins and clocks knows only what the page's cookies were called. */
static void add_bare_names(Login *login, const Archive *archive, GHashTable *typed)
{
    if (archive->stand_ins->cookies->len || archive->clock_ms > 0)
        return;
    g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < login->state->cookies->len; i++)
        if (reaches(login->state->cookies->pdata[i], archive->url))
            g_hash_table_add(named, ((Cookie *)login->state->cookies->pdata[i])->name);
    for (guint i = 0; i < archive->cookie_names->len; i++) {
        char *name = archive->cookie_names->pdata[i];
        if (*name && !g_hash_table_contains(typed, name) && g_hash_table_add(named, name))
            add_typed_cookie(login, name, "reprise");
    }
}

Login *login_new(const Archive *archive, const char *const *cookies, const SiteState *given)
{
    Login *login = g_new(Login, 1);
    *login = (Login){site_state_new(), g_ptr_array_new_with_free_func(g_free), g_array_new(FALSE, FALSE, sizeof(Alias)),
                     g_ptr_array_new_with_free_func(g_free), g_string_chunk_new(256)};
    g_autoptr(SiteState) none = site_state_new();
    g_autoptr(GHashTable) typed = read_typed(cookies);
    add_cookies(login, archive, typed, (given ? given : none)->cookies);
    add_items(login, archive->stand_ins->items, (given ? given : none)->items);
    add_bare_names(login, archive, typed);
    g_ptr_array_add(login->cookies, NULL);
    return login;
}

void login_free(Login *login)
{
    site_state_free(login->state);
    g_ptr_array_unref(login->cookies);
    g_array_unref(login->aliases);
    g_ptr_array_unref(login->hidden);
    g_string_chunk_free(login->texts);
    g_free(login);
}

static void replace(GString *text, const char *value, const char *placeholder)
{
    g_autofree char *escaped = g_uri_escape_string(value, NULL, FALSE);
    g_autofree char *escaped_placeholder = g_uri_escape_string(placeholder, NULL, FALSE);
    g_string_replace(text, value, placeholder, 0);
    if (!g_str_equal(value, escaped))
        g_string_replace(text, escaped, escaped_placeholder, 0);
}

void login_mask(const Login *login, char **text)
{
    if (!*text)
        return;
    GString *masked = g_string_new(*text);
    for (guint i = 0; i < login->aliases->len; i++) {
        const Alias *alias = &g_array_index(login->aliases, Alias, i);
        replace(masked, alias->value, alias->placeholder);
    }
    for (guint i = 0; i < login->hidden->len; i++)
        replace(masked, login->hidden->pdata[i], "REDACTED");
    g_free(*text);
    *text = g_string_free(masked, FALSE);
}
