#include "proxy/difference.h"

#include "archives/request.h"
#include "archives/request_body.h"
#include "base/log.h"
#include "proxy/site_request.h"

#include <string.h>

/* Another operation is further off than any arguments, and another method further still. */
enum { COST_ITEM = 1, COST_BODY = 100, COST_OPERATION = 10000, COST_METHOD = 100000 };
enum { MOST_NAMES = 5, MAX_NAME_CHARS = 60 };

/* A parameter or a field that counts for matching. */
typedef struct {
    char *place; /* equal for the same parameter or field of two requests */
    char *pair;  /* and this, if its value is equal too */
    char *name;  /* in the clear; NULL if only its hash is known */
    bool names_operation;
} Item;

struct Difference {
    const Archive *archive;
    const SiteRequest *request;
    char *endpoint;
    GArray *query, *body; /* Item */
    bool has_body, has_fields;
    char *body_hash; /* normalised */
};

static void clear_item(void *data)
{
    Item *item = data;
    g_free(item->place);
    g_free(item->pair);
    g_free(item->name);
}

/* `clear` (BodyField) may be NULL. The operation is left out of a field's place, so that two can be compared. */
static GArray *field_items(const Difference *difference, const GPtrArray *hashed, const GArray *clear)
{
    GArray *items = g_array_new(FALSE, FALSE, sizeof(Item));
    g_array_set_clear_func(items, clear_item);
    g_autoptr(GPtrArray) steady = hashed_fields_steady(difference->archive, difference->endpoint, hashed);
    for (guint i = 0; i < hashed->len && items->len < steady->len; i++) {
        const char *text = hashed->pdata[i];
        if (text != steady->pdata[items->len])
            continue;
        HashedField field = hashed_field_read(text);
        const char *name = clear ? g_array_index(clear, BodyField, i).name : NULL;
        Item item = {g_strdup_printf("%.*s%s", (int)(text + field.name_bytes - field.keys), field.keys, field.call),
                     g_strdup(field.keys), name ? g_strdup(name + (*name == '/')) : NULL, field.role == BODY_OPERATION};
        g_array_append_val(items, item);
    }
    return items;
}

static GArray *query_items(const Difference *difference, const RequestParts *parts)
{
    g_autoptr(GArray) fields = request_parts_fields(difference->archive, parts);
    g_autoptr(GPtrArray) hashed = request_body_hash_each(difference->archive, fields);
    GArray *items = field_items(difference, hashed, fields);
    for (guint i = 0; i < parts->params->len && !fields->len; i++) {
        const QueryParam *param = &g_array_index(parts->params, QueryParam, i);
        if (request_param_is_volatile(difference->archive, parts->endpoint, param))
            continue;
        Item item = {g_strdup(param->name), g_strconcat(param->name, "=", param->value, NULL), g_strdup(param->name),
                     false};
        g_array_append_val(items, item);
    }
    return items;
}

Difference *difference_new(const Archive *archive, const SiteRequest *request)
{
    g_autofree char *url = site_request_url(request);
    g_autoptr(RequestParts) parts = request_parts_new(archive, url);
    g_autoptr(GArray) fields = request_body_fields(request->content_type, request->body);
    g_autoptr(GPtrArray) hashed = request_body_hash_each(archive, fields);
    Difference *difference = g_new(Difference, 1);
    *difference = (Difference){.archive = archive,
                               .request = request,
                               .endpoint = g_strdup(parts->endpoint),
                               .has_body = request->body && g_bytes_get_size(request->body),
                               .has_fields = fields->len > 0};
    difference->query = query_items(difference, parts);
    difference->body = field_items(difference, hashed, fields);
    if (difference->has_body)
        difference->body_hash = request_hash_normal_body(archive, request->content_type, request->body);
    return difference;
}

void difference_free(Difference *difference)
{
    g_free(difference->endpoint);
    g_array_unref(difference->query);
    g_array_unref(difference->body);
    g_free(difference->body_hash);
    g_free(difference);
}

/* Items that differ in one way. */
typedef struct {
    const char *names[MOST_NAMES];
    guint named, count;
} Tally;

enum { CHANGED, ADDED, DROPPED, WAYS };

static guint tally_add(Tally *tally, const Item *item)
{
    tally->count++;
    if (item->name && *item->name && tally->named < MOST_NAMES)
        tally->names[tally->named++] = item->name;
    return item->names_operation ? COST_OPERATION : COST_ITEM;
}

