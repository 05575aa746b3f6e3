#include "browser/storage.h"

#include "base/url.h"
#include "browser/stand_in.h"

extern const char browser_storage_js[];

static const LoadOptions plain = {.timeout_ms = DEVTOOLS_TIMEOUT_MS};

/* `changes` is an object of key and value, or NULL. The result is that of storage.js. */
static json_t *exchange(Tab *tab, const char *origin, json_t *changes, GError **error)
{
    json_t *pairs = json_array();
    for (void *at = json_object_iter(changes); at; at = json_object_iter_next(changes, at))
        json_array_append_new(pairs, json_pack("[sO]", json_object_iter_key(at), json_object_iter_value(at)));
    g_autoptr(json_t) request = json_pack("{ss so}", "origin", origin, "changes", pairs);
    return tab_evaluate(tab, browser_storage_js, request, error);
}

/* An origin that cannot have storage, such as one for which the user blocks it, does not keep the page from loading. */
static bool forgive(Context *context, const char *origin, GError *cause, GError **error)
{
    if (cause && cause->code != ERROR_FAILED) {
        g_propagate_error(error, g_error_copy(cause));
        return false;
    }
    browser_warn_once(context->browser, "Chrome refuses localStorage for %.200s (%s), so the page may lack it", origin,
                      cause ? cause->message : "it is over the quota");
    return true;
}

static void remember(Context *context, const char *origin, json_t *changes, const json_t *items)
{
    json_t *replaced = json_object();
    for (void *at = json_object_iter(changes); at; at = json_object_iter_next(changes, at))
        json_object_set_new(replaced, json_object_iter_key(at), json_null());
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *pair = json_array_get(items, i), *key = json_array_get(pair, 0);
        if (json_object_getn(changes, json_string_value(key), json_string_length(key)))
            json_object_set(replaced, json_string_value(key), json_array_get(pair, 1));
    }
    json_object_set_new(context->replaced_items, origin, replaced);
}

/* What is there is read first, so that it is known even if we are stopped in the middle of the change. */
static bool fill_origin(Tab *tab, const char *origin, json_t *changes, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) before = stand_in_open(tab, origin, &cause) ? exchange(tab, origin, NULL, &cause) : NULL;
    if (before)
        remember(tab->context, origin, changes, json_object_get(before, "items"));
    g_autoptr(json_t) result = before ? exchange(tab, origin, changes, &cause) : NULL;
    return json_number_at(result, "refused", 1) == 0 || forgive(tab->context, origin, cause, error);
}

static json_t *items_by_origin(const SiteState *state)
{
    json_t *origins = json_object();
    for (guint i = 0; state && i < state->items->len; i++) {
        const StoredItem *item = state->items->pdata[i];
        g_autofree char *origin = url_origin(item->origin);
        if (!origin || !g_utf8_validate(origin, -1, NULL))
            continue;
        if (!json_object_get(origins, origin))
            json_object_set_new(origins, origin, json_object());
        json_object_set_new(json_object_get(origins, origin), item->key, json_from_text(item->value));
    }
    return origins;
}

typedef bool OriginAction(Tab *tab, const char *origin, json_t *changes, GError **error);

static bool for_each_origin(Context *context, json_t *origins, OriginAction *act, GError **error)
{
    if (!json_object_size(origins))
        return true;
    g_autoptr(Tab) tab = tab_open(context, &plain, error);
    for (void *at = json_object_iter(origins); tab && at; at = json_object_iter_next(origins, at))
        if (!act(tab, json_object_iter_key(at), json_object_iter_value(at), error))
            return false;
    return tab != NULL;
}

bool storage_fill(Context *context, const SiteState *state, GError **error)
{
    g_autoptr(json_t) origins = items_by_origin(state);
    return for_each_origin(context, origins, fill_origin, error);
}

static bool restore_origin(Tab *tab, const char *origin, json_t *changes, GError **error)
{
    g_autoptr(json_t) result = stand_in_open(tab, origin, error) ? exchange(tab, origin, changes, error) : NULL;
    return result != NULL;
}

bool storage_restore(Context *context, GError **error)
{
    return for_each_origin(context, context->replaced_items, restore_origin, error);
}

void storage_add_pairs(SiteState *state, const char *origin, const json_t *pairs)
{
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        const json_t *pair = json_array_get(pairs, i);
        StoredItem item = {(char *)origin, (char *)json_string_value(json_array_get(pair, 0)),
                           (char *)json_string_value(json_array_get(pair, 1))};
        if (item.key && item.value)
            site_state_add_item(state, &item);
    }
}

bool storage_read(Context *context, const char *url, SiteState *state, GError **error)
{
    g_autofree char *written = url_origin(url);
    g_autofree char *origin = g_utf8_make_valid(written, -1);
    g_autoptr(Tab) tab = tab_open(context, &plain, error);
    if (!tab)
        return false;
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) result = stand_in_open(tab, origin, &cause) ? exchange(tab, origin, NULL, &cause) : NULL;
    storage_add_pairs(state, origin, json_object_get(result, "items"));
    return result || forgive(context, origin, cause, error);
}
