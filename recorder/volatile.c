#include "recorder/volatile.h"

#include "archives/operation.h"
#include "archives/request.h"
#include "archives/request_body.h"
#include "recorder/counters.h"

#include <string.h>

/* One request of one load. It owns nothing. */
typedef struct {
    const char *url;
    const char *content_type;
    GBytes *body; /* NULL if there is none, or it was not seen */
} Sent;

/* What one load gave for each name: from "endpoint?name" to the set of its values. */
typedef GHashTable Values;

static GHashTable *table_new(GDestroyNotify free_value)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
}

static void note_value(Values *values, const RequestParts *parts, const char *name, const char *value)
{
    g_autofree char *key = g_strconcat(parts->endpoint, "?", name, NULL);
    GHashTable *set = g_hash_table_lookup(values, key);
    if (!set)
        g_hash_table_insert(values, g_steal_pointer(&key), set = table_new(NULL));
    g_hash_table_add(set, g_strdup(value));
}

/* The names of the parameters that say what is called. */
static GHashTable *find_operation_params(const Sent *sent)
{
    const char *query = strchr(sent->url, '?');
    g_autoptr(GArray) fields = request_form_fields(query ? query + 1 : "");
    GHashTable *names = table_new(NULL);
    for (guint i = 0; i < fields->len; i++)
        if (g_array_index(fields, BodyField, i).role == BODY_OPERATION)
            g_hash_table_add(names, g_strdup(g_array_index(fields, BodyField, i).name));
    return names;
}

static bool has_bare_number(const RequestParts *parts)
{
    for (guint i = 0; i < parts->params->len; i++) {
        const QueryParam *param = &g_array_index(parts->params, QueryParam, i);
        if (!*param->name && strpbrk(param->value, G_CSET_DIGITS))
            return true;
    }
    return false;
}

static void note_plain_params(G_GNUC_UNUSED const Archive *archive, const Sent *sent, RequestParts *parts,
                              Values *values)
{
    g_autoptr(GHashTable) operation_params = find_operation_params(sent);
    bool has_number = has_bare_number(parts);
    for (guint i = 0; i < parts->params->len; i++) {
        const QueryParam *param = &g_array_index(parts->params, QueryParam, i);
        /* As in ?users&1699999, where the words must not outvote the time. */
        bool is_label = !*param->name && has_number && !strpbrk(param->value, G_CSET_DIGITS);
        if (!is_label && !request_param_is_json(param) && !g_hash_table_contains(operation_params, param->name))
            note_value(values, parts, param->name, param->value);
    }
}

static void note_data(const Archive *archive, const GArray *fields, const RequestParts *parts, Values *values)
{
    g_autoptr(GPtrArray) hashed = request_body_hash_each(archive, fields);
    for (guint i = 0; i < hashed->len; i++) {
        HashedField field = hashed_field_read(hashed->pdata[i]);
        g_autofree char *name = g_strndup(hashed->pdata[i], field.name_bytes);
        g_autofree char *value = g_strndup(field.value, (size_t)(field.call - field.value));
        if (field.role == BODY_DATA)
            note_value(values, parts, name, value);
    }
}

static void note_fields(const Archive *archive, const Sent *sent, RequestParts *parts, Values *values)
{
    g_autoptr(GArray) in_query = request_parts_fields(archive, parts);
    g_autoptr(GArray) in_body = request_body_fields(sent->content_type, sent->body);
    note_data(archive, in_query, parts, values);
    note_data(archive, in_body, parts, values);
}

/* What still changes once its volatile fields are left out changes its very shape, as a list of events does. */
static void note_json_params(const Archive *archive, G_GNUC_UNUSED const Sent *sent, RequestParts *parts,
                             Values *values)
{
    g_autoptr(GArray) fields = request_parts_fields(archive, parts);
    if (operation_is_named(fields))
        return;
    g_autofree char *key = request_parts_key(archive, "", parts);
    for (guint i = 0; i < parts->params->len; i++) {
        const QueryParam *param = &g_array_index(parts->params, QueryParam, i);
        if (request_param_is_json(param))
            note_value(values, parts, param->name, key);
    }
}

static void note_whole_body(const Archive *archive, const Sent *sent, RequestParts *parts, Values *values)
{
    g_autoptr(GArray) fields = request_body_fields(sent->content_type, sent->body);
    if (!sent->body || operation_is_named(fields))
        return;
    g_autofree char *key = request_body_key(archive, sent->url, sent->content_type, sent->body);
    note_value(values, parts, REQUEST_BODY_WHOLE, key);
}

/* Each value of a volatile parameter, with the calls that it stood in. */
static void note_param_uses(const Archive *archive, G_GNUC_UNUSED const Sent *sent, RequestParts *parts, Values *values)
{
    g_autofree char *key = request_parts_key(archive, "", parts);
    g_autofree char *call = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
    for (guint i = 0; i < parts->params->len; i++) {
        const QueryParam *param = &g_array_index(parts->params, QueryParam, i);
        g_autofree char *pair = g_strconcat(param->name, "=", param->value, NULL);
        if (request_param_is_volatile(archive, parts->endpoint, param))
            note_value(values, parts, pair, call);
    }
}

static void note_uses(const Archive *archive, const GArray *fields, const RequestParts *parts, Values *values)
{
    g_autoptr(GPtrArray) hashed = request_body_hash_each(archive, fields);
    g_autofree char *call = hashed_fields_key(archive, parts->endpoint, hashed);
    for (guint i = 0; i < hashed->len; i++) {
        const char *text = hashed->pdata[i];
        HashedField field = hashed_field_read(text);
        g_autofree char *name = g_strndup(text, field.name_bytes), *pair = g_strndup(text, (size_t)(field.call - text));
        if (field.role == BODY_DATA && archive_field_is_volatile(archive, parts->endpoint, name))
            note_value(values, parts, pair, call);
    }
}

