#include "proxy/conversation.h"

#include "archives/recogniser.h"
#include "archives/request.h"
#include "archives/socket_message.h"
#include "base/budget.h"
#include "proxy/aliases.h"
#include "proxy/miss.h"

#include <math.h>
#include <string.h>

enum {
    MOST_MISSES = 100,
    MOST_REPEATS = ARCHIVE_MAX_ENTRIES, /* of one conversation; later ones get no answer */
    NOISE_MS = 20,                      /* two delays that are closer do not say which message is the quicker */
    END_ALARM = 0,                      /* a turn's alarm is its number, from 1 on */
};

/* Counted by references: the load's, and one for each conversation. */
struct Conversations {
    const Archive *archive;
    GPtrArray *scripts; /* Script * */
    GHashTable *unused; /* request key to a GQueue of Script *, in which the last one stays */
    GPtrArray *misses;
    const Aliases *aliases; /* may be NULL */
};

typedef struct {
    int32_t number;
    int after;
    GBytes *question; /* NULL for the opening */
    bool is_repeat;
    const GPtrArray *lines;
    guint due_count, released_count;
    int64_t alarm_us; /* how long after its start its last alarm is due */
} ServerTurn;

/* A line on its way out. */
typedef struct {
    const Line *line;
    ServerTurn *turn;
    guint place; /* in the turn's lines */
} Cue;

struct Conversation {
    Conversations *all;
    const Script *script;
    Recogniser *recogniser;
    bool compressed;
    ProtocolOptions options;
    GPtrArray *turns;   /* ServerTurn *, as they started */
    GBytes **questions; /* for each client message, its turn's question; NULL until it is heard */
    GTree *waiting;     /* Cue *, by the lines' order: those of every turn that has started and is no repeat */
    GQueue released;    /* Cue * */
    guint unsaid_count, repeat_count;
    bool end_is_due;
};

static void clear_conversations(void *data)
{
    Conversations *conversations = data;
    g_hash_table_unref(conversations->unused);
    g_ptr_array_unref(conversations->scripts);
    g_ptr_array_unref(conversations->misses);
}

void conversations_free(Conversations *conversations)
{
    if (conversations)
        g_atomic_rc_box_release_full(conversations, clear_conversations);
}

Conversations *conversations_new(const Archive *archive, GError **error)
{
    g_autoptr(Conversations) conversations = g_atomic_rc_box_new(Conversations);
    *conversations =
        (Conversations){archive, g_ptr_array_new_with_free_func((GDestroyNotify)script_free),
                        g_hash_table_new_full(text_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free),
                        g_ptr_array_new_with_free_func((GDestroyNotify)miss_free), NULL};
    for (guint i = 0; archive && i < archive->sockets->len; i++) {
        Script *script = script_new(archive, archive->sockets->pdata[i], error);
        if (!script)
            return NULL;
        g_ptr_array_add(conversations->scripts, script);
    }
    conversations_rewind(conversations);
    return g_steal_pointer(&conversations);
}

void conversations_heed_aliases(Conversations *conversations, const Aliases *aliases)
{
    conversations->aliases = aliases;
}

void conversations_rewind(Conversations *conversations)
{
    g_hash_table_remove_all(conversations->unused);
    for (guint i = 0; i < conversations->scripts->len; i++) {
        Script *script = conversations->scripts->pdata[i];
        g_autofree char *key = request_key(conversations->archive, "GET", script->socket->url);
        GQueue *queue = g_hash_table_lookup(conversations->unused, key);
        if (!queue)
            g_hash_table_insert(conversations->unused, g_steal_pointer(&key), queue = g_queue_new());
        g_queue_push_tail(queue, script);
    }
}

const GPtrArray *conversations_misses(const Conversations *conversations)
{
    return conversations->misses;
}

static void free_turn(void *turn)
{
    g_bytes_unref(((ServerTurn *)turn)->question);
    g_free(turn);
}

static int compare_cues(const void *left, const void *right, G_GNUC_UNUSED void *data)
{
    return (int)((const Cue *)left)->line->index - (int)((const Cue *)right)->line->index;
}

