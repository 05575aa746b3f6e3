#include "base/state.h"

static void free_cookie(void *data)
{
    Cookie *cookie = data;
    g_free(cookie->name);
    g_free(cookie->value);
    g_free(cookie->domain);
    g_free(cookie->path);
    g_free(cookie->same_site);
    g_free(cookie->partition_key);
    g_free(cookie);
}

static void free_item(void *data)
{
    StoredItem *item = data;
    g_free(item->origin);
    g_free(item->key);
    g_free(item->value);
    g_free(item);
}

SiteState *site_state_new(void)
{
    SiteState state = {g_ptr_array_new_with_free_func(free_cookie), g_ptr_array_new_with_free_func(free_item)};
    return g_memdup2(&state, sizeof state);
}

void site_state_free(SiteState *state)
{
    if (!state)
        return;
    g_ptr_array_unref(state->cookies);
    g_ptr_array_unref(state->items);
    g_free(state);
}

Cookie *site_state_add_cookie(SiteState *state, const Cookie *cookie)
{
    Cookie *copy = g_memdup2(cookie, sizeof *cookie);
    char **texts[] = {&copy->name, &copy->value, &copy->domain, &copy->path, &copy->same_site, &copy->partition_key};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = g_strdup(*texts[i]);
    g_ptr_array_add(state->cookies, copy);
    return copy;
}

StoredItem *site_state_add_item(SiteState *state, const StoredItem *item)
{
    StoredItem *copy = g_new(StoredItem, 1);
    *copy = (StoredItem){g_strdup(item->origin), g_strdup(item->key), g_strdup(item->value)};
    g_ptr_array_add(state->items, copy);
    return copy;
}
