#include "recorder/sorter.h"

#include "archives/request.h"
#include "recorder/places.h"
#include "recorder/shape.h"
#include "recorder/traffic.h"
#include "recorder/values.h"

#include <string.h>

/* A larger item is a cache, which the build can write again. A login does not fill the last limit. */
enum { ITEM_BYTES = 16 * 1000, ALL_ITEMS_BYTES = 500 * 1000, LOGIN_ITEM_BYTES = 250 * 1000, MAX_COOKIE_PARTS = 50 };

/* From here on, a value with a digit is not in a page by chance. */
enum { DISTINCT_BYTES = 5 };

/* What is replaced everywhere, beside credentials. */
typedef enum {
    TAKE_ALL,  /* whatever is not public */
    TAKE_IDS,  /* the same, but prose that the page did not send is replaced in stand-ins alone */
    TAKE_NONE, /* and a credential here may be a constant of the site's code */
    TAKE_CLAIMS,
} Policy;

typedef struct {
    const Sorted *sorted;
    Traffic *traffic;
    Places *places;
    GHashTable *seen;

    /* Of the value in hand. */
    Policy policy;
    const char *key;  /* of a stored item, or "" */
    bool is_readable; /* a cookie that scripts see */
} Sorter;

static void take(Sorter *sorter, const Leaf *leaf, guint part, bool is_id)
{
    bool is_new = !replacer_lookup(sorter->sorted->everywhere, leaf->text);
    Replacement *replacement = replacer_add(sorter->sorted->everywhere, leaf->text, leaf->given);
    replacement->is_id = is_id && (is_new || replacement->is_id);
    if (!is_new)
        return;
    g_autofree char *placeholder = places_choose(sorter->places, part, leaf->text, leaf->is_credential);
    replacement_set(replacement, placeholder);
}

static void take_ids_in(Sorter *sorter, const char *text)
{
    g_autoptr(GPtrArray) ids = value_list_ids(text);
    for (guint i = 0; i < ids->len; i++)
        if (!traffic_has_address(sorter->traffic, ids->pdata[i]))
            take(sorter, &(Leaf){LEAF_TEXT, ids->pdata[i], .given = ids->pdata[i]}, i + 1, true);
}

static void hide(const Sorter *sorter, const char *text)
{
    g_autofree char *placeholder = g_strdup(text);
    const char *scheme_end = g_str_has_prefix(text, "http") ? strstr(text, "://") : NULL;
    shape_draw(placeholder + (scheme_end ? scheme_end - text : 0));
    replacement_set(replacer_add(sorter->sorted->in_stand_ins, text, text), placeholder);
}

static void take_word(Sorter *sorter, const Leaf *leaf, bool was_sent)
{
    const char *text = leaf->text;
    bool is_distinct = strlen(text) >= DISTINCT_BYTES && (leaf->is_credential || strpbrk(text, G_CSET_DIGITS));
    bool is_new = !words_lookup(sorter->sorted->words, text);
    g_autofree char *placeholder =
        is_new ? places_choose(sorter->places, 0, text, leaf->is_credential) : g_strdup(text);
    words_add(sorter->sorted->words, text, placeholder,
              is_distinct ? REACH_APART
              : was_sent  ? REACH_WHOLE
                          : REACH_NONE);
}

/* What a cache holds of a page's text and links. Replacing it there would change what is painted. */
static bool is_content(const char *text)
{
    bool is_address = text[0] == '/' || g_str_has_prefix(text, "http");
    if (value_is_id(text) && !g_str_has_prefix(text, "http"))
        return false;
    return is_address || !g_str_is_ascii(text) || strpbrk(text, " \n") || strlen(text) > SORTER_OPAQUE_BYTES;
}

static bool is_public(const Sorter *sorter, const Leaf *leaf)
{
    const char *text = leaf->text;
    if (value_is_sentinel(text) || traffic_has_address(sorter->traffic, text))
        return true;
    return !leaf->is_credential &&
           (value_is_public(text) || (value_is_words(text) && traffic_names_page(sorter->traffic, text)));
}

static void sort_text(Sorter *sorter, const Leaf *leaf)
{
    const char *text = leaf->text;
    Policy policy = sorter->policy;
    bool is_wanted = policy == TAKE_ALL || policy == TAKE_IDS || leaf->is_credential || leaf->in_credential;
    if (!is_wanted || is_public(sorter, leaf))
        return;
    bool was_sent = traffic_was_sent(sorter->traffic, text);
    /* The site's code may have chosen it; and a script finds an item by a key that it knows beforehand. */
    bool may_be_in_code = value_is_words(text) || policy == TAKE_NONE || strstr(sorter->key, text) ||
                          (policy != TAKE_ALL && !leaf->is_credential);
    if (strlen(text) < REPLACER_LEAST_BYTES || value_is_word(text))
        take_word(sorter, leaf, was_sent || policy == TAKE_ALL);
    else if (policy != TAKE_ALL && !leaf->is_credential && value_is_words_and_uuids(text))
        take_ids_in(sorter, text); /* a script puts such keys together from their parts */
    else if (!leaf->is_credential && !was_sent &&
             (policy == TAKE_ALL ? value_is_plain_address(text) : is_content(text)))
        hide(sorter, text);
    else
        take(sorter, leaf, 0, may_be_in_code);
}

