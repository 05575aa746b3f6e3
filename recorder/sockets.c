#include "recorder/sockets.h"

#include "archives/request.h"
#include "base/interrupt.h"
#include "base/url.h"
#include "recorder/socket/delays.h"
#include "recorder/socket/masks.h"
#include "recorder/socket/questions.h"
#include "recorder/socket/ties.h"
#include "recorder/volatile.h"

/* The sockets of one load: request key to a GPtrArray of LoadSocket *, in order. */
static GHashTable *group_by_key(const Archive *archive, const Load *load)
{
    GHashTable *groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < load->sockets->len; i++) {
        g_autofree char *key = request_key(archive, "GET", ((const LoadSocket *)load->sockets->pdata[i])->url);
        GPtrArray *group = g_hash_table_lookup(groups, key);
        if (!group)
            g_hash_table_insert(groups, g_steal_pointer(&key), group = g_ptr_array_new());
        g_ptr_array_add(group, load->sockets->pdata[i]);
    }
    return groups;
}

static bool is_open(const LoadSocket *socket)
{
    return socket->status == SOCKET_OPENED;
}

/* For each run, the socket that stands for `kept`: the nth with its key and outcome, which is taken out of `groups`. */
static GPtrArray *take_counterparts(const GPtrArray *groups, const char *key, const LoadSocket *kept)
{
    GPtrArray *counterparts = g_ptr_array_new();
    for (guint run = 0; run < groups->len; run++) {
        GPtrArray *group = g_hash_table_lookup(groups->pdata[run], key);
        guint i = 0;
        while (group && i < group->len && is_open(group->pdata[i]) != is_open(kept))
            i++;
        if (group && i < group->len)
            g_ptr_array_add(counterparts, g_ptr_array_steal_index(group, i));
    }
    return counterparts;
}

/* That of the connection which a replay gives the socket. */
static double rtt_ms_of(const Archive *archive, const char *url)
{
    g_autofree char *host = url_host(url);
    const HostGroup *group = network_find_group(archive->network, host);
    return group ? group->rtt_ms.value : network_rtt_ms(archive->network);
}

static void describe_handshake(const Archive *archive, const LoadSocket *kept, const GPtrArray *runs, Socket *socket)
{
    socket->url = request_scrub_url(archive, kept->url);
    socket->status = kept->status;
    /* The status of some refusals is only in the net log. */
    for (guint i = 0; !socket->status && i < runs->len; i++)
        socket->status = ((const LoadSocket *)runs->pdata[i])->status;
    if (socket->status < 200 && socket->status != SOCKET_OPENED)
        socket->status = 0;
    socket->header_bytes = kept->header_bytes;
    socket->compressed = kept->compressed;
    socket->protocol_hash = kept->protocol ? socket_hash_name(archive, kept->protocol) : NULL;
    g_auto(GStrv) offered = socket_split_protocols(kept->offered_protocols);
    for (int i = 0; kept->protocol && offered[i]; i++)
        if (g_str_equal(offered[i], kept->protocol))
            socket->protocol_index = i;
}

/* Returns their payloads, end to end. */
static GBytes *add_server_messages(const Archive *archive, const LoadSocket *kept, double rtt_ms, Socket *socket)
{
    g_autoptr(GArray) ties = ties_find(archive, kept, rtt_ms);
    GString *body = g_string_new(NULL);
    for (guint i = 0; i < ties->len; i++) {
        const LoadMessage *received = &g_array_index(kept->received, LoadMessage, i);
        const Tie *tie = &g_array_index(ties, Tie, i);
        size_t size;
        const char *bytes = g_bytes_get_data(received->payload, &size);
        ServerMessage *message = socket_add_server_message(socket);
        g_array_unref(message->echoes);
        *message = (ServerMessage){.after = tie->after,
                                   .is_answer = tie->is_answer,
                                   .binary = received->binary,
                                   .offset_bytes = body->len,
                                   .length_bytes = size,
                                   .echoes = g_array_ref(tie->echoes)};
        g_string_append_len(body, bytes, (gssize)size);
    }
    return g_string_free_to_bytes(body);
}

static void report_shortfalls(Archive *archive, const Capture *capture, const LoadSocket *kept, const GPtrArray *runs,
                              const char *url)
{
    guint talking = 0, framed = 0;
    for (guint i = 0; i < runs->len; i++) {
        const LoadSocket *run = runs->pdata[i];
        talking += run->received->len > 0;
        framed += run->framed;
    }
    if (kept->cut_short) {
        g_autofree char *reason = g_strdup_printf("the WebSocket is past the limit of %d messages or %d MB",
                                                  SOCKET_MOST_MESSAGES, SOCKET_MOST_BYTES / 1000000);
        archive_add_gap(archive, "GET", url, reason);
    } else if (kept->failed && is_open(kept) && capture_is_one_load(capture)) {
        archive_add_gap(archive, "GET", url, "the HAR lacks the messages of this WebSocket");
    } else if (!kept->received->len && 2 * talking > capture->runs->len) {
        archive_add_gap(archive, "GET", url,
                        "the timing runs got messages on this WebSocket, but the body run did not");
    }
    if (kept->on_http2)
        archive_add_note(archive,
                         "the WebSocket %s shared an HTTP/2 connection; a replay gives it one of its own, so it opens "
                         "later than it did",
                         url);
    else if (kept->received->len && !framed)
        archive_add_note(
            archive,
            "%s for the WebSocket %s; its delays include the time that its "
            "messages waited for a busy page",
            capture_is_one_load(capture) ? "a HAR has only the page's times" : "the network log has no times", url);
}

