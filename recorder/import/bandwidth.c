/* A HAR says when each body began and ended, but not when its bytes came. So the evidence is a stretch of time with
 * whole downloads in it: the link was at least that fast. It was about that fast if the stretch lasted much longer than
 * TCP's slow start explains. */
#include "recorder/fit/observation.h"
#include "recorder/import/steps.h"
#include "shaper/link.h"

#include <math.h>

enum {
    MOST_DOWNLOADS = 300, /* in a stretch, which keeps the search linear */
    LEAST_BYTES = 24000,
    JITTER_MS = 25, /* a browser may be this late in noting a first byte */
    FULL_MS = 750,  /* a link that was the limit for this long, and for this many round trips, is measured */
    FULL_TRIPS = 5,
    OPEN_MS = 1000, /* a small body that took this long was a stream or a long poll */
};

typedef struct {
    const Trip *trip;
    double bytes;        /* on the link */
    double window_bytes; /* what slow start let its server send at once, when it began */
} Download;

typedef struct {
    const Download *first;
    double bytes, file_bytes, ms;
    guint connects;
} Stretch;

static int by_first_byte(const void *left, const void *right)
{
    double a = ((const Download *)left)->trip->request->first_byte_ms;
    double b = ((const Download *)right)->trip->request->first_byte_ms;
    return (a > b) - (a < b);
}

static GArray *list_downloads(const Trips *trips)
{
    GArray *downloads = g_array_new(FALSE, FALSE, sizeof(Download));
    for (guint i = 0; i < trips->list->len; i++) {
        const Trip *trip = trip_at(trips, i);
        double receive_ms = trip->entry->timings.receive_ms;
        bool was_open = receive_ms > OPEN_MS && trip->wire_bytes < LEAST_BYTES && !is_static_type(trip->entry->type);
        if (trip_is_timed(trip) && trip->group && !isnan(trip->wire_bytes + receive_ms) && !was_open)
            g_array_append_vals(downloads, &(Download){trip, link_bytes_of(trip->wire_bytes), 0}, 1);
    }
    g_array_sort(downloads, by_first_byte);
    /* The window grows by each byte that has come. */
    g_autoptr(GHashTable) last = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < downloads->len; i++) {
        Download *download = &g_array_index(downloads, Download, i);
        const Download *before = g_hash_table_lookup(last, download->trip->group);
        download->window_bytes =
            before ? before->window_bytes + before->bytes : download->trip->group->initial_window.value * PACKET_BYTES;
        g_hash_table_insert(last, download->trip->group, download);
    }
    return downloads;
}

static double mbps_of(double bytes, double ms)
{
    return 8 * bytes / (1000 * ms);
}

static double sure_mbps(const Stretch *stretch)
{
    return stretch->bytes >= LEAST_BYTES ? mbps_of(stretch->bytes, stretch->ms + JITTER_MS) : 0;
}

static Stretch find_fastest(const GArray *downloads)
{
    Stretch best = {0};
    for (guint i = 0; i < downloads->len; i++) {
        /* The record with the first headers had come when they were noted. */
        Stretch stretch = {&g_array_index(downloads, Download, i), .bytes = 0};
        stretch.bytes = -fmin(stretch.first->bytes, RECORD_MOST_BYTES);
        for (guint k = i; k < MIN(downloads->len, i + MOST_DOWNLOADS); k++) {
            const Download *download = &g_array_index(downloads, Download, k);
            stretch.bytes += download->bytes;
            stretch.file_bytes += is_static_type(download->trip->entry->type) ? download->bytes : 0;
            stretch.connects += k > i && !isnan(download->trip->entry->timings.tcp_ms);
            stretch.ms =
                fmax(stretch.ms, download->trip->request->end_ms - stretch.first->trip->request->first_byte_ms);
            if (sure_mbps(&stretch) > sure_mbps(&best))
                best = stretch;
        }
    }
    return best;
}

/* What is left of the stretch after the round trips in which the window was smaller than the link could carry. */
static Stretch skip_slow_start(Stretch rest)
{
    const HostGroup *group = rest.first->trip->group;
    double rtt_ms = group->rtt_ms.value;
    double window = rest.first->window_bytes + rest.connects * group->initial_window.value * PACKET_BYTES;
    /* The first record is not among the bytes. If it did not fit the first window, the stretch began with the next. */
    double counted = fmin(rest.first->bytes, RECORD_MOST_BYTES);
    if (window < counted) {
        counted -= window;
        window *= 2;
    }
    while (rest.ms > rtt_ms && rest.bytes + counted > window && window < (rest.bytes + counted) * rtt_ms / rest.ms) {
        rest.bytes -= window - counted;
        rest.ms -= rtt_ms;
        counted = 0;
        window *= 2;
    }
    return rest;
}

void import_fit_bandwidth(Network *network, const Trips *trips)
{
    g_autoptr(GArray) downloads = list_downloads(trips);
    Fitted *bandwidth = &network->bandwidth_mbps;
    double usual_mbps = bandwidth->value;
    Stretch best = find_fastest(downloads);
    if (!best.first) {
        fitted_set(bandwidth, usual_mbps, BASIS_GUESS, "the HAR times no download that is large enough");
        return;
    }
    Stretch full = skip_slow_start(best);
    double rtt_ms = best.first->trip->group->rtt_ms.value, full_mbps = mbps_of(full.bytes, fmax(full.ms, 1));
    g_autofree char *seen = g_strdup_printf("%.0f kB came in %.0f ms in the HAR", best.bytes / 1000, best.ms);
    /* What is computed may come slowly for the server's own reasons. */
    if (full.ms >= fmax(FULL_MS, FULL_TRIPS * rtt_ms) && 2 * best.file_bytes > best.bytes)
        fitted_set(bandwidth, full_mbps, BASIS_MEASURED, "%s; less slow start", seen);
    else if (full.ms >= fmax(4 * JITTER_MS, 1.5 * rtt_ms))
        fitted_set(bandwidth, full_mbps, BASIS_GUESS, "%s; less slow start", seen);
    else if (sure_mbps(&best) >= usual_mbps)
        fitted_set(bandwidth, sure_mbps(&best), BASIS_LOWER_BOUND, "%s", seen);
    else
        fitted_set(bandwidth, usual_mbps, BASIS_GUESS, "%s, which did not fill the link", seen);
    /* As on most links, and as the default has it. */
    fitted_set(&network->uplink_mbps, bandwidth->value / 2, BASIS_GUESS, "half the bandwidth; a HAR does not show it");
}