static void sort_leaf(void *data, const Leaf *leaf)
{
    Sorter *sorter = data;
    Policy policy = sorter->policy;
    if (leaf->kind == LEAF_TEXT || leaf->kind == LEAF_KEY) {
        places_step(sorter->places);
        if (leaf->kind == LEAF_TEXT)
            sort_text(sorter, leaf);
        else if (policy == TAKE_IDS)
            take_ids_in(sorter, leaf->text);
        return;
    }
    if (policy != TAKE_IDS)
        sorter->policy =
            sorter->is_readable || (policy == TAKE_ALL && leaf->kind == LEAF_BASE64) ? TAKE_IDS : TAKE_CLAIMS;
    shape_walk_inside(leaf->text, sort_leaf, sorter);
    sorter->policy = policy;
    if (strlen(leaf->text) < REPLACER_LEAST_BYTES)
        return;
    bool is_new = !replacer_lookup(sorter->sorted->everywhere, leaf->text);
    Wrapped wrapped = {replacer_add(sorter->sorted->everywhere, leaf->text, leaf->given), leaf->is_credential};
    if (is_new)
        g_array_append_val(sorter->sorted->wrapped, wrapped);
}

/* `name` is NULL for a value that has no place of its own. */
static void sort_value(Sorter *sorter, const char *name, const char *value, bool is_credential, Policy policy)
{
    if (!g_hash_table_add(sorter->seen, g_strdup_printf("%d %d %d %s %s", policy, is_credential, sorter->is_readable,
                                                        sorter->key, value)))
        return;
    g_autofree char *copy = g_strdup(value);
    sorter->policy = policy;
    places_enter(sorter->places, name);
    if (*sorter->key)
        sort_leaf(sorter, &(Leaf){LEAF_KEY, (char *)sorter->key, .given = sorter->key});
    shape_walk(copy, is_credential, sort_leaf, sorter);
}

bool sorter_is_credential(const char *name, const char *value)
{
    bool is_number_or_date = !value[strspn(value, G_CSET_DIGITS "-+:.TZ")];
    return request_names_credential(name) || (name_is_suspect(name) && !value_is_word(value) && !is_number_or_date);
}

static const Cookie *find_part(const SiteState *jar, const Cookie *cookie, int stem_length, guint part)
{
    g_autofree char *name = g_strdup_printf("%.*s.%u", stem_length, cookie->name, part);
    for (guint i = 0; i < jar->cookies->len; i++) {
        const Cookie *other = jar->cookies->pdata[i];
        if (g_str_equal(other->name, name) && g_str_equal(other->domain, cookie->domain))
            return other;
    }
    return NULL;
}

char *sorter_join_cookie(const SiteState *jar, const Cookie *cookie, size_t *offset)
{
    const char *dot = strrchr(cookie->name, '.');
    g_autoptr(GString) whole = g_string_new(NULL);
    bool is_part = false;
    const Cookie *part;
    for (guint i = 0; dot && g_ascii_isdigit(dot[1]) && i < MAX_COOKIE_PARTS &&
                      (part = find_part(jar, cookie, (int)(dot - cookie->name), i));
         i++) {
        if (part == cookie)
            *offset = whole->len;
        is_part |= part == cookie;
        g_string_append(whole, part->value);
    }
    if (!is_part)
        *offset = 0;
    return g_strdup(is_part ? whole->str : cookie->value);
}

static void sort_cookies(Sorter *sorter, const SiteState *jar)
{
    for (guint i = 0; i < jar->cookies->len; i++) {
        const Cookie *cookie = jar->cookies->pdata[i];
        size_t offset;
        g_autofree char *value = sorter_join_cookie(jar, cookie, &offset);
        bool is_session = cookie->http_only && g_str_has_prefix(value, "eyJ");
        sorter->is_readable = !cookie->http_only;
        sort_value(sorter, cookie->name, value, is_session || sorter_is_credential(cookie->name, value), TAKE_ALL);
    }
    sorter->is_readable = false;
}

/* "name=value", perhaps with attributes after it. */
static void sort_cookie_line(Sorter *sorter, const char *line)
{
    g_autofree char *pair = g_strndup(line, strcspn(line, ";"));
    char *value = pair, *name = g_strstrip(strsep(&value, "="));
    if (value)
        sort_value(sorter, name, value, sorter_is_credential(name, g_strstrip(value)), TAKE_ALL);
}

