#include "recorder/socket/ties.h"

#include "archives/socket_message.h"

#include <math.h>
#include <string.h>

/* These keep the work for a message bounded. */
enum { MOST_QUESTIONS = 128, MOST_SIBLINGS = 32, MOST_WORDS_BYTES = 512 };

enum { MOST_HEARTBEAT_BYTES = 128, LEAST_NUMBER_DIGITS = 3 };

typedef struct {
    GHashTable *words;
    bool is_heartbeat;
    bool is_aside; /* a heartbeat that only a pong follows */
    bool is_followed;
} Asked;

typedef struct {
    const Archive *archive;
    const LoadSocket *socket;
    Asked *asked;
    guint heard_count;
    int last, last_heartbeat; /* among those heard; the first is not aside */
} Tier;

/* Of the start of a message, in lower case. Short numbers are left out, as they recur by chance. */
static GHashTable *words_of(const LoadMessage *message)
{
    GHashTable *words = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    size_t size;
    const char *text = g_bytes_get_data(message->payload, &size);
    size = MIN(size, MOST_WORDS_BYTES);
    for (size_t at = 0; at < size; at++) {
        size_t start = at;
        bool has_letter = false;
        for (; at < size && g_ascii_isalnum(text[at]); at++)
            has_letter |= g_ascii_isalpha(text[at]);
        if (has_letter || at - start >= LEAST_NUMBER_DIGITS)
            g_hash_table_add(words, g_ascii_strdown(text + start, (gssize)(at - start)));
    }
    return words;
}

static bool is_beat(const LoadMessage *message, GHashTable *words, const char *usual_word)
{
    size_t size = g_bytes_get_size(message->payload);
    return (size <= 1 && !g_hash_table_size(words)) ||
           (size <= MOST_HEARTBEAT_BYTES &&
            (g_hash_table_contains(words, usual_word) || g_hash_table_contains(words, "heartbeat") ||
             g_hash_table_contains(words, "keepalive")));
}

guint ties_count_heard(const LoadSocket *socket, double rtt_ms, double at_us)
{
    /* Half, as to miss a cause is worse than to wait for a message that was none. */
    double latest_us = at_us - fmin(rtt_ms * 1000, socket->answered_us - socket->sent_us) / 2;
    guint low = 0, high = socket->sent->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(socket->sent, LoadMessage, middle).at_us <= latest_us)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A "ping" is an ordinary question if it is what the socket is about: if it comes first, or if most are followed by
 * something other than a pong. */
static void set_heartbeats_aside(const Tier *tier, double rtt_ms)
{
    const LoadSocket *socket = tier->socket;
    guint count = 0, followed = 0, before = 0;
    for (guint i = 0; i < socket->received->len; i++) {
        const LoadMessage *message = &g_array_index(socket->received, LoadMessage, i);
        guint heard = ties_count_heard(socket, rtt_ms, message->at_us);
        g_autoptr(GHashTable) words = words_of(message);
        followed += heard > before && tier->asked[heard - 1].is_heartbeat && !is_beat(message, words, "pong");
        before = heard;
    }
    for (guint i = 0; i < socket->sent->len; i++)
        count += tier->asked[i].is_heartbeat;
    bool has_begun = false;
    for (guint i = 0; i < socket->sent->len; i++) {
        tier->asked[i].is_aside = tier->asked[i].is_heartbeat && has_begun && 2 * followed <= count;
        has_begun |= !tier->asked[i].is_heartbeat;
    }
}

static void hear_up_to(Tier *tier, guint count)
{
    for (; tier->heard_count < count; tier->heard_count++) {
        if (tier->asked[tier->heard_count].is_heartbeat)
            tier->last_heartbeat = (int)tier->heard_count;
        if (!tier->asked[tier->heard_count].is_aside)
            tier->last = (int)tier->heard_count;
    }
}

static void find_echoes(const Tier *tier, const LoadMessage *message, GArray *echoes)
{
    g_autoptr(GArray) questions = g_array_new(FALSE, FALSE, sizeof(Question));
    for (guint i = tier->heard_count - MIN(tier->heard_count, MOST_QUESTIONS); i < tier->heard_count; i++) {
        Question question = {.body = g_array_index(tier->socket->sent, LoadMessage, i).payload, .source = i};
        g_array_append_val(questions, question);
    }
    socket_message_find_echoes(tier->archive, questions, message->payload, echoes);
}

