/* What each server's TLS costs: its handshake, the packets after it, and the size of its records. */
#include "base/samples.h"
#include "recorder/fit/steps.h"
#include "shaper/link.h"

#include <math.h>

enum {
    MOST_GREETING_SEGMENTS = 6,
    SMALL_READ_BYTES = 1000,
    LEAST_SINGLE_PACKETS = 8,
    EARLY_BYTES = 40000, /* servers that start with small TLS records keep to them for at least this long */
};

static const WireConnection *connection_at(const GPtrArray *openers, guint index)
{
    return ((const Exchange *)openers->pdata[index])->wire->connection;
}

static double bytes_until(const GArray *reads, double at_us)
{
    double bytes = 0;
    for (guint i = chunks_until(reads, at_us); i-- > 0;)
        bytes += chunk_at(reads, i)->bytes;
    return bytes;
}

/* Session tickets and settings go in packets of their own, and take places in the first window. */
static double greeting_segments(const Exchange *opener)
{
    const WireConnection *connection = opener->wire->connection;
    guint first = chunks_until(connection->reads, connection->secure_us), last = first;
    while (last < connection->reads->len && chunk_at(connection->reads, last)->at_us < opener->first_byte_us &&
           chunk_at(connection->reads, last)->bytes < SMALL_READ_BYTES)
        last++;
    return MIN(last - first, MOST_GREETING_SEGMENTS);
}

static void fit_greeting(HostGroup *group, const GPtrArray *openers)
{
    g_autoptr(GArray) versions = samples_new();
    g_autoptr(GArray) flights = samples_new();
    g_autoptr(GArray) greetings = samples_new();
    for (guint i = 0; i < openers->len; i++) {
        const WireConnection *connection = connection_at(openers, i);
        if (connection->max_streams)
            fitted_set(&group->max_streams, connection->max_streams, BASIS_MEASURED, "the server's settings");
        if (isnan(connection->secure_us))
            continue;
        samples_add(versions, connection->tls_version);
        if (!isnan(((const Exchange *)openers->pdata[i])->wire->headers_us))
            samples_add(greetings, greeting_segments(openers->pdata[i]));
        if (!connection->resumed)
            samples_add(flights, bytes_until(connection->reads, connection->secure_us));
    }
    if (versions->len)
        fitted_set(&group->tls_version, samples_quantile(versions, 1), BASIS_MEASURED, "%u handshakes", versions->len);
    if (greetings->len)
        fitted_set(&group->greeting_segments, samples_quantile(greetings, 1), BASIS_MEASURED,
                   "the most small reads ahead of the first response, on %u connections", greetings->len);
    if (flights->len)
        fitted_set(&group->handshake_bytes, samples_median(flights), BASIS_MEASURED, "median of %u full handshakes",
                   flights->len);
}

typedef struct {
    double early_pile_bytes; /* the most that was read with no plaintext to show for it, early on */
    double small_until_bytes;
    guint single_packets; /* reads of one full packet; a link so fast that it has none shows nothing of records */
    bool grew;
} Records;

/* Chrome can decrypt only whole records, so reads pile up for as long as a record is. */
static Records watch_records(const WireConnection *connection)
{
    Records seen = {0};
    double pile_bytes = 0, total_bytes = 0;
    const GArray *reads = connection->reads;
    for (guint i = isnan(connection->secure_us) ? 0 : chunks_until(reads, connection->secure_us); i + 1 < reads->len;
         i++) {
        bool decrypted = chunks_until(connection->records, chunk_at(reads, i + 1)->at_us) >
                         chunks_until(connection->records, chunk_at(reads, i)->at_us);
        pile_bytes = decrypted ? 0 : pile_bytes + chunk_at(reads, i)->bytes;
        total_bytes += chunk_at(reads, i)->bytes;
        seen.single_packets += chunk_at(reads, i)->bytes > SMALL_READ_BYTES &&
                               chunk_at(reads, i)->bytes < 2 * SEGMENT_BYTES && total_bytes < EARLY_BYTES;
        if (total_bytes - pile_bytes < EARLY_BYTES)
            seen.early_pile_bytes = fmax(seen.early_pile_bytes, pile_bytes);
        seen.small_until_bytes = total_bytes - pile_bytes;
        seen.grew = pile_bytes > RECORD_MOST_BYTES / 2.0 + SEGMENT_BYTES;
        if (seen.grew)
            break;
    }
    return seen;
}

