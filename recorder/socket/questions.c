#include "recorder/socket/questions.h"

#include "archives/recogniser.h"
#include "archives/request.h"
#include "archives/socket_message.h"

#include <string.h>

/* With fewer beside it, as in {"type": "get", "id": 2}, an id may well be what is asked for. */
enum { LEAST_FIELDS_BESIDE_COUNTER = 2 };

/* The client messages of one load, taken apart. Only those of one shape, which is their fields' names and the
 * operation, are compared between loads. */
typedef struct {
    GPtrArray *fields;  /* for each message, a GArray of MessageField */
    GPtrArray *shapes;  /* char *, for each message */
    GHashTable *values; /* "SHAPE NAME VALUE" to its "SHAPE NAME", for each field */
} Said;

static char *shape_of(const GArray *fields)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < fields->len; i++) {
        const MessageField *field = &g_array_index(fields, MessageField, i);
        g_string_append_printf(text, "%s=%s\n", field->name, field->role == BODY_OPERATION ? field->value : "");
    }
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
}

static char *place_of(const char *shape, const MessageField *field)
{
    return g_strjoin(" ", shape, field->name, NULL);
}

static char *value_of(const char *shape, const MessageField *field)
{
    return g_strjoin(" ", shape, field->name, field->value, NULL);
}

static Said said_read(const Archive *archive, const LoadSocket *socket)
{
    Said said = {g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref), g_ptr_array_new_with_free_func(g_free),
                 g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    for (guint i = 0; i < socket->sent->len; i++) {
        GArray *fields = socket_message_fields(archive, g_array_index(socket->sent, LoadMessage, i).payload);
        char *shape = shape_of(fields);
        g_ptr_array_add(said.fields, fields);
        g_ptr_array_add(said.shapes, shape);
        for (guint k = 0; k < fields->len; k++) {
            const MessageField *field = &g_array_index(fields, MessageField, k);
            g_hash_table_insert(said.values, value_of(shape, field), place_of(shape, field));
        }
    }
    return said;
}

static void said_clear(Said *said)
{
    g_ptr_array_unref(said->fields);
    g_ptr_array_unref(said->shapes);
    g_hash_table_unref(said->values);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Said, said_clear)

static GHashTable *set_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* The values of `kept` that no run had, at a place where a run had one that `kept` lacks. So neither another order nor
 * a run that got less far makes a channel's name loose. */
static GHashTable *find_fleeting(const Archive *archive, const Said *kept, const GPtrArray *runs)
{
    g_autoptr(GHashTable) seen_again = set_new();
    g_autoptr(GHashTable) changing = set_new();
    GHashTableIter iterator;
    void *value, *place;
    for (guint i = 0; i < runs->len; i++) {
        g_auto(Said) run = said_read(archive, runs->pdata[i]);
        for (g_hash_table_iter_init(&iterator, run.values); g_hash_table_iter_next(&iterator, &value, &place);)
            if (g_hash_table_contains(kept->values, value))
                g_hash_table_add(seen_again, g_strdup(value));
            else
                g_hash_table_add(changing, g_strdup(place));
    }
    GHashTable *fleeting = set_new();
    for (g_hash_table_iter_init(&iterator, kept->values); g_hash_table_iter_next(&iterator, &value, &place);)
        if (!g_hash_table_contains(seen_again, value) && g_hash_table_contains(changing, place))
            g_hash_table_add(fleeting, g_strdup(value));
    return fleeting;
}

static GHashTable *find_echoed_names(const Socket *socket)
{
    GHashTable *names = set_new();
    for (guint i = 0; i < socket->server_messages->len; i++) {
        const GArray *echoes = ((const ServerMessage *)socket->server_messages->pdata[i])->echoes;
        for (guint k = 0; k < echoes->len; k++)
            g_hash_table_add(names, g_strdup(g_array_index(echoes, Echo, k).field));
    }
    return names;
}

typedef struct {
    const Archive *archive;
    const Said *said;
    GHashTable *fleeting, *echoed_names;
} Evidence;

/* A counter is the same in every load, and yet another in a build that asks in another order. */
static bool is_counter(const Evidence *evidence, const GArray *fields, const MessageField *field)
{
    return g_hash_table_contains(evidence->echoed_names, field->name) && fields->len > LEAST_FIELDS_BESIDE_COUNTER &&
           g_ascii_string_to_unsigned(field->value, 10, 0, 3 * (guint64)evidence->said->fields->len, NULL, NULL);
}

