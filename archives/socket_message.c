#include "archives/socket_message.h"

#include "archives/request_body.h"
#include "archives/socket.h"

#include <string.h>

enum {
    MOST_FIELDED_BYTES = 256 * 1024, /* taking a larger message apart would hold up the replay's server */
    MOST_PREFIX_BYTES = 256,
    MOST_PIECES = 3,
};

/* Two protocols tell ids by their place, and echoes need keys. So a prefix is rewritten:
 *
 *   Socket.IO   42/chat,7["get"]              {"packet":"42/chat,","id":7,"data":["get"]}
 *   Phoenix     ["1","2","room","get",{}]     {"joinRef":"1","ref":"2","data":["room","get",{}]}
 *
 * The groups of a pattern are the pieces that go between its texts. The rest of the message and a '}' follow. */
static const struct {
    const char *pattern;
    const char *texts[MOST_PIECES];
} wrappings[] = {
    {"^(4[2356](?:\\d+-)?(?:/[\\w/.-]*,)?)(\\d+)(?=\\[)", {"{\"packet\":\"", "\",\"id\":", ",\"data\":"}},
    {"^(4[02356](?:\\d+-)?(?:/[\\w/.-]*,)?)(?=[[{])", {"{\"packet\":\"", "\",\"data\":"}},
    {"^\\[(null|\"\\d+\"),(null|\"\\d+\"),(?=\")", {"{\"joinRef\":", ",\"ref\":", ",\"data\":["}},
};

typedef struct {
    GBytes *json;
    size_t piece_count;
    size_t json_offsets[MOST_PIECES], message_offsets[MOST_PIECES]; /* of each piece, the rest being the last */
} Unwrapped;

static GRegex *const *wrapping_patterns(void)
{
    static GRegex *patterns[G_N_ELEMENTS(wrappings)];
    static gsize ready;
    if (g_once_init_enter(&ready)) {
        for (size_t i = 0; i < G_N_ELEMENTS(wrappings); i++)
            patterns[i] = g_regex_new(wrappings[i].pattern, G_REGEX_RAW, 0, NULL);
        g_once_init_leave(&ready, 1);
    }
    return patterns;
}

static Unwrapped rewrite(const char *text, size_t size, const GMatchInfo *match, const char *const *texts)
{
    Unwrapped unwrapped = {.piece_count = (size_t)g_match_info_get_match_count(match)};
    GString *json = g_string_new(NULL);
    for (size_t i = 0; i < unwrapped.piece_count; i++) {
        int start, end = (int)size;
        if (i + 1 < unwrapped.piece_count)
            g_match_info_fetch_pos(match, (int)i + 1, &start, &end);
        else
            g_match_info_fetch_pos(match, 0, NULL, &start);
        unwrapped.json_offsets[i] = g_string_append(json, texts[i])->len;
        unwrapped.message_offsets[i] = (size_t)start;
        g_string_append_len(json, text + start, end - start);
    }
    unwrapped.json = g_string_free_to_bytes(g_string_append_c(json, '}'));
    return unwrapped;
}

static Unwrapped unwrap(GBytes *payload)
{
    size_t size;
    const char *text = g_bytes_get_data(payload, &size);
    for (size_t i = 0; size && (*text == '4' || *text == '[') && i < G_N_ELEMENTS(wrappings); i++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (g_regex_match_full(wrapping_patterns()[i], text, (gssize)MIN(size, MOST_PREFIX_BYTES), 0, 0, &match, NULL))
            return rewrite(text, size, match, wrappings[i].texts);
    }
    return (Unwrapped){.json = g_bytes_ref(payload), .piece_count = 1};
}

static void clear_field(void *data)
{
    MessageField *field = data;
    g_free(field->path);
    g_free(field->name);
    g_free(field->value);
}

static int compare_fields(const void *left, const void *right)
{
    return strcmp(((const MessageField *)left)->path, ((const MessageField *)right)->path);
}

GArray *socket_message_fields(const Archive *archive, GBytes *payload)
{
    GArray *fields = g_array_new(FALSE, FALSE, sizeof(MessageField));
    g_array_set_clear_func(fields, clear_field);
    if (g_bytes_get_size(payload) > MOST_FIELDED_BYTES)
        return fields;
    g_autoptr(GBytes) json = unwrap(payload).json;
    g_autoptr(GArray) found = request_body_fields(NULL, json);
    for (guint i = 0; i < found->len; i++) {
        const BodyField *field = &g_array_index(found, BodyField, i);
        MessageField copy = {g_strdup(field->name), request_body_hash_name(archive, field->name),
                             g_strdup(field->value), field->role};
        g_array_append_val(fields, copy);
    }
    g_array_sort(fields, compare_fields);
    return fields;
}

char *socket_message_key(const Archive *archive, const GArray *fields, GPtrArray *loose_fields)
{
    g_autoptr(GHashTable) loose = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < loose_fields->len; i++)
        g_hash_table_add(loose, loose_fields->pdata[i]);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < fields->len; i++) {
        const MessageField *field = &g_array_index(fields, MessageField, i);
        g_string_append(text, field->name);
        if (field->role == BODY_CREDENTIAL || field->role == BODY_MADE_UP_ID ||
            g_hash_table_contains(loose, field->name))
            g_string_append_c(text, '*');
        else
            g_string_append_printf(text, "=%zu:%s", strlen(field->value), field->value);
    }
    return socket_hash_name(archive, text->str);
}

static void clear_question(void *question)
{
    g_bytes_unref(((Question *)question)->body);
}

static GArray *unwrap_questions(const GArray *questions)
{
    GArray *plain = g_array_new(FALSE, FALSE, sizeof(Question));
    g_array_set_clear_func(plain, clear_question);
    for (guint i = 0; i < questions->len; i++) {
        const Question *question = &g_array_index(questions, Question, i);
        if (g_bytes_get_size(question->body) <= MOST_FIELDED_BYTES)
            g_array_append_val(plain, ((Question){.body = unwrap(question->body).json, .source = question->source}));
    }
    return plain;
}

void socket_message_find_echoes(const Archive *archive, const GArray *questions, GBytes *answer, GArray *echoes)
{
    g_autoptr(GArray) plain = unwrap_questions(questions);
    Unwrapped unwrapped = unwrap(answer);
    g_autoptr(GBytes) json = unwrapped.json;
    echoes_find(archive, (const Question *)(void *)plain->data, plain->len, json, echoes);
    for (guint i = 0; i < echoes->len; i++) {
        Echo *echo = &g_array_index(echoes, Echo, i);
        size_t piece = unwrapped.piece_count - 1;
        while (piece && unwrapped.json_offsets[piece] > echo->offset_bytes)
            piece--;
        echo->offset_bytes = echo->offset_bytes - unwrapped.json_offsets[piece] + unwrapped.message_offsets[piece];
    }
}

GBytes *socket_message_apply_echoes(const Archive *archive, const GArray *questions, GBytes *answer,
                                    const GArray *echoes)
{
    g_autoptr(GArray) plain = unwrap_questions(questions);
    return echoes_apply(archive, (const Question *)(void *)plain->data, plain->len, answer, echoes);
}