static void fit_records(HostGroup *group, const GPtrArray *openers)
{
    g_autoptr(GArray) piles = samples_new();
    g_autoptr(GArray) growths = samples_new();
    for (guint i = 0; i < openers->len; i++) {
        Records seen =
            connection_at(openers, i)->records->len ? watch_records(connection_at(openers, i)) : (Records){0};
        if (seen.early_pile_bytes > RECORD_MOST_BYTES / 2.0 ||
            (seen.small_until_bytes > RECORD_MOST_BYTES && seen.single_packets >= LEAST_SINGLE_PACKETS))
            samples_add(piles, seen.early_pile_bytes);
        if (seen.grew)
            samples_add(growths, seen.small_until_bytes);
    }
    if (!piles->len)
        return;
    double pile_bytes = samples_median(piles);
    double size = pile_bytes <= SEGMENT_BYTES       ? SEGMENT_BYTES - RECORD_OVERHEAD_BYTES
                  : pile_bytes <= 3 * SEGMENT_BYTES ? 4096
                  : pile_bytes <= 6 * SEGMENT_BYTES ? 8192
                                                    : RECORD_MOST_BYTES;
    fitted_set(&group->record_bytes, size, BASIS_MEASURED,
               "up to %.0f bytes came before any could be read, on %u connections", pile_bytes, piles->len);
    if (size == RECORD_MOST_BYTES)
        fitted_set(&group->records_grow_at_bytes, 0, BASIS_MEASURED, "they are full from the start");
    else if (growths->len)
        fitted_set(&group->records_grow_at_bytes, samples_median(growths), BASIS_MEASURED, "median of %u connections",
                   growths->len);
    else
        fitted_set(&group->records_grow_at_bytes, GROWS_NEVER, BASIS_GUESS, "no full record was seen");
}

static void fit_handshake(const Network *network, HostGroup *group, const GPtrArray *openers)
{
    g_autoptr(GArray) signings = samples_new();
    g_autoptr(GArray) checks = samples_new();
    for (guint i = 0; i < openers->len; i++) {
        const WireConnection *connection = connection_at(openers, i);
        guint count = chunks_until(connection->reads, connection->secure_us);
        samples_add(checks, connection->verify_us / 1000);
        const Exchange *opener = openers->pdata[i];
        const WireChunk *answer = hello_answer(connection);
        if (!count || !answer ||
            observation_was_busy(opener->observation, connection->connect_start_us, connection->connect_end_us) ||
            observation_was_busy(opener->observation, connection->hello_us, answer->at_us))
            continue;
        double on_link_us =
            8 * (link_bytes_of(connection->hello_bytes) / network->uplink_mbps.value +
                 link_bytes_of(bytes_until(connection->reads, connection->secure_us)) / network->bandwidth_mbps.value);
        /* A replay charges a round trip each for the connect and for the hello. */
        double took_us = chunk_at(connection->reads, count - 1)->at_us - connection->hello_us +
                         connection->connect_end_us - connection->connect_start_us;
        samples_add(signings, (took_us - on_link_us) / 1000 - 2 * group->rtt_ms.value);
    }
    double signing_ms = signings->len ? samples_quantile(signings, 0.25) : 0,
           check_ms = fmax(samples_median(checks), 0);
    if (signings->len || checks->len)
        fitted_set(
            &group->handshake_ms, signing_ms + check_ms, signings->len ? BASIS_MEASURED : BASIS_LOWER_BOUND,
            "%.1f ms beyond two round trips, and %.1f ms checking the certificate, over %u handshakes on an idle link",
            signing_ms, check_ms, signings->len);
}

void fit_tls(Network *network, const GPtrArray *observations)
{
    for (guint i = 0; i < network->groups->len; i++) {
        HostGroup *group = network->groups->pdata[i];
        g_autoptr(GPtrArray) openers = fit_openers(group, observations);
        fit_greeting(group, openers);
        fit_records(group, openers);
        fit_handshake(network, group, openers);
    }
}
