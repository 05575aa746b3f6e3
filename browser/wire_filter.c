#include "browser/wire_filter.h"

#include "base/url.h"

#include <math.h>

/* The requests for one method and URL: when ours left, and the log's, which may be another tab's too. */
typedef struct {
    GArray *ours_us;
    GQueue logged;
} Namesakes;

static void free_namesakes(void *data)
{
    Namesakes *namesakes = data;
    g_array_unref(namesakes->ours_us);
    g_queue_clear(&namesakes->logged);
    g_free(namesakes);
}

static Namesakes *namesakes_of(GHashTable *table, const char *method, const char *url)
{
    g_autofree char *key = g_strconcat(method, " ", url, NULL);
    Namesakes *namesakes = g_hash_table_lookup(table, key);
    if (!namesakes) {
        namesakes = g_new0(Namesakes, 1);
        namesakes->ours_us = g_array_new(false, false, sizeof(double));
        g_hash_table_insert(table, g_steal_pointer(&key), namesakes);
    }
    return namesakes;
}

static double distance_us(GQueue *logged, guint index, double at_us)
{
    return fabs(((const WireRequest *)g_queue_peek_nth(logged, index))->sent_us - at_us);
}

/* Each of ours takes the nearest in time, but leaves enough for those after it. */
static void claim(G_GNUC_UNUSED void *key, void *value, void *kept)
{
    Namesakes *namesakes = value;
    GQueue *logged = &namesakes->logged;
    for (guint i = 0; i < namesakes->ours_us->len && logged->length; i++) {
        double at_us = g_array_index(namesakes->ours_us, double, i);
        while (logged->length > namesakes->ours_us->len - i &&
               distance_us(logged, 1, at_us) < distance_us(logged, 0, at_us))
            g_queue_pop_head(logged);
        g_hash_table_add(kept, g_queue_pop_head(logged));
    }
}

static void keep_only(GPtrArray *array, GHashTable *kept)
{
    guint count = 0;
    for (guint i = 0; i < array->len; i++) {
        void *element = array->pdata[i];
        if (g_hash_table_contains(kept, element)) {
            array->pdata[i] = array->pdata[count];
            array->pdata[count++] = element;
        }
    }
    g_ptr_array_set_size(array, (int)count);
}

static uint64_t keep_requests(WireLog *log, GHashTable *kept)
{
    uint64_t others_bytes = 0;
    for (guint i = 0; i < log->requests->len; i++) {
        const WireRequest *request = log->requests->pdata[i];
        if (g_hash_table_contains(kept, request))
            g_hash_table_add(kept, request->connection);
        else
            for (guint chunk = 0; chunk < request->data->len; chunk++)
                others_bytes += g_array_index(request->data, WireChunk, chunk).bytes;
    }
    keep_only(log->requests, kept);
    keep_only(log->connections, kept);
    return others_bytes;
}

uint64_t wire_filter_by_load(WireLog *log, const Load *load)
{
    g_autoptr(GHashTable) table = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_namesakes);
    for (guint i = 0; i < load->requests->len; i++) {
        const LoadRequest *request = load->requests->pdata[i];
        double at_us = load->origin_us + 1000 * (isnan(request->sent_ms) ? request->start_ms : request->sent_ms);
        if (request->on_network)
            g_array_append_val(namesakes_of(table, request->method, request->url)->ours_us, at_us);
    }
    for (guint i = 0; i < log->requests->len; i++) {
        WireRequest *request = log->requests->pdata[i];
        g_queue_push_tail(&namesakes_of(table, request->method, request->url)->logged, request);
    }
    g_autoptr(GHashTable) kept = g_hash_table_new(NULL, NULL);
    g_hash_table_foreach(table, claim, kept);
    return keep_requests(log, kept);
}

void wire_filter_by_origin(WireLog *log, const char *url)
{
    g_autofree char *own = url_origin(url);
    g_autoptr(GHashTable) kept = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < log->requests->len; i++) {
        WireRequest *request = log->requests->pdata[i];
        g_autofree char *origin = url_origin(request->url);
        if (g_strcmp0(origin, own) == 0)
            g_hash_table_add(kept, request);
    }
    /* A script may open connections and send nothing on them. */
    for (guint i = 0; i < log->connections->len; i++)
        if (((const WireConnection *)log->connections->pdata[i])->origin)
            g_hash_table_add(kept, log->connections->pdata[i]);
    keep_requests(log, kept);
}
