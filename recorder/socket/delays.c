#include "recorder/socket/delays.h"

#include "base/samples.h"
#include "recorder/socket/questions.h"
#include "recorder/socket/ties.h"

#include <math.h>

enum { UNPAIRED = -1, OUTLINE_BYTES = 64 };

/* One timing run, in the terms of the socket that is kept. */
typedef struct {
    const LoadSocket *socket;
    GArray *questions; /* as from questions_align */
    double *asked_us;  /* when each kept client message was sent; NAN if it was not */
    GArray *ties;      /* Tie */
    int *partners;     /* for each kept server message, its index here, or UNPAIRED */
} Take;

typedef struct {
    Socket *socket;
    const LoadSocket *kept;
    GArray *takes;
    double rtt_ms, bandwidth_mbps;
} Timer;

static int kept_question(const Take *take, int index)
{
    return index == SOCKET_OPENING ? SOCKET_OPENING : g_array_index(take->questions, int, index);
}

/* The ways to tell that two loads had the same server message, the surest first. */
typedef enum { BY_BYTES, BY_TURN_AND_OUTLINE, BY_TURN, BY_OUTLINE, LIKENESS_COUNT } Likeness;

/* An outline is a message's start without its numbers, such as times. */
static GBytes *likeness_of(Likeness likeness, const LoadMessage *message, int after)
{
    if (likeness == BY_BYTES)
        return g_bytes_ref(message->payload);
    GString *text = g_string_new(NULL);
    if (likeness != BY_OUTLINE)
        g_string_printf(text, "%d ", after);
    size_t size;
    const char *bytes = g_bytes_get_data(message->payload, &size);
    for (size_t i = 0; likeness != BY_TURN && i < size && text->len < OUTLINE_BYTES; i++)
        if (!g_ascii_isdigit(bytes[i]))
            g_string_append_c(text, bytes[i]);
    return g_string_free_to_bytes(text);
}

/* Of the messages that are still unpaired, the nth of a likeness in one load goes with the nth in the other. */
static void pair_by(Likeness likeness, const Timer *timer, Take *take, bool *paired)
{
    g_autoptr(GHashTable) queues =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, (GDestroyNotify)g_queue_free);
    for (guint i = 0; i < take->ties->len; i++) {
        if (paired[i])
            continue;
        g_autoptr(GBytes) name = likeness_of(likeness, &g_array_index(take->socket->received, LoadMessage, i),
                                             kept_question(take, g_array_index(take->ties, Tie, i).after));
        GQueue *queue = g_hash_table_lookup(queues, name);
        if (!queue)
            g_hash_table_insert(queues, g_steal_pointer(&name), queue = g_queue_new());
        g_queue_push_tail(queue, &paired[i]);
    }
    for (guint i = 0; i < timer->kept->received->len; i++) {
        if (take->partners[i] != UNPAIRED)
            continue;
        const ServerMessage *message = timer->socket->server_messages->pdata[i];
        g_autoptr(GBytes) name =
            likeness_of(likeness, &g_array_index(timer->kept->received, LoadMessage, i), message->after);
        GQueue *queue = g_hash_table_lookup(queues, name);
        bool *partner = queue ? g_queue_pop_head(queue) : NULL;
        if (partner) {
            *partner = true;
            take->partners[i] = (int)(partner - paired);
        }
    }
}

static Take take_read(const Archive *archive, const Timer *timer, const LoadSocket *run)
{
    Take take = {run, questions_align(archive, timer->socket, run), g_new(double, timer->kept->sent->len + 1),
                 ties_find(archive, run, timer->rtt_ms), g_new(int, timer->kept->received->len + 1)};
    for (guint i = 0; i < timer->kept->sent->len; i++)
        take.asked_us[i] = NAN;
    for (guint i = 0; i < run->sent->len; i++)
        if (kept_question(&take, (int)i) != QUESTION_UNKNOWN)
            take.asked_us[kept_question(&take, (int)i)] = g_array_index(run->sent, LoadMessage, i).at_us;
    for (guint i = 0; i < timer->kept->received->len; i++)
        take.partners[i] = UNPAIRED;
    g_autofree bool *paired = g_new0(bool, run->received->len + 1);
    for (Likeness likeness = 0; likeness < LIKENESS_COUNT; likeness++)
        pair_by(likeness, timer, &take, paired);
    return take;
}

static void clear_take(void *data)
{
    Take *take = data;
    g_array_unref(take->questions);
    g_array_unref(take->ties);
    g_free(take->asked_us);
    g_free(take->partners);
}

/* The handshake's answer and an unasked message travel the same way, so no round trip lies between them. */
static double delay_ms(const Timer *timer, const Take *take, int after, double at_us)
{
    return after == SOCKET_OPENING ? (at_us - take->socket->answered_us) / 1000
                                   : (at_us - take->asked_us[after]) / 1000 - timer->rtt_ms;
}

