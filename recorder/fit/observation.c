#include "recorder/fit/observation.h"

#include "base/url.h"
#include "shaper/units.h"

#include <math.h>
#include <string.h>

enum { FULL_READ_BYTES = 1200 };

bool is_static_type(const char *type)
{
    static const char *const types[] = {"Script", "Stylesheet", "Font", "Image", NULL};
    return type && g_strv_contains(types, type);
}

double link_bytes_of(double bytes)
{
    return bytes + PACKET_HEADER_BYTES * ceil(bytes / SEGMENT_BYTES);
}

/* Both kinds of element start with their time. */
static guint count_until(const GArray *array, double at_us)
{
    size_t size = g_array_get_element_size((GArray *)array);
    guint low = 0, high = array->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (*(const double *)(const void *)(array->data + middle * size) <= at_us)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

guint chunks_until(const GArray *chunks, double at_us)
{
    return count_until(chunks, at_us);
}

double chunks_time_us(const GArray *chunks, uint64_t bytes)
{
    uint64_t so_far = 0;
    for (guint i = 0; i < chunks->len; i++)
        if ((so_far += chunk_at(chunks, i)->bytes) >= bytes)
            return chunk_at(chunks, i)->at_us;
    return NAN;
}

double observation_link_bytes(const Observation *observation, double at_us)
{
    guint count = count_until(observation->arrivals, at_us);
    return count ? g_array_index(observation->arrivals, Arrival, count - 1).link_bytes_so_far : 0;
}

double observation_rate_mbps(const Observation *observation, double from_us, double to_us)
{
    return 8 * (observation_link_bytes(observation, to_us) - observation_link_bytes(observation, from_us)) /
           (to_us - from_us);
}

bool observation_was_busy(const Observation *observation, double from_us, double to_us)
{
    double since_us = to_us - (to_us - from_us) / 4;
    return observation_link_bytes(observation, to_us - 1) - observation_link_bytes(observation, since_us) >
           2 * PACKET_BYTES;
}

const WireChunk *hello_answer(const WireConnection *connection)
{
    guint index = chunks_until(connection->reads, connection->hello_us);
    return !isnan(connection->hello_us) && index < connection->reads->len ? chunk_at(connection->reads, index) : NULL;
}

/* Goes back from the read that completed the headers, over the full packets that gave no plaintext. */
static WireChunk first_read(const WireRequest *request)
{
    const GArray *reads = request->connection->reads, *records = request->connection->records;
    guint count = chunks_until(reads, request->headers_us);
    if (!count)
        return (WireChunk){request->headers_us, 0};
    guint first = count - 1;
    guint earlier_records = chunks_until(records, chunk_at(reads, first)->at_us);
    double since_us = fmax(request->sent_us, earlier_records ? chunk_at(records, earlier_records - 1)->at_us : 0);
    while (records->len && first > 0 && chunk_at(reads, first - 1)->at_us > since_us &&
           chunk_at(reads, first - 1)->bytes >= FULL_READ_BYTES)
        first--;
    return *chunk_at(reads, first);
}

static void free_exchange(void *data)
{
    Exchange *exchange = data;
    g_free(exchange->host);
    g_clear_pointer(&exchange->pauses, g_array_unref);
    g_array_unref(exchange->model_data);
    g_free(exchange);
}

/* A player reads a range at its own pace, so gaps in one are not the server's. */
static bool is_file(const WireRequest *request, const LoadRequest *page)
{
    return (is_static_type(page->type) || request->status == 206) && g_str_equal(request->method, "GET");
}

static void add_exchange(Observation *observation, const WireRequest *request, const LoadRequest *page)
{
    char *host = request->connection ? url_host(request->url) : NULL;
    if (!host)
        return;
    WireChunk first = first_read(request);
    Exchange *exchange = g_new(Exchange, 1);
    *exchange = (Exchange){.observation = observation,
                           .wire = request,
                           .page = page,
                           .host = host,
                           .is_static = !page || is_file(request, page),
                           .first_byte_us = first.at_us,
                           .first_packet_bytes = MIN(first.bytes, SEGMENT_BYTES),
                           .model_data = g_array_new(FALSE, FALSE, sizeof(WireChunk))};
    for (guint i = 0; i < request->data->len; i++)
        exchange->body_bytes += chunk_at(request->data, i)->bytes;
    exchange->whole_bytes = exchange->body_bytes;
    exchange->is_ping = !page && request->status == 206 && exchange->body_bytes == 1;
    g_ptr_array_add(observation->exchanges, exchange);
    if (page)
        g_hash_table_insert(observation->by_request, (void *)page, exchange);
}

static int compare_arrivals(const void *left, const void *right)
{
    const Arrival *a = left, *b = right;
    return (a->at_us > b->at_us) - (a->at_us < b->at_us);
}

static void gather_arrivals(Observation *observation)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < observation->exchanges->len; i++) {
        Exchange *exchange = observation->exchanges->pdata[i];
        WireConnection *connection = exchange->wire->connection;
        if (!g_hash_table_add(seen, connection))
            continue;
        g_ptr_array_add(observation->openers, exchange);
        for (guint r = 0; r < connection->reads->len; r++) {
            const WireChunk *read = chunk_at(connection->reads, r);
            g_array_append_val(observation->arrivals,
                               ((Arrival){read->at_us, link_bytes_of(read->bytes), 0, connection}));
        }
    }
    g_array_sort(observation->arrivals, compare_arrivals);
    double so_far = 0;
    for (guint i = 0; i < observation->arrivals->len; i++) {
        Arrival *arrival = &g_array_index(observation->arrivals, Arrival, i);
        arrival->link_bytes_so_far = so_far += arrival->link_bytes;
    }
}