static bool are_alike(GHashTable *a, GHashTable *b)
{
    guint shared = 0;
    GHashTableIter words;
    g_hash_table_iter_init(&words, a);
    for (void *word; g_hash_table_iter_next(&words, &word, NULL);)
        shared += g_hash_table_contains(b, word) != FALSE;
    return shared && 2 * shared >= MAX(g_hash_table_size(a), g_hash_table_size(b));
}

/* The only one of `siblings` that has the word, or SOCKET_OPENING. */
static int owner_of(const Tier *tier, const GArray *siblings, const char *word)
{
    int owner = SOCKET_OPENING;
    for (guint i = 0; i < siblings->len; i++) {
        if (!g_hash_table_contains(tier->asked[g_array_index(siblings, int, i)].words, word))
            continue;
        if (owner != SOCKET_OPENING)
            return SOCKET_OPENING;
        owner = g_array_index(siblings, int, i);
    }
    return owner;
}

/* By the third rule; SOCKET_OPENING if it does not fit. */
static int find_named(const Tier *tier, GHashTable *words)
{
    g_autoptr(GArray) siblings = g_array_new(FALSE, FALSE, sizeof(int));
    for (int i = MAX(0, tier->last + 1 - MOST_SIBLINGS); i <= tier->last; i++)
        if (are_alike(tier->asked[i].words, tier->asked[tier->last].words))
            g_array_append_val(siblings, i);
    int named = SOCKET_OPENING;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, words);
    for (void *word; siblings->len > 1 && g_hash_table_iter_next(&iterator, &word, NULL);) {
        int owner = owner_of(tier, siblings, word);
        if (owner != SOCKET_OPENING && named != SOCKET_OPENING && owner != named)
            return SOCKET_OPENING;
        named = MAX(named, owner);
    }
    /* It may only mention a question that is done with, and answer the one that is still open. */
    bool is_doubtful =
        named != SOCKET_OPENING && tier->asked[named].is_followed && !tier->asked[tier->last].is_followed;
    return is_doubtful ? SOCKET_OPENING : named;
}

static Tie tie_message(const Tier *tier, const LoadMessage *message)
{
    Tie tie = {.echoes = echoes_new()};
    g_autoptr(GHashTable) words = words_of(message);
    find_echoes(tier, message, tie.echoes);
    if (tie.echoes->len)
        tie.after = (int)g_array_index(tie.echoes, Echo, tie.echoes->len - 1).source;
    else if (tier->last_heartbeat != SOCKET_OPENING && !tier->asked[tier->last_heartbeat].is_followed &&
             is_beat(message, words, "pong"))
        tie.after = tier->last_heartbeat;
    else
        tie.after = find_named(tier, words);
    tie.is_answer = tie.after != SOCKET_OPENING;
    if (!tie.is_answer)
        tie.after = tier->last;
    return tie;
}

static void clear_tie(void *tie)
{
    g_array_unref(((Tie *)tie)->echoes);
}

GArray *ties_find(const Archive *archive, const LoadSocket *socket, double rtt_ms)
{
    g_autofree Asked *asked = g_new0(Asked, socket->sent->len + 1);
    for (guint i = 0; i < socket->sent->len; i++) {
        const LoadMessage *message = &g_array_index(socket->sent, LoadMessage, i);
        asked[i].words = words_of(message);
        asked[i].is_heartbeat = is_beat(message, asked[i].words, "ping");
    }
    Tier tier = {archive, socket, asked, 0, SOCKET_OPENING, SOCKET_OPENING};
    set_heartbeats_aside(&tier, rtt_ms);

    GArray *ties = g_array_new(FALSE, FALSE, sizeof(Tie));
    g_array_set_clear_func(ties, clear_tie);
    for (guint i = 0; i < socket->received->len; i++) {
        const LoadMessage *message = &g_array_index(socket->received, LoadMessage, i);
        hear_up_to(&tier, ties_count_heard(socket, rtt_ms, message->at_us));
        Tie tie = tie_message(&tier, message);
        if (tie.after != SOCKET_OPENING)
            asked[tie.after].is_followed = true;
        g_array_append_val(ties, tie);
    }
    for (guint i = 0; i < socket->sent->len; i++)
        g_hash_table_unref(asked[i].words);
    return ties;
}
