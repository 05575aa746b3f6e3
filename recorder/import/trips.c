#include "recorder/import/trips.h"

#include "archives/socket.h"
#include "base/url.h"
#include "browser/sockets.h"
#include "recorder/capture.h"
#include "recorder/import/steps.h"

#include <math.h>
#include <string.h>

enum { BROWSER_CONNECTIONS = 6 };

/* When each of an origin's connections can next take a request. */
typedef struct {
    double free_ms[BROWSER_CONNECTIONS];
} Lanes;

typedef struct {
    Trips *trips;
    const Visit *visit;
    GHashTable *lanes;    /* origin to Lanes * */
    GHashTable *answered; /* the URLs that have had a body */
} Converter;

/* fmax takes NAN for absent. */
static double known(double value)
{
    return fmax(value, 0);
}

static double start_ms_of(const Converter *converter, const HarEntry *entry)
{
    double ms = entry->started_ms - converter->visit->first->started_ms;
    return isnan(ms) ? 0 : ms;
}

static double setup_ms(const HarTimings *timings)
{
    return known(timings->blocked_ms) + known(timings->dns_ms) + known(timings->tcp_ms) + known(timings->tls_ms);
}

bool trip_is_timed(const Trip *trip)
{
    return trip->request && trip->request->on_network && trip->request->status && !isnan(trip->entry->timings.wait_ms);
}

bool trip_is_multiplexed(const Trip *trip)
{
    return trip->entry->protocol && !g_str_has_prefix(trip->entry->protocol, "http/1");
}

/* Playwright leaves out how long a request waited for a connection. Without that wait, downloads that took turns would
 * seem to have shared the link, and it would seem faster than it was. */
static double wait_for_lane(const Converter *converter, const Trip *trip, double ready_ms)
{
    g_autofree char *origin = url_origin(trip->entry->url);
    Lanes *lanes = g_hash_table_lookup(converter->lanes, origin);
    if (!lanes)
        g_hash_table_insert(converter->lanes, g_steal_pointer(&origin), lanes = g_new0(Lanes, 1));
    const HarTimings *timings = &trip->entry->timings;
    double *lane_ms = lanes->free_ms;
    if (trip_is_multiplexed(trip)) {
        *lane_ms = isnan(timings->tcp_ms) ? *lane_ms : ready_ms;
        return fmax(ready_ms, *lane_ms);
    }
    for (int i = 1; i < BROWSER_CONNECTIONS; i++)
        lane_ms = lanes->free_ms[i] < *lane_ms ? &lanes->free_ms[i] : lane_ms;
    double sent_ms = fmax(ready_ms, *lane_ms);
    *lane_ms = sent_ms + timings->wait_ms + known(timings->receive_ms);
    return sent_ms;
}

static void set_times(const Converter *converter, const Trip *trip, LoadRequest *request)
{
    const HarTimings *timings = &trip->entry->timings;
    request->start_ms = start_ms_of(converter, trip->entry);
    request->sent_ms = request->start_ms + setup_ms(timings) + known(timings->send_ms);
    if (converter->trips->dialect == HAR_PLAYWRIGHT && trip_is_timed(trip) && request->start_ms >= 0)
        request->sent_ms = wait_for_lane(converter, trip, request->sent_ms);
    request->first_byte_ms = request->status ? request->sent_ms + timings->wait_ms : NAN;
    request->end_ms =
        request->sent_ms + (request->status ? timings->wait_ms : known(timings->wait_ms)) + known(timings->receive_ms);
}

static void clear_header(void *header)
{
    g_free(((LoadHeader *)header)->name);
    g_free(((LoadHeader *)header)->value);
}

static GArray *copy_headers(const GArray *headers)
{
    GArray *copy = g_array_new(FALSE, FALSE, sizeof(LoadHeader));
    g_array_set_clear_func(copy, clear_header);
    for (guint i = 0; i < headers->len; i++) {
        const Header *header = &g_array_index(headers, Header, i);
        g_array_append_vals(copy, &(LoadHeader){g_strdup(header->name), g_strdup(header->value)}, 1);
    }
    return copy;
}

/* A request that the client saw fail is replayed as a failure. Of any other without an answer, nothing is known. */
static void set_outcome(const HarEntry *entry, LoadRequest *request)
{
    request->status = entry->status >= 200 ? entry->status : 0;
    if (!entry->status && entry->failure) {
        bool was_cancelled = strcasestr(entry->failure, "abort") || strcasestr(entry->failure, "cancel");
        request->failure = g_strdup(was_cancelled ? "net::ERR_ABORTED" : "net::ERR_FAILED");
    } else if (!request->status) {
        request->body_failure = entry->status
                                    ? g_strdup_printf("the HAR has only the interim status %d for it", entry->status)
                                    : g_strdup("the HAR has no response to it");
    } else if (entry->body) {
        request->body = g_bytes_ref(entry->body);
    } else if (capture_is_beacon(request) && entry->status / 100 == 2 && entry->status != 204) {
        /* Browsers keep no answer to a beacon and no page reads one, so it is no gap. But it was not empty. */
        request->status = 0;
        request->failure = g_strdup("net::ERR_FAILED");
    } else {
        request->body_failure = g_strdup(entry->lack);
    }
}

/* A body that the browser had already, as after a 304, did not come again. */
static double wire_bytes_of(const HarEntry *entry)
{
    enum { USUAL_HEADER_BYTES = 200 };
    double header_bytes = isnan(entry->header_bytes) ? USUAL_HEADER_BYTES : entry->header_bytes;
    if (entry->status == 304 || g_str_equal(entry->method, "HEAD"))
        return header_bytes;
    double bytes = fmin(entry->transfer_bytes > 0 ? entry->transfer_bytes : NAN, header_bytes + entry->encoded_bytes);
    return bytes <= ARCHIVE_MAX_BODY_BYTES ? bytes : NAN;
}