Conversation *conversations_open(Conversations *conversations, const char *url)
{
    g_autofree char *key = conversations->archive ? request_key(conversations->archive, "GET", url) : NULL;
    GQueue *queue = key ? g_hash_table_lookup(conversations->unused, key) : NULL;
    if (!queue)
        return NULL;
    const Script *script = queue->length > 1 ? g_queue_pop_head(queue) : g_queue_peek_head(queue);
    const Socket *socket = script->socket;
    Conversation *conversation = g_new(Conversation, 1);
    *conversation = (Conversation){.all = g_atomic_rc_box_acquire(conversations),
                                   .script = script,
                                   .recogniser = recogniser_new(script->archive, socket),
                                   .compressed = socket->compressed,
                                   .turns = g_ptr_array_new_with_free_func(free_turn),
                                   .questions = g_new0(GBytes *, socket->client_messages->len),
                                   .waiting = g_tree_new_full(compare_cues, NULL, g_free, NULL),
                                   .unsaid_count = socket->server_messages->len};
    return conversation;
}

void conversation_free(Conversation *conversation)
{
    if (!conversation)
        return;
    g_queue_clear_full(&conversation->released, g_free);
    g_tree_unref(conversation->waiting);
    g_free(conversation->questions);
    g_ptr_array_unref(conversation->turns);
    recogniser_free(conversation->recogniser);
    conversations_free(conversation->all);
    g_free(conversation);
}

void conversation_heed_extensions(Conversation *conversation, const char *offered_extensions)
{
    conversation->compressed &= offered_extensions && strstr(offered_extensions, "permessage-deflate") &&
                                !strstr(offered_extensions, "server_");
}

bool conversation_is_compressed(const Conversation *conversation)
{
    return conversation->compressed;
}

/* A subprotocol that is a token is new each time, and is known by its place. */
static const char *choose_protocol(const Script *script, char **offered)
{
    for (char **name = offered; *name; name++) {
        g_autofree char *hash = socket_hash_name(script->archive, *name);
        if (g_str_equal(hash, script->socket->protocol_hash))
            return *name;
    }
    return offered[0] ? offered[MIN((guint)script->socket->protocol_index, g_strv_length(offered) - 1)] : NULL;
}

static void add_header(GArray *headers, const char *name, const char *value)
{
    g_array_append_val(headers, ((Header){g_strdup(name), g_strdup(value)}));
}

void conversation_handshake(const Conversation *conversation, const char *offered_protocols, SiteResponse *response)
{
    const Socket *socket = conversation->script->socket;
    g_auto(GStrv) offered = socket_split_protocols(offered_protocols);
    const char *protocol = socket->protocol_hash ? choose_protocol(conversation->script, offered) : NULL;
    GArray *headers = headers_new();
    if (socket->status != SOCKET_OPENED)
        add_header(headers, "content-length", "0");
    if (protocol && header_is_well_formed("sec-websocket-protocol", protocol))
        add_header(headers, "sec-websocket-protocol", protocol);
    if (conversation->compressed)
        add_header(headers, "sec-websocket-extensions", "permessage-deflate");
    *response = (SiteResponse){.source = SOURCE_RECORDED,
                               .status = socket->status,
                               .headers = (const Header *)(void *)headers->data,
                               .header_count = headers->len,
                               .header_bytes = socket->header_bytes,
                               .server_us = llround(socket->server_ms * 1000),
                               .held = headers,
                               .release = (GDestroyNotify)g_array_unref};
}

static Cue *first_waiting(const Conversation *conversation)
{
    GTreeNode *node = g_tree_node_first(conversation->waiting);
    return node ? g_tree_node_key(node) : NULL;
}

static void release(Conversation *conversation, const Cue *cue)
{
    Cue *copy = g_memdup2(cue, sizeof *cue);
    g_queue_push_tail(&conversation->released, copy);
    if (copy->turn->is_repeat)
        return;
    copy->turn->released_count++;
    conversation->unsaid_count--;
    g_tree_remove(conversation->waiting, copy);
}

/* An answer stays behind a message that was asked for earlier and is about as quick: noise must not swap the two. */
static bool may_overtake(const Cue *cue, const Cue *first)
{
    return cue->line->message->is_answer && cue->place == cue->turn->released_count &&
           (first->turn->number > cue->turn->number ||
            first->line->message->delay_ms > cue->line->message->delay_ms + NOISE_MS);
}

static void fall_due(Conversation *conversation, ServerTurn *turn)
{
    Cue cue = {turn->lines->pdata[turn->due_count], turn, turn->due_count};
    turn->due_count++;
    if (turn->is_repeat ? cue.line->message->is_answer : may_overtake(&cue, first_waiting(conversation)))
        release(conversation, &cue);
    for (const Cue *first; (first = first_waiting(conversation)) && first->place < first->turn->due_count;)
        release(conversation, first);
}