static Observation *new_observation(bool is_probe)
{
    Observation observation = {.is_probe = is_probe,
                               .exchanges = g_ptr_array_new_with_free_func(free_exchange),
                               .by_request = g_hash_table_new(NULL, NULL),
                               .openers = g_ptr_array_new(),
                               .arrivals = g_array_new(FALSE, FALSE, sizeof(Arrival))};
    return g_memdup2(&observation, sizeof observation);
}

static GQueue *requests_like(GHashTable *table, const char *method, const char *url)
{
    g_autofree char *key = g_strdup_printf("%s %.*s", method, (int)strcspn(url, "#"), url);
    GQueue *queue = g_hash_table_lookup(table, key);
    if (!queue)
        g_hash_table_insert(table, g_steal_pointer(&key), queue = g_queue_new());
    return queue;
}

static int compare_sent(const void *left, const void *right)
{
    const LoadRequest *a = *(LoadRequest *const *)left, *b = *(LoadRequest *const *)right;
    double a_ms = fmax(a->start_ms, a->sent_ms), b_ms = fmax(b->start_ms, b->sent_ms);
    return (a_ms > b_ms) - (a_ms < b_ms);
}

/* Passes over the attempts that had failed by `sent_ms`, and so were never sent. */
static const LoadRequest *take_next(GQueue *requests, double sent_ms)
{
    const LoadRequest *request = g_queue_pop_head(requests);
    while (request && request->failure && !request->status && request->end_ms < sent_ms)
        request = g_queue_pop_head(requests);
    return request;
}

Observation *observation_of_load(const Load *load)
{
    g_autoptr(GHashTable) unmatched =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
    /* A call that waits for a preflight or a connection is overtaken by later ones to the same URL. */
    g_autoptr(GPtrArray) by_sending = g_ptr_array_new();
    g_ptr_array_extend(by_sending, load->requests, NULL, NULL);
    g_ptr_array_sort(by_sending, compare_sent);
    for (guint i = 0; i < by_sending->len; i++) {
        LoadRequest *request = by_sending->pdata[i];
        if (request->on_network)
            g_queue_push_tail(requests_like(unmatched, request->method, request->url), request);
    }
    Observation *observation = new_observation(false);
    for (guint i = 0; load->wire && i < load->wire->requests->len; i++) {
        const WireRequest *request = load->wire->requests->pdata[i];
        GQueue *like = requests_like(unmatched, request->method, request->url);
        const LoadRequest *page =
            request->retried ? NULL : take_next(like, (request->sent_us - load->origin_us) / 1000);
        if (page)
            add_exchange(observation, request, page);
    }
    gather_arrivals(observation);
    return observation;
}

static const char *most_asked_url(const WireLog *probe)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    const char *url = NULL;
    guint most = 0;
    for (guint i = 0; i < probe->requests->len; i++) {
        const WireRequest *request = probe->requests->pdata[i];
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, request->url)) + 1;
        g_hash_table_insert(counts, request->url, GUINT_TO_POINTER(count));
        if (count > most) {
            most = count;
            url = request->url;
        }
    }
    return url;
}

Observation *observation_of_probe(const WireLog *probe)
{
    Observation *observation = new_observation(true);
    const char *url = most_asked_url(probe);
    for (guint i = 0; i < probe->requests->len; i++) {
        const WireRequest *request = probe->requests->pdata[i];
        if (g_strcmp0(request->url, url) == 0)
            add_exchange(observation, request, NULL);
    }
    /* The probe ends by cancelling downloads of the one file. */
    uint64_t file_bytes = 0;
    for (guint i = 0; i < observation->exchanges->len; i++)
        file_bytes = MAX(file_bytes, ((Exchange *)observation->exchanges->pdata[i])->body_bytes);
    for (guint i = 0; i < observation->exchanges->len; i++) {
        Exchange *exchange = observation->exchanges->pdata[i];
        const Exchange *first_download = observation->exchanges->pdata[0];
        if (!exchange->wire->complete && exchange->wire->connection == first_download->wire->connection)
            exchange->whole_bytes = file_bytes;
    }
    gather_arrivals(observation);
    return observation;
}

Observation *observation_of_survey(const WireLog *survey)
{
    Observation *observation = new_observation(true);
    observation->is_survey = true;
    for (guint i = 0; i < survey->requests->len; i++)
        add_exchange(observation, survey->requests->pdata[i], NULL);
    gather_arrivals(observation);
    return observation;
}

void observation_free(Observation *observation)
{
    if (!observation)
        return;
    g_ptr_array_unref(observation->exchanges);
    g_hash_table_unref(observation->by_request);
    g_ptr_array_unref(observation->openers);
    g_array_unref(observation->arrivals);
    g_free(observation);
}