static void add_request(const Converter *converter, Trip *trip)
{
    const HarEntry *entry = trip->entry;
    LoadRequest *request = g_new(LoadRequest, 1);
    /* A replay's cache answers a repeat by itself, but starts empty. */
    bool is_repeat = entry->from_cache && g_str_equal(entry->method, "GET") && entry != converter->visit->page &&
                     g_hash_table_contains(converter->answered, entry->url);
    *request = (LoadRequest){.method = g_strdup(entry->method),
                             .url = g_strdup(entry->url),
                             .type = g_strdup(entry->type),
                             .is_page = entry == converter->visit->page,
                             .priority = g_strdup(entry->priority),
                             .initiator_url = g_strdup(entry->initiator_url),
                             .on_network = !is_repeat && !har_header(entry->headers, "non-authoritative-reason"),
                             .protocol = g_strdup(entry->protocol),
                             .headers = copy_headers(entry->headers),
                             .header_bytes = (uint64_t)known(entry->header_bytes),
                             .transfer_bytes = (uint64_t)known(entry->transfer_bytes),
                             .has_request_body = entry->has_request_body,
                             .request_body = entry->request_body ? g_bytes_ref(entry->request_body) : NULL,
                             .request_content_type = g_strdup(entry->request_type)};
    g_ptr_array_add(converter->trips->load->requests, request);
    trip->request = request;
    trip->wire_bytes = wire_bytes_of(entry);
    set_outcome(entry, request);
    set_times(converter, trip, request);
    if (request->status && request->body && g_bytes_get_size(request->body) && g_str_equal(entry->method, "GET"))
        g_hash_table_add(converter->answered, entry->url);
}

static void add_socket(const Converter *converter, const HarEntry *entry)
{
    LoadSocket *socket = load_add_socket(converter->trips->load, entry->url);
    const char *extensions = har_header(entry->headers, "sec-websocket-extensions");
    socket->offered_protocols = g_strdup(har_header(entry->request_headers, "sec-websocket-protocol"));
    socket->protocol = g_strdup(har_header(entry->headers, "sec-websocket-protocol"));
    socket->compressed = extensions && strstr(extensions, "permessage-deflate");
    socket->status = entry->status == 200 ? SOCKET_OPENED : entry->status; /* 200 opens one on HTTP/2 */
    socket->failed = !entry->has_messages;
    socket->header_bytes = (uint32_t)known(entry->header_bytes);
    double start_ms = start_ms_of(converter, entry), sent_ms = start_ms + setup_ms(&entry->timings);
    /* Chrome's wait is all of the socket's life, but the handshake was over by the first message. */
    double answered_ms = sent_ms + (entry->messages->len ? entry->timings.wait_ms : 0), at_ms = start_ms;
    for (guint i = 0; i < entry->messages->len; i++) {
        const HarMessage *message = &g_array_index(entry->messages, HarMessage, i);
        at_ms = fmax(at_ms, start_ms + message->at_ms - entry->started_ms);
        answered_ms = fmin(answered_ms, at_ms);
        load_socket_add_message(socket, message->from_client, 1000 * at_ms, message->binary, message->payload);
    }
    socket->sent_us = 1000 * fmin(sent_ms, answered_ms);
    socket->answered_us = 1000 * answered_ms;
}

/* Chrome refuses a list that is not of language tags. */
static char *languages_of(const HarEntry *entry)
{
    const char *accepted = har_header(entry->request_headers, "accept-language");
    g_autoptr(GRegex) weights = g_regex_new("\\s|;[^,]*", G_REGEX_RAW, 0, NULL);
    g_autofree char *tags = accepted ? g_regex_replace_literal(weights, accepted, -1, 0, "", 0, NULL) : NULL;
    bool is_list = tags && g_regex_match_simple("^([a-z]{2,3}(-[a-z0-9]{2,8}){0,2}(,(?!$)|$)){1,20}$", tags,
                                                G_REGEX_RAW | G_REGEX_CASELESS, 0);
    return is_list ? g_steal_pointer(&tags) : NULL;
}

static void clear_trip(void *trip)
{
    g_free(((Trip *)trip)->host);
}

Trips *trips_new(const Har *har, const Visit *visit)
{
    Trips *trips = g_new(Trips, 1);
    *trips = (Trips){load_new(), har->dialect, g_array_new(FALSE, FALSE, sizeof(Trip)),
                     g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref), 0};
    g_array_set_clear_func(trips->list, clear_trip);
    Load *load = trips->load;
    load->final_url = g_strdup(visit->final_url);
    load->ttfb_ms = load->fcp_ms = load->lcp_ms = load->load_ms = NAN;
    load->clock_ms = visit->first->started_ms;
    load->languages = languages_of(visit->first);

    g_autoptr(GHashTable) lanes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) answered = g_hash_table_new(g_str_hash, g_str_equal);
    Converter converter = {trips, visit, lanes, answered};
    for (guint i = 0; i < visit->entries->len; i++) {
        const HarEntry *entry = visit->entries->pdata[i];
        Trip trip = {.entry = entry, .host = url_host(entry->url), .wire_bytes = NAN};
        if (entry->is_socket)
            add_socket(&converter, entry);
        else
            add_request(&converter, &trip);
        g_array_append_val(trips->list, trip);
    }
    import_add_credentials(trips);
    return trips;
}

void trips_free(Trips *trips)
{
    load_free(trips->load);
    g_array_unref(trips->list);
    g_ptr_array_unref(trips->pauses);
    g_free(trips);
}
