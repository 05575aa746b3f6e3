/* Deals the net log's frames to the messages that DevTools told of. The nth message of a socket is its nth in the log,
 * which may go on for longer. Where sockets share their frames, a frame goes to the one whose next message has its
 * size, and among those to the one that DevTools told of first. */
#include "browser/sockets.h"

#include <math.h>

/* Each pair has the server's first, then the client's. */
typedef struct {
    LoadSocket *socket;
    guint dealt[2];
    bool closed[2];
} Hand;

static LoadMessage *next_message(const Hand *hand, bool from_client)
{
    GArray *messages = from_client ? hand->socket->sent : hand->socket->received;
    return hand->dealt[from_client] < messages->len ? &g_array_index(messages, LoadMessage, hand->dealt[from_client])
                                                    : NULL;
}

static bool fits(const Hand *hand, const Frame *frame)
{
    const LoadMessage *message = next_message(hand, frame->from_client);
    return message->binary == (frame->opcode == OPCODE_BINARY) &&
           (frame->compressed ? hand->socket->compressed : g_bytes_get_size(message->payload) == frame->payload_bytes);
}

static bool is_likelier(const Hand *hand, const Hand *other, const Frame *frame)
{
    if (fits(hand, frame) != fits(other, frame))
        return fits(hand, frame);
    return next_message(hand, frame->from_client)->at_us < next_message(other, frame->from_client)->at_us;
}

/* Returns the message that the frame begins, or NULL. */
static LoadMessage *deal_message(GArray *hands, const Frame *frame)
{
    Hand *best = NULL;
    for (guint i = 0; i < hands->len; i++) {
        Hand *hand = &g_array_index(hands, Hand, i);
        if (next_message(hand, frame->from_client) && (!best || is_likelier(hand, best, frame)))
            best = hand;
    }
    if (!best)
        return NULL;
    LoadMessage *message = next_message(best, frame->from_client);
    message->at_us = frame->at_us;
    best->dealt[frame->from_client]++;
    return message;
}

static void deal_close(GArray *hands, const Frame *frame)
{
    Hand *best = NULL;
    for (guint i = 0; i < hands->len; i++) {
        Hand *hand = &g_array_index(hands, Hand, i);
        if (!hand->closed[frame->from_client] && !isnan(hand->socket->ended_us) &&
            (!best || hand->socket->ended_us < best->socket->ended_us))
            best = hand;
    }
    if (!best)
        return;
    if (!best->closed[!frame->from_client]) {
        best->socket->ending = frame->from_client ? ENDING_NONE : ENDING_CLOSED;
        best->socket->ended_us = frame->at_us;
    }
    best->closed[frame->from_client] = true;
}

static void deal(void *frames, void *hands, G_GNUC_UNUSED void *data)
{
    LoadMessage *begun[2] = {NULL, NULL};
    for (guint i = 0; i < ((GArray *)frames)->len; i++) {
        const Frame *frame = &g_array_index((GArray *)frames, Frame, i);
        if (frame->opcode == OPCODE_CLOSE)
            deal_close(hands, frame);
        else if (frame->opcode == OPCODE_TEXT || frame->opcode == OPCODE_BINARY)
            begun[frame->from_client] = deal_message(hands, frame);
        if (frame->opcode <= OPCODE_BINARY && begun[frame->from_client])
            begun[frame->from_client]->wire_bytes += frame->payload_bytes;
    }
}

void sockets_take_frames(Load *load, const FrameLog *log)
{
    g_autoptr(GHashTable) hands_by_frames = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    for (guint i = 0; i < load->sockets->len; i++) {
        LoadSocket *socket = load->sockets->pdata[i];
        const FramedSocket *framed = socket->key ? frame_log_find(log, socket->key) : NULL;
        if (!framed || isnan(framed->answered_us))
            continue;
        socket->framed = true;
        socket->sent_us = framed->sent_us;
        socket->answered_us = framed->answered_us;
        socket->status = framed->status;
        if (socket->status != 101)
            continue;
        /* Unless a close frame turns up. */
        socket->ending = isnan(socket->ended_us) || socket->failed ? ENDING_NONE : ENDING_DROPPED;
        GArray *hands = g_hash_table_lookup(hands_by_frames, framed->frames);
        if (!hands)
            g_hash_table_insert(hands_by_frames, framed->frames, hands = g_array_new(FALSE, FALSE, sizeof(Hand)));
        g_array_append_val(hands, ((Hand){.socket = socket}));
    }
    g_hash_table_foreach(hands_by_frames, deal, NULL);
}
