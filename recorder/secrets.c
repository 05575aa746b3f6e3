#include "recorder/secrets.h"

#include "recorder/shape.h"
#include "recorder/sorter.h"

#include <string.h>

struct Secrets {
    Sorted sorted;
};

Secrets *secrets_new(const Capture *capture, const LoadOptions *given, const SiteState *earlier)
{
    Secrets *secrets = g_new(Secrets, 1);
    secrets->sorted = (Sorted){replacer_new(), replacer_new(), words_new(), g_array_new(FALSE, FALSE, sizeof(Wrapped)),
                               g_hash_table_new(NULL, NULL)};
    sorter_run(&secrets->sorted, capture, given, earlier);
    secrets_settle(secrets);
    return secrets;
}

void secrets_free(Secrets *secrets)
{
    if (!secrets)
        return;
    replacer_free(secrets->sorted.everywhere);
    replacer_free(secrets->sorted.in_stand_ins);
    words_free(secrets->sorted.words);
    g_array_unref(secrets->sorted.wrapped);
    g_hash_table_unref(secrets->sorted.items);
    g_free(secrets);
}

static void keep_found(const Replacer *replacer, const char *data, size_t size, bool only_ids)
{
    size_t at = 0;
    for (Replacement *found; (found = replacer_find(replacer, data, size, &at)); at += !found->is_kept)
        found->is_kept = !only_ids || found->is_id;
}

void secrets_spare(Secrets *secrets, const char *data, size_t size)
{
    keep_found(secrets->sorted.everywhere, data, size, false);
    words_spare(secrets->sorted.words, data, size);
    keep_found(secrets->sorted.in_stand_ins, data, size, false);
}

void secrets_spare_ids(Secrets *secrets, const char *data, size_t size)
{
    keep_found(secrets->sorted.everywhere, data, size, true);
    words_spare(secrets->sorted.words, data, size);
    keep_found(secrets->sorted.in_stand_ins, data, size, false);
}

static void mask_leaf(void *data, const Leaf *leaf)
{
    const Sorted *sorted = data;
    size_t length = strlen(leaf->text);
    const Replacement *whole = replacer_lookup(sorted->everywhere, leaf->text);
    if (!whole && leaf->kind == LEAF_TEXT)
        whole = replacer_lookup(sorted->in_stand_ins, leaf->text);
    const char *word = leaf->kind == LEAF_TEXT ? words_lookup(sorted->words, leaf->text) : NULL;
    if (whole && !whole->is_kept)
        memcpy(leaf->text, whole->placeholder, length);
    else if (word)
        memcpy(leaf->text, word, length);
    else
        replacer_apply(sorted->everywhere, leaf->text, length);
}

void secrets_settle(Secrets *secrets)
{
    for (guint i = 0; i < secrets->sorted.wrapped->len; i++) {
        const Wrapped *wrapped = &g_array_index(secrets->sorted.wrapped, Wrapped, i);
        g_autofree char *placeholder = g_strdup(wrapped->replacement->value);
        shape_walk_inside(placeholder, mask_leaf, &secrets->sorted);
        /* With nothing secret in it, the whole is the secret. */
        if (wrapped->is_credential && g_str_equal(placeholder, wrapped->replacement->value))
            shape_draw(placeholder);
        replacement_set(wrapped->replacement, placeholder);
    }
}

static char *mask(const Secrets *secrets, const char *name, const char *value)
{
    char *masked = g_strdup(value);
    shape_walk(masked, sorter_is_credential(name, value), mask_leaf, (void *)&secrets->sorted);
    return masked;
}

/* No script reads the cookie. Its length stays, as it takes up the uplink. */
static char *mask_http_only(const Secrets *secrets, const char *value)
{
    const Replacement *whole =
        g_str_has_prefix(value, "eyJ") ? NULL : replacer_lookup(secrets->sorted.everywhere, value);
    return whole && !whole->is_kept ? g_strdup(whole->placeholder) : g_strnfill(strlen(value), 'x');
}

char *secrets_stand_in_for_cookie(Secrets *secrets, const SiteState *jar, const Cookie *cookie)
{
    if (cookie->http_only)
        return mask_http_only(secrets, cookie->value);
    size_t offset;
    g_autofree char *value = sorter_join_cookie(jar, cookie, &offset);
    const Replacement *known = replacer_lookup(secrets->sorted.everywhere, value);
    g_autofree char *masked =
        known && !known->is_kept ? g_strdup(known->placeholder) : mask(secrets, cookie->name, value);
    bool is_sorted =
        known || replacer_lookup(secrets->sorted.in_stand_ins, value) || words_lookup(secrets->sorted.words, value);
    if (!is_sorted && strlen(value) >= REPLACER_LEAST_BYTES && !g_str_equal(masked, value))
        replacement_set(replacer_add(secrets->sorted.everywhere, value, value), masked);
    return g_strndup(masked + offset, strlen(cookie->value));
}

char *secrets_stand_in_for_item(const Secrets *secrets, const StoredItem *item)
{
    const Replacement *hidden = replacer_lookup(secrets->sorted.in_stand_ins, item->value);
    if (!g_hash_table_contains(secrets->sorted.items, item) ||
        (hidden && !hidden->is_kept && strlen(item->value) > SORTER_OPAQUE_BYTES))
        return NULL;
    return mask(secrets, item->key, item->value);
}

static bool redact(const Secrets *secrets, char *data, size_t size)
{
    bool found = replacer_apply(secrets->sorted.everywhere, data, size);
    return words_apply(secrets->sorted.words, data, size, data) || found;
}

bool secrets_redact_text(const Secrets *secrets, char *text)
{
    return text && redact(secrets, text, strlen(text));
}

GBytes *secrets_redact_bytes(const Secrets *secrets, GBytes *bytes)
{
    size_t size, at = 0;
    const char *data = g_bytes_get_data(bytes, &size);
    if (!replacer_find(secrets->sorted.everywhere, data, size, &at) &&
        !words_apply(secrets->sorted.words, data, size, NULL))
        return g_bytes_ref(bytes);
    g_autofree char *copy = g_memdup2(data, size);
    return redact(secrets, copy, size) ? g_bytes_new_take(g_steal_pointer(&copy), size) : g_bytes_ref(bytes);
}