static char *tally_clause(const Tally *tally, const char *noun, const char *const verbs[2])
{
    bool is_several = tally->count > 1;
    GString *clause = g_string_new(NULL);
    if (!tally->named)
        g_string_printf(clause, "%u ", tally->count);
    g_string_append_printf(clause, "%s%s", noun, is_several ? "s" : "");
    for (guint i = 0; i < tally->named; i++) {
        g_autofree char *name = log_printable(tally->names[i]);
        g_autofree char *valid = g_utf8_make_valid(name, MIN((gssize)strlen(name), MAX_NAME_CHARS));
        g_string_append_printf(clause, "%s '%s'", i ? "," : "", valid);
    }
    if (tally->named && tally->count > tally->named)
        g_string_append_printf(clause, " and %u more", tally->count - tally->named);
    g_string_append_printf(clause, " %s", verbs[is_several]);
    return g_string_free(clause, FALSE);
}

static GHashTable *set_of(const GArray *items, bool pairs)
{
    GHashTable *set = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < items->len; i++)
        g_hash_table_add(set, pairs ? g_array_index(items, Item, i).pair : g_array_index(items, Item, i).place);
    return set;
}

static guint compare_items(const GArray *asked, const GArray *recorded, const char *noun, GPtrArray *clauses)
{
    static const char *const verbs[WAYS][2] = {
        {"differs", "differ"}, {"is new", "are new"}, {"is missing", "are missing"}};
    g_autoptr(GHashTable) recorded_places = set_of(recorded, false), recorded_pairs = set_of(recorded, true);
    g_autoptr(GHashTable) asked_pairs = set_of(asked, true), changed = g_hash_table_new(g_str_hash, g_str_equal);
    Tally tallies[WAYS] = {0};
    guint cost = 0;
    for (guint i = 0; i < asked->len; i++) {
        const Item *item = &g_array_index(asked, Item, i);
        if (!g_hash_table_contains(recorded_pairs, item->pair) && g_hash_table_add(changed, item->place))
            cost += tally_add(&tallies[g_hash_table_contains(recorded_places, item->place) ? CHANGED : ADDED], item);
    }
    for (guint i = 0; i < recorded->len; i++) {
        const Item *item = &g_array_index(recorded, Item, i);
        if (!g_hash_table_contains(asked_pairs, item->pair) && g_hash_table_add(changed, item->place))
            cost += tally_add(&tallies[DROPPED], item);
    }
    if (clauses && cost >= COST_OPERATION)
        g_ptr_array_add(clauses, g_strdup("it is another operation"));
    for (size_t way = 0; clauses && way < WAYS; way++)
        if (tallies[way].count)
            g_ptr_array_add(clauses, tally_clause(&tallies[way], noun, verbs[way]));
    return cost;
}

/* For bodies that cannot be compared field by field. NULL if they are the same. */
static const char *whole_body_clause(const Difference *difference, const Entry *entry)
{
    if (!difference->has_body)
        return entry->has_request_body ? "the recorded request had a body" : NULL;
    if (!entry->has_request_body)
        return "the recorded request had no body";
    if (!entry->request_hash)
        return "the recorded request's body was not seen";
    return g_strcmp0(entry->request_normal_hash, difference->body_hash) != 0 ? "the body differs" : NULL;
}

static guint compare_bodies(const Difference *difference, const Entry *entry, GPtrArray *clauses)
{
    if (difference->has_fields && entry->request_fields->len) {
        g_autoptr(GArray) recorded = field_items(difference, entry->request_fields, NULL);
        return compare_items(difference->body, recorded, "body field", clauses);
    }
    const char *clause = whole_body_clause(difference, entry);
    if (clause && clauses)
        g_ptr_array_add(clauses, g_strdup(clause));
    return clause ? COST_BODY : 0;
}

guint difference_measure(const Difference *difference, const Entry *entry, GPtrArray *clauses)
{
    bool same_method = g_str_equal(entry->method, difference->request->method);
    if (!same_method && clauses)
        g_ptr_array_add(clauses, g_strdup_printf("it was recorded with %s", entry->method));
    g_autoptr(RequestParts) parts = request_parts_new(difference->archive, entry->url);
    g_autoptr(GArray) query = query_items(difference, parts);
    guint cost = compare_items(difference->query, query, "query parameter", clauses);
    return cost + (same_method ? compare_bodies(difference, entry, clauses) : COST_METHOD);
}