/* Lets fall due what is, and sets the alarm for the rest. */
static void advance(Conversation *conversation, ServerTurn *turn)
{
    const ProtocolOptions *options = &conversation->options;
    while (turn->due_count < turn->lines->len) {
        const Line *line = turn->lines->pdata[turn->due_count];
        int64_t wait_us = llround(line->message->delay_ms * 1000) - turn->alarm_us;
        if (wait_us > 0 && options->set_alarm) {
            turn->alarm_us += wait_us;
            options->set_alarm(options->owner, wait_us, turn->number);
            return;
        }
        fall_due(conversation, turn);
    }
}

static void schedule_end(Conversation *conversation, const SocketEnd *end)
{
    const ProtocolOptions *options = &conversation->options;
    if (options->set_alarm)
        options->set_alarm(options->owner, llround(end->delay_ms * 1000), END_ALARM);
    else
        conversation->end_is_due = true;
}

static void start_turn(Conversation *conversation, int after, GBytes *question, bool is_repeat)
{
    ServerTurn *turn = g_new(ServerTurn, 1);
    g_ptr_array_add(conversation->turns, turn);
    *turn = (ServerTurn){.number = (int32_t)conversation->turns->len,
                         .after = after,
                         .question = question ? g_bytes_ref(question) : NULL,
                         .is_repeat = is_repeat,
                         .lines = script_lines_after(conversation->script, after)};
    for (guint i = 0; !is_repeat && i < turn->lines->len; i++)
        g_tree_insert(conversation->waiting, g_memdup2(&(Cue){turn->lines->pdata[i], turn, i}, sizeof(Cue)), NULL);
    advance(conversation, turn);
    const SocketEnd *end = &conversation->script->socket->end;
    if (!is_repeat && end->happened && end->after == after)
        schedule_end(conversation, end);
}

void conversation_start(Conversation *conversation, const ProtocolOptions *options)
{
    conversation->options = *options;
    start_turn(conversation, SOCKET_OPENING, NULL, false);
}

static void note_miss(const Conversation *conversation, GBytes *payload)
{
    if (conversation->all->misses->len >= MOST_MISSES)
        return;
    Miss *miss = miss_new(&(SiteRequest){.method = "SEND", .scheme = "", .authority = "", .path = "", .body = payload});
    g_free(miss->url);
    miss->url = g_strdup(conversation->script->socket->url);
    g_ptr_array_add(conversation->all->misses, miss);
}

void conversation_hear(Conversation *conversation, bool binary, GBytes *payload)
{
    int index;
    const Aliases *aliases = conversation->all->aliases;
    g_autoptr(GBytes) masked = aliases ? aliases_mask_bytes(aliases, payload) : NULL;
    /* A value that the recorder took for public is in the archive as it is. */
    Hearing hearing = masked ? recogniser_hear(conversation->recogniser, binary, masked, &index) : HEARD_UNKNOWN;
    if (hearing == HEARD_UNKNOWN)
        hearing = recogniser_hear(conversation->recogniser, binary, payload, &index);
    if (hearing == HEARD_FIRST)
        conversation->questions[index] = payload;
    if (hearing == HEARD_UNKNOWN)
        note_miss(conversation, masked ? masked : payload);
    else if (hearing == HEARD_FIRST || conversation->repeat_count++ < MOST_REPEATS)
        start_turn(conversation, index, payload, hearing == HEARD_AGAIN);
}

void conversation_wake(Conversation *conversation, int32_t id)
{
    if (id == END_ALARM)
        conversation->end_is_due = conversation->script->socket->end.happened;
    else if (id > 0 && (guint)id <= conversation->turns->len)
        advance(conversation, conversation->turns->pdata[id - 1]);
}

const Line *conversation_next(Conversation *conversation, GBytes **payload)
{
    g_autofree Cue *cue = g_queue_pop_head(&conversation->released);
    if (!cue)
        return NULL;
    const GArray *echoes = cue->line->message->echoes;
    g_autoptr(GArray) questions = g_array_new(FALSE, FALSE, sizeof(Question));
    g_autoptr(GHashTable) sources = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < echoes->len; i++) {
        uint32_t source = g_array_index(echoes, Echo, i).source;
        GBytes *body = (int)source == cue->turn->after ? cue->turn->question : conversation->questions[source];
        if (body && g_hash_table_add(sources, &conversation->questions[source]))
            g_array_append_val(questions, ((Question){.body = body, .source = source}));
    }
    *payload = socket_message_apply_echoes(conversation->script->archive, questions, cue->line->payload, echoes);
    return cue->line;
}

const SocketEnd *conversation_end(const Conversation *conversation)
{
    bool is_time = conversation->end_is_due && !conversation->unsaid_count && !conversation->released.length;
    return is_time ? &conversation->script->socket->end : NULL;
}