static bool is_ignored(const Archive *archive, const MessageField *field)
{
    g_auto(GStrv) keys = g_strsplit(field->path, "/", -1);
    for (char **key = keys; *key; key++)
        if (g_ptr_array_find_with_equal_func(archive->ignored_params, *key, g_str_equal, NULL))
            return true;
    return false;
}

static void describe(const Evidence *evidence, guint index, const LoadMessage *sent, ClientMessage *message)
{
    const GArray *fields = evidence->said->fields->pdata[index];
    bool has_credential = false;
    for (guint i = 0; i < fields->len; i++) {
        const MessageField *field = &g_array_index(fields, MessageField, i);
        g_autofree char *value = value_of(evidence->said->shapes->pdata[index], field);
        has_credential |= field->role == BODY_CREDENTIAL;
        if (field->role == BODY_DATA && (g_hash_table_contains(evidence->fleeting, value) ||
                                         is_counter(evidence, fields, field) || is_ignored(evidence->archive, field)))
            g_ptr_array_add(message->loose_fields, g_strdup(field->name));
    }
    message->binary = sent->binary;
    message->key = fields->len ? socket_message_key(evidence->archive, fields, message->loose_fields) : NULL;
    message->hash = has_credential ? g_strdup(message->key) : request_hash_body(evidence->archive, sent->payload);
}

/* Sets `*any_unknown` if a message was neither new nor a repeat. */
static GArray *align(const Archive *archive, const Socket *socket, const LoadSocket *run, bool *any_unknown)
{
    g_autoptr(Recogniser) recogniser = recogniser_new(archive, socket);
    GArray *indexes = g_array_new(FALSE, FALSE, sizeof(int));
    for (guint i = 0; i < run->sent->len; i++) {
        const LoadMessage *message = &g_array_index(run->sent, LoadMessage, i);
        int index;
        Hearing hearing = recogniser_hear(recogniser, message->binary, message->payload, &index);
        *any_unknown |= hearing == HEARD_UNKNOWN;
        index = hearing == HEARD_FIRST ? index : QUESTION_UNKNOWN;
        g_array_append_val(indexes, index);
    }
    return indexes;
}

GArray *questions_align(const Archive *archive, const Socket *socket, const LoadSocket *run)
{
    return align(archive, socket, run, &(bool){false});
}

/* A message goes by order if at least half of the runs sent something unknown instead, or there is no run to tell. */
static void mark_by_order(const Archive *archive, Socket *socket, guint first, const GPtrArray *runs)
{
    g_autofree guint *known_in = g_new0(guint, socket->client_messages->len);
    guint strange_runs = 0;
    for (guint i = 0; i < runs->len; i++) {
        bool any_unknown = false;
        g_autoptr(GArray) indexes = align(archive, socket, runs->pdata[i], &any_unknown);
        strange_runs += any_unknown;
        for (guint k = 0; any_unknown && k < indexes->len; k++)
            if (g_array_index(indexes, int, k) != QUESTION_UNKNOWN)
                known_in[g_array_index(indexes, int, k)]++;
    }
    for (guint i = first; i < socket->client_messages->len; i++)
        ((ClientMessage *)socket->client_messages->pdata[i])->by_order = 2 * (strange_runs - known_in[i]) >= runs->len;
}

void questions_add(const Archive *archive, Socket *socket, const LoadSocket *kept, const GPtrArray *runs)
{
    g_auto(Said) said = said_read(archive, kept);
    g_autoptr(GHashTable) fleeting = find_fleeting(archive, &said, runs);
    g_autoptr(GHashTable) echoed_names = find_echoed_names(socket);
    Evidence evidence = {archive, &said, fleeting, echoed_names};
    for (guint i = 0; i < kept->sent->len; i++)
        describe(&evidence, i, &g_array_index(kept->sent, LoadMessage, i), socket_add_client_message(socket));
    mark_by_order(archive, socket, 0, runs);
}

void questions_judge_from(const Archive *archive, Socket *socket, guint first, LoadSocket *run)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    g_ptr_array_add(runs, run);
    for (guint i = first; i < socket->client_messages->len; i++)
        ((ClientMessage *)socket->client_messages->pdata[i])->by_order = false;
    mark_by_order(archive, socket, first, runs);
}