/* DevTools tells of a message only once all of it has come. */
static double first_byte_us(const Timer *timer, const LoadSocket *socket, const LoadMessage *message)
{
    bool is_size_known = !socket->framed && !socket->compressed;
    return message->at_us -
           (is_size_known ? 8 * (double)g_bytes_get_size(message->payload) / timer->bandwidth_mbps : 0);
}

static double kept_delay_ms(const Timer *timer, int after, double at_us)
{
    const LoadSocket *kept = timer->kept;
    return after == SOCKET_OPENING
               ? (at_us - kept->answered_us) / 1000
               : (at_us - g_array_index(kept->sent, LoadMessage, after).at_us) / 1000 - timer->rtt_ms;
}

/* One of the votes; `otherwise` if there are none. */
static int middle_vote(const GArray *votes, int otherwise)
{
    guint middle = votes->len / 2;
    return votes->len ? (int)lround(samples_quantile(votes, (double)middle / MAX(1, votes->len - 1))) : otherwise;
}

static void choose_after(const Timer *timer, guint index, ServerMessage *message)
{
    g_autoptr(GArray) votes = samples_new();
    for (guint i = 0; i < timer->takes->len; i++) {
        const Take *take = &g_array_index(timer->takes, Take, i);
        if (take->partners[index] == UNPAIRED)
            continue;
        int after = kept_question(take, g_array_index(take->ties, Tie, take->partners[index]).after);
        if (after != QUESTION_UNKNOWN)
            samples_add(votes, after);
    }
    message->after = middle_vote(votes, message->after);
}

static void time_message(const Timer *timer, guint index, ServerMessage *message)
{
    g_autoptr(GArray) delays = samples_new();
    g_autoptr(GArray) ratios = samples_new();
    for (guint i = 0; i < timer->takes->len; i++) {
        const Take *take = &g_array_index(timer->takes, Take, i);
        if (take->partners[index] == UNPAIRED)
            continue;
        const LoadMessage *partner = &g_array_index(take->socket->received, LoadMessage, take->partners[index]);
        samples_add(delays, delay_ms(timer, take, message->after, first_byte_us(timer, take->socket, partner)));
        if (partner->wire_bytes && g_bytes_get_size(partner->payload))
            samples_add(ratios, (double)partner->wire_bytes / (double)g_bytes_get_size(partner->payload));
    }
    if (!delays->len) {
        const LoadMessage *own = &g_array_index(timer->kept->received, LoadMessage, index);
        samples_add(delays, kept_delay_ms(timer, message->after, first_byte_us(timer, timer->kept, own)));
    }
    message->delay_ms = fmax(0, samples_median(delays));
    if (ratios->len && timer->socket->compressed)
        message->wire_bytes = (uint64_t)llround(samples_median(ratios) * (double)message->length_bytes);
}

static void find_end(const Timer *timer, SocketEnd *end)
{
    g_autoptr(GArray) votes = samples_new();
    g_autoptr(GArray) delays = samples_new();
    guint dropped = 0;
    for (guint i = 0; i < timer->takes->len; i++) {
        const Take *take = &g_array_index(timer->takes, Take, i);
        if (take->socket->ending == ENDING_NONE)
            continue;
        int last = (int)ties_count_heard(take->socket, timer->rtt_ms, take->socket->ended_us) - 1;
        while (kept_question(take, last) == QUESTION_UNKNOWN)
            last--;
        samples_add(votes, kept_question(take, last));
        dropped += take->socket->ending == ENDING_DROPPED;
    }
    if (2 * votes->len <= timer->takes->len)
        return;
    int after = middle_vote(votes, SOCKET_OPENING);
    for (guint i = 0; i < timer->takes->len; i++) {
        const Take *take = &g_array_index(timer->takes, Take, i);
        if (take->socket->ending != ENDING_NONE)
            samples_add(delays, delay_ms(timer, take, after, take->socket->ended_us));
    }
    *end = (SocketEnd){true, 2 * dropped > votes->len, after, fmax(0, samples_median(delays))};
}

static double handshake_ms(const LoadSocket *socket)
{
    return (socket->answered_us - socket->sent_us) / 1000;
}

void delays_fill(const Archive *archive, Socket *socket, const LoadSocket *kept, const GPtrArray *runs, double rtt_ms)
{
    g_autoptr(GArray) takes = g_array_new(FALSE, FALSE, sizeof(Take));
    g_autoptr(GArray) waits = samples_new();
    g_array_set_clear_func(takes, clear_take);
    Timer timer = {socket, kept, takes, rtt_ms, archive->network->bandwidth_mbps.value};
    for (guint i = 0; i < runs->len; i++) {
        Take take = take_read(archive, &timer, runs->pdata[i]);
        g_array_append_val(takes, take);
        samples_add(waits, handshake_ms(runs->pdata[i]));
    }
    socket->server_ms = fmax(0, (waits->len ? samples_median(waits) : handshake_ms(kept)) - rtt_ms);
    for (guint i = 0; i < socket->server_messages->len; i++) {
        ServerMessage *message = socket->server_messages->pdata[i];
        if (!message->is_answer)
            choose_after(&timer, i, message);
        time_message(&timer, i, message);
    }
    find_end(&timer, &socket->end);
}