static void note_field_uses(const Archive *archive, const Sent *sent, RequestParts *parts, Values *values)
{
    g_autoptr(GArray) in_query = request_parts_fields(archive, parts);
    g_autoptr(GArray) in_body = request_body_fields(sent->content_type, sent->body);
    note_uses(archive, in_query, parts, values);
    note_uses(archive, in_body, parts, values);
}

typedef struct {
    void (*note)(const Archive *archive, const Sent *sent, RequestParts *parts, Values *values);
    void (*add)(Archive *archive, const char *endpoint, const char *name);
    bool finds_exceptions; /* it adds what never changed, rather than what did */
} Pass;

/* Each looks at what the ones before it have left. */
static const Pass passes[] = {
    {note_plain_params, archive_add_volatile_param, false}, {note_fields, archive_add_volatile_field, false},
    {note_json_params, archive_add_volatile_param, false},  {note_whole_body, archive_add_volatile_field, false},
    {note_param_uses, archive_add_volatile_param, true},    {note_field_uses, archive_add_volatile_field, true},
};

static Values *gather_values(const Archive *archive, const Pass *pass, const GArray *load)
{
    Values *values = table_new((GDestroyNotify)g_hash_table_unref);
    for (guint i = 0; i < load->len; i++) {
        const Sent *sent = &g_array_index(load, Sent, i);
        g_autoptr(RequestParts) parts = request_parts_new(archive, sent->url);
        pass->note(archive, sent, parts, values);
    }
    return values;
}

static guint count_kept(GHashTable *before, GHashTable *after)
{
    guint kept = 0;
    GHashTableIter values;
    g_hash_table_iter_init(&values, after);
    for (void *value; g_hash_table_iter_next(&values, &value, NULL);)
        kept += g_hash_table_contains(before, value) ? 1 : 0;
    return kept;
}

static void add_found(Archive *archive, const Pass *pass, const char *key)
{
    g_autofree char *endpoint = g_strndup(key, strcspn(key, "?"));
    pass->add(archive, endpoint, key + strlen(endpoint) + 1);
}

/* `gathered` has the Values of each load. */
static void add_changed(Archive *archive, const Pass *pass, const GPtrArray *gathered)
{
    /* Each name's values in the latest load that had it. */
    g_autoptr(GHashTable) latest = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < gathered->len; i++) {
        GHashTableIter each;
        g_hash_table_iter_init(&each, gathered->pdata[i]);
        for (void *key, *values; g_hash_table_iter_next(&each, &key, &values);) {
            GHashTable *before = g_hash_table_lookup(latest, key);
            if (before && 2 * count_kept(before, values) <= MIN(g_hash_table_size(before), g_hash_table_size(values)))
                add_found(archive, pass, key);
            g_hash_table_insert(latest, key, values);
        }
    }
}

static void add_unchanged(Archive *archive, const Pass *pass, const GPtrArray *gathered)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, gathered->pdata[0]);
    for (void *key, *first; g_hash_table_iter_next(&each, &key, &first);) {
        bool is_same = true;
        for (guint i = 1; is_same && i < gathered->len; i++) {
            GHashTable *other = g_hash_table_lookup(gathered->pdata[i], key);
            is_same = other && count_kept(first, other) == MAX(g_hash_table_size(first), g_hash_table_size(other));
        }
        if (is_same)
            add_found(archive, pass, key);
    }
}

/* `loads` has a GArray of Sent for each load. */
static void learn_pass(Archive *archive, const Pass *pass, const GPtrArray *loads)
{
    /* All are read before any is added, so that each load is read alike. */
    g_autoptr(GPtrArray) gathered = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    for (guint i = 0; i < loads->len; i++)
        g_ptr_array_add(gathered, gather_values(archive, pass, loads->pdata[i]));
    if (!pass->finds_exceptions)
        add_changed(archive, pass, gathered);
    else if (gathered->len > 1)
        add_unchanged(archive, pass, gathered);
}

static void learn(Archive *archive, const GPtrArray *loads, void (*list_sent)(const void *load, GArray *sent))
{
    g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint i = 0; i < loads->len; i++) {
        g_ptr_array_add(lists, g_array_new(FALSE, FALSE, sizeof(Sent)));
        list_sent(loads->pdata[i], lists->pdata[i]);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(passes); i++)
        learn_pass(archive, &passes[i], lists);
}

static void list_requests(const void *data, GArray *sent)
{
    const Load *load = data;
    for (guint i = 0; i < load->requests->len; i++) {
        const LoadRequest *request = load->requests->pdata[i];
        if (capture_reaches_server(request))
            g_array_append_vals(sent, &(Sent){request->url, request->request_content_type, request->request_body}, 1);
    }
}

static void list_urls(const void *data, GArray *sent)
{
    const GPtrArray *urls = data;
    for (guint i = 0; i < urls->len; i++)
        g_array_append_vals(sent, &(Sent){.url = urls->pdata[i]}, 1);
}

void volatile_learn(Archive *archive, const GPtrArray *loads)
{
    learn(archive, loads, list_requests);
    /* Last, as their values are in every load and would be taken for exceptions. */
    for (guint i = 0; i < loads->len; i++)
        counters_learn(archive, loads->pdata[i]);
}

void volatile_learn_urls(Archive *archive, const GPtrArray *urls_by_load)
{
    learn(archive, urls_by_load, list_urls);
}