/* What the workload said on a socket, only its other play can have said too. */
static void judge_workload_messages(const Archive *archive, const Capture *capture, guint index, const GPtrArray *runs,
                                    Socket *socket)
{
    const GPtrArray *of_load = capture->bodies->sockets;
    LoadSocket *last = runs->len ? runs->pdata[runs->len - 1] : NULL;
    if (index < of_load->len && g_ptr_array_find(capture->timed_play->sockets, last, NULL))
        questions_judge_from(archive, socket, ((const LoadSocket *)of_load->pdata[index])->sent->len, last);
}

/* A play has the load's sockets too, and all that was said on them later. */
static const GPtrArray *kept_sockets(const Capture *capture)
{
    return (capture->played ? capture->played : capture->bodies)->sockets;
}

static bool add_socket(Archive *archive, const EntrySource *source, guint index, const GPtrArray *groups,
                       GError **error)
{
    const LoadSocket *kept = kept_sockets(source->capture)->pdata[index];
    g_autofree char *key = request_key(archive, "GET", kept->url);
    g_autoptr(GPtrArray) runs = take_counterparts(groups, key, kept);
    double rtt_ms = rtt_ms_of(archive, kept->url);
    Socket *socket = archive_add_socket(archive);
    describe_handshake(archive, kept, runs, socket);
    g_autoptr(GBytes) body = add_server_messages(archive, kept, rtt_ms, socket);
    questions_add(archive, socket, kept, runs);
    if (source->capture->played)
        judge_workload_messages(archive, source->capture, index, runs, socket);
    delays_fill(archive, socket, kept, runs, rtt_ms);
    report_shortfalls(archive, source->capture, kept, runs, socket->url);
    socket->body_bytes = g_bytes_get_size(body);
    return !socket->body_bytes || (socket->body = archive_writer_add_body(source->writer, body, error));
}

static bool any_is_open(const GPtrArray *group)
{
    for (guint i = 0; group && i < group->len; i++)
        if (is_open(group->pdata[i]))
            return true;
    return false;
}

static void add_gaps(Archive *archive, const Capture *capture, const GPtrArray *groups)
{
    g_autoptr(GHashTable) kept = group_by_key(archive, capture->bodies);
    g_autoptr(GHashTable) judged = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint run = 0; run < capture->runs->len; run++) {
        const GPtrArray *sockets = ((const Load *)capture->runs->pdata[run])->sockets;
        for (guint i = 0; i < sockets->len; i++) {
            const LoadSocket *socket = sockets->pdata[i];
            g_autofree char *key = request_key(archive, "GET", socket->url);
            if (!g_hash_table_add(judged, g_strdup(key)) || any_is_open(g_hash_table_lookup(kept, key)))
                continue;
            guint opened = 0;
            for (guint k = 0; k < groups->len; k++)
                opened += any_is_open(g_hash_table_lookup(groups->pdata[k], key));
            g_autofree char *url = request_scrub_url(archive, socket->url);
            if (2 * opened > groups->len)
                archive_add_gap(archive, "GET", url, "the timing runs opened this WebSocket, but the body run did not");
        }
    }
}

/* As for requests, placeholders go in before URLs are compared: they are what a replayed page will send. */
static bool mask_and_learn(Archive *archive, const EntrySource *source)
{
    g_autoptr(GPtrArray) loads = capture_loads_and_plays(source->capture);
    g_autoptr(GPtrArray) urls_by_load = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    bool redacted = false;
    for (guint i = 0; i < loads->len; i++) {
        const GPtrArray *sockets = ((const Load *)loads->pdata[i])->sockets;
        GPtrArray *urls = g_ptr_array_new();
        g_ptr_array_add(urls_by_load, urls);
        for (guint k = 0; k < sockets->len; k++) {
            LoadSocket *socket = sockets->pdata[k];
            redacted |= masks_apply(archive, source->secrets, socket);
            g_ptr_array_add(urls, socket->url);
        }
    }
    volatile_learn_urls(archive, urls_by_load);
    return redacted;
}

bool sockets_add(Archive *archive, const EntrySource *source, bool *redacted, GError **error)
{
    const Capture *capture = source->capture;
    *redacted |= mask_and_learn(archive, source);
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    for (guint i = 0; i < capture->runs->len; i++)
        g_ptr_array_add(groups, group_by_key(archive, capture->runs->pdata[i]));
    add_gaps(archive, capture, groups);
    if (capture->played)
        g_ptr_array_add(groups, group_by_key(archive, capture->timed_play));
    for (guint i = 0; i < kept_sockets(capture)->len; i++)
        if (!interrupt_check(error) || !add_socket(archive, source, i, groups, error))
            return false;
    return true;
}
