#include "recorder/counters.h"

#include "archives/operation.h"
#include "archives/request.h"
#include "archives/request_body.h"

/* One field at one endpoint. */
typedef struct {
    char *endpoint;
    GHashTable *names; /* as in Archive.volatile_fields: one for each operation */
    guint64 next;      /* the least value that it may have now */
    bool rises;
} Counter;

static void counter_free(void *data)
{
    Counter *counter = data;
    g_free(counter->endpoint);
    g_hash_table_unref(counter->names);
    g_free(counter);
}

static Counter *counter_of(GHashTable *counters, const char *endpoint, const char *path)
{
    g_autofree char *key = g_strconcat(endpoint, "?", path, NULL);
    Counter *counter = g_hash_table_lookup(counters, key);
    if (!counter) {
        counter = g_new(Counter, 1);
        *counter = (Counter){g_strdup(endpoint), g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL), 0, true};
        g_hash_table_insert(counters, g_steal_pointer(&key), counter);
    }
    return counter;
}

/* `calls` counts those of the load so far, which no counter can be past. */
static void note_request(const Archive *archive, const LoadRequest *request, guint64 *calls, GHashTable *counters)
{
    g_autoptr(GArray) fields = request_body_fields(request->request_content_type, request->request_body);
    *calls += fields->len ? MAX(g_array_index(fields, BodyField, fields->len - 1).call, 1) : 1;
    g_autoptr(RequestParts) parts = request_parts_new(archive, request->url);
    g_autoptr(GPtrArray) hashed = request_body_hash_each(archive, fields);
    for (guint i = 0; i < fields->len; i++) {
        const BodyField *field = &g_array_index(fields, BodyField, i);
        if (field->role != BODY_DATA || !*field->operation || body_field_key(field) != field->path ||
            !operation_key_may_count_calls(field->path))
            continue;
        Counter *counter = counter_of(counters, parts->endpoint, field->path);
        guint64 value = 0;
        counter->rises &=
            g_ascii_string_to_unsigned(field->value, 10, 0, *calls, &value, NULL) && value >= counter->next;
        counter->next = value + 1;
        g_hash_table_add(counter->names, g_strndup(hashed->pdata[i], hashed_field_read(hashed->pdata[i]).name_bytes));
    }
}

static void add_if_counter(G_GNUC_UNUSED void *key, void *data, void *archive)
{
    const Counter *counter = data;
    if (!counter->rises || g_hash_table_size(counter->names) < 2)
        return;
    GHashTableIter names;
    g_hash_table_iter_init(&names, counter->names);
    for (void *name; g_hash_table_iter_next(&names, &name, NULL);)
        archive_add_volatile_field(archive, counter->endpoint, name);
}

void counters_learn(Archive *archive, const Load *load)
{
    g_autoptr(GHashTable) counters = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, counter_free);
    guint64 calls = 0;
    for (guint i = 0; i < load->requests->len; i++)
        if (capture_reaches_server(load->requests->pdata[i]))
            note_request(archive, load->requests->pdata[i], &calls, counters);
    g_hash_table_foreach(counters, add_if_counter, archive);
}