static void note_credential(void *found, const Leaf *leaf)
{
    *(bool *)found |= leaf->kind == LEAF_JWT || (leaf->is_credential && !value_is_sentinel(leaf->text)) ||
                      (leaf->in_credential && value_is_id(leaf->text));
}

static bool gets_stand_in(const StoredItem *item, size_t *used_bytes)
{
    size_t bytes = strlen(item->key) + strlen(item->value);
    bool holds_credential = false;
    if (bytes <= ITEM_BYTES && *used_bytes + bytes <= ALL_ITEMS_BYTES) {
        *used_bytes += bytes;
        return true;
    }
    g_autofree char *copy = bytes <= LOGIN_ITEM_BYTES ? g_strdup(item->value) : NULL;
    if (copy)
        shape_walk(copy, request_names_credential(item->key), note_credential, &holds_credential);
    return holds_credential;
}

static void sort_items(Sorter *sorter, const SiteState *state, bool is_start)
{
    size_t used_bytes = 0;
    for (guint i = 0; i < state->items->len; i++) {
        StoredItem *item = state->items->pdata[i];
        bool is_stored = is_start && gets_stand_in(item, &used_bytes);
        if (is_stored)
            g_hash_table_add(sorter->sorted->items, item);
        sorter->key = item->key;
        sort_value(sorter, item->key, item->value, sorter_is_credential(item->key, item->value),
                   is_stored ? TAKE_IDS : TAKE_NONE);
    }
    sorter->key = "";
}

static void sort_header(Sorter *sorter, const char *line)
{
    g_autofree char *copy = g_strdup(line);
    char *value = copy, *name = g_strstrip(strsep(&value, ":"));
    if (!value || name_is_descriptive_header(name))
        return;
    bool is_credential = request_names_credential(name) || name_is_suspect(name);
    sort_value(sorter, NULL, g_strstrip(value), is_credential, TAKE_ALL);
}

static void sort_load(Sorter *sorter, const Load *load, bool is_start)
{
    sort_cookies(sorter, load->state_before);
    sort_items(sorter, load->state_before, is_start);
    sort_cookies(sorter, load->state_after);
    sort_items(sorter, load->state_after, false);
    for (guint i = 0; i < load->requests->len; i++) {
        const GArray *headers = ((const LoadRequest *)load->requests->pdata[i])->headers;
        for (guint k = 0; headers && k < headers->len; k++)
            if (g_str_equal(g_array_index(headers, LoadHeader, k).name, "set-cookie"))
                sort_cookie_line(sorter, g_array_index(headers, LoadHeader, k).value);
    }
}

static void learn_places(Places *places, const SiteState *earlier)
{
    for (guint i = 0; i < earlier->cookies->len; i++) {
        const Cookie *cookie = earlier->cookies->pdata[i];
        size_t offset;
        g_autofree char *value = sorter_join_cookie(earlier, cookie, &offset);
        places_learn(places, cookie->name, false, value, sorter_is_credential(cookie->name, value));
    }
    for (guint i = 0; i < earlier->items->len; i++) {
        const StoredItem *item = earlier->items->pdata[i];
        places_learn(places, item->key, true, item->value, sorter_is_credential(item->key, item->value));
    }
}

void sorter_run(const Sorted *sorted, const Capture *capture, const LoadOptions *given, const SiteState *earlier)
{
    g_autoptr(Traffic) traffic = traffic_of_capture(capture);
    g_autoptr(Places) places = places_new();
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Sorter sorter = {sorted, traffic, places, seen, .key = ""};
    if (earlier)
        learn_places(places, earlier);

    /* A value gets its placeholder where it is first met, so those with a place go first, and the body load's. */
    sort_load(&sorter, capture->bodies, true);
    for (guint i = 0; i < capture->runs->len; i++)
        sort_load(&sorter, capture->runs->pdata[i], false);
    if (capture->played) {
        sort_load(&sorter, capture->played, false);
        sort_load(&sorter, capture->timed_play, false);
    }
    for (const char *const *cookie = given ? given->cookies : NULL; cookie && *cookie; cookie++)
        sort_cookie_line(&sorter, *cookie);
    for (const char *const *header = given ? given->headers : NULL; header && *header; header++)
        sort_header(&sorter, *header);
    g_autoptr(GPtrArray) loads = capture_loads_and_plays(capture);
    for (guint i = 0; i < loads->len; i++) {
        const GPtrArray *values = ((const Load *)loads->pdata[i])->secrets;
        for (guint k = 0; k < values->len; k++)
            sort_value(&sorter, NULL, values->pdata[k], false, TAKE_ALL);
    }
    const GPtrArray *sent = traffic_sent_credentials(traffic);
    for (guint i = 0; i < sent->len; i++)
        sort_value(&sorter, NULL, sent->pdata[i], true, TAKE_ALL);
}
