/* An id is known by its key, never by its value alone. A short one counts only in the answer's outermost object, under
 * the same key: in {"id": 1, "result": {"id": 1}} the second is data. One too long to recur by chance counts anywhere.
 */
#include "archives/echo.h"

#include "archives/operation.h"
#include "archives/request_body.h"
#include "archives/rewrite.h"
#include "base/json.h"

#include <string.h>

enum { MAX_ID_BYTES = 256, MAX_KEY_BYTES = 64, MAX_ECHOES = 10000 };

/* In place of a key: any key of the outermost object that says "this answers", and any place at all. */
#define REPLY_KEY "<reply>"
#define ANYWHERE "<anywhere>"

typedef struct {
    const BodyField *field;
    uint32_t source;
    bool at_any_depth;
} Id;

static bool cannot_recur_by_chance(const char *value)
{
    size_t length = strlen(value);
    bool is_number = !value[strspn(value, G_CSET_DIGITS)];
    return length >= 16 || (strpbrk(value, G_CSET_DIGITS) && length >= (is_number ? 13 : 8));
}

/* Whether the key says that the client made the value up. A bare "id" may as well name a thing. */
static bool names_made_up_id(const char *key)
{
    static const char *const keys[] = {
        "requestid",    "reqid",      "rid",   "cid",   "msgid",          "messageid", "callid", "correlationid",
        "invocationid", "callbackid", "ackid", "subid", "subscriptionid", "traceid",   "nonce",  "idempotencykey",
        "ref",          "joinref",    "seq",   NULL};
    return operation_key_is(key, keys);
}

/* Takes over a place that an earlier question had: an id that is used again belongs to the later call. */
static void expect_id(GHashTable *ids, const char *key, Id id)
{
    g_hash_table_insert(ids, g_strconcat(key, "\n", id.field->value, NULL), g_memdup2(&id, sizeof id));
}

static bool is_scalar(const BodyField *field)
{
    return field->type != BODY_JSON_LITERAL || g_ascii_isdigit(field->value[*field->value == '-']);
}

static void consider_field(GHashTable *ids, const BodyField *field, uint32_t source)
{
    if (field->role == BODY_OPERATION || field->role == BODY_CREDENTIAL || !is_scalar(field) || !*field->value)
        return;
    const char *key = body_field_key(field);
    bool is_made_up = field->role == BODY_MADE_UP_ID || names_made_up_id(key);
    bool is_outermost = key == field->path;
    if (is_made_up && cannot_recur_by_chance(field->value))
        expect_id(ids, ANYWHERE, (Id){field, source, true});
    if (!is_outermost && field->role == BODY_MADE_UP_ID)
        expect_id(ids, key, (Id){field, source, true});
    if (is_outermost && (is_made_up || g_ascii_strcasecmp(key, "id") == 0)) {
        expect_id(ids, key, (Id){field, source, false});
        expect_id(ids, REPLY_KEY, (Id){field, source, false});
    }
}

/* Reads JSON as far as ids need, so that it may stand in a frame of another protocol, such as an event stream. */
typedef struct {
    const char *text;
    size_t size, at;
    size_t depth; /* in objects */
    char key[MAX_KEY_BYTES + 1];
} Scanner;

static bool is_word_byte(char byte)
{
    return g_ascii_isalnum(byte) || byte == '-' || byte == '+' || byte == '.';
}

static void skip_string(Scanner *scanner)
{
    while (scanner->at < scanner->size && scanner->text[scanner->at] != '"')
        scanner->at += scanner->text[scanner->at] == '\\' ? 2 : 1;
    scanner->at = MIN(scanner->at + 1, scanner->size);
}

static bool colon_follows(const Scanner *scanner)
{
    size_t at = scanner->at;
    while (at < scanner->size && g_ascii_isspace(scanner->text[at]))
        at++;
    return at < scanner->size && scanner->text[at] == ':';
}

/* Moves past the next string or word that is not a key, and gives its start. False at the end. */
static bool next_value(Scanner *scanner, size_t *start)
{
    while (scanner->at < scanner->size) {
        *start = scanner->at;
        char byte = scanner->text[scanner->at++];
        if (byte == '"') {
            skip_string(scanner);
            if (!colon_follows(scanner))
                return true;
            g_snprintf(scanner->key, sizeof scanner->key, "%.*s", (int)MIN(scanner->at - *start - 2, MAX_KEY_BYTES),
                       scanner->text + *start + 1);
        } else if (is_word_byte(byte)) {
            while (scanner->at < scanner->size && is_word_byte(scanner->text[scanner->at]))
                scanner->at++;
            return true;
        } else if (byte != ':' && !g_ascii_isspace(byte)) {
            scanner->depth += byte == '{';
            scanner->depth -= byte == '}' && scanner->depth;
            scanner->key[0] = '\0';
        }
    }
    return false;
}

static const Id *find_id(GHashTable *ids, const char *key, const char *value)
{
    g_autofree char *place = g_strconcat(key, "\n", value, NULL);
    return g_hash_table_lookup(ids, place);
}

/* The id that the value from `start` to the scanner's place repeats, or NULL. */
static const Id *repeated_id(GHashTable *ids, const Scanner *scanner, size_t start)
{
    static const char *const reply_keys[] = {"replyto", "inreplyto", "responseto", NULL};
    const char *token = scanner->text + start;
    size_t length = scanner->at - start;
    bool is_string = *token == '"';
    if (length > MAX_ID_BYTES || !(is_string || *token == '-' || g_ascii_isdigit(*token)))
        return NULL;
    g_autoptr(json_t) string = is_string ? json_loadb(token, length, JSON_DECODE_ANY, NULL) : NULL;
    g_autofree char *value = string ? g_strdup(json_string_value(string)) : g_strndup(token, length);
    const Id *id = find_id(ids, operation_key_is(scanner->key, reply_keys) ? REPLY_KEY : scanner->key, value);
    if (!id || (!id->at_any_depth && scanner->depth != 1))
        id = find_id(ids, ANYWHERE, value);
    return id && id->field->type != (is_string ? BODY_JSON_LITERAL : BODY_JSON_STRING) ? id : NULL;
}

void echoes_find(const Archive *archive, const Question *questions, size_t count, GBytes *answer, GArray *echoes)
{
    g_autoptr(GPtrArray) parsed = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (size_t i = 0; i < count; i++) {
        GArray *fields = request_body_fields(questions[i].content_type, questions[i].body);
        g_ptr_array_add(parsed, fields);
        for (guint k = 0; k < fields->len; k++)
            consider_field(ids, &g_array_index(fields, BodyField, k), questions[i].source);
    }
    Scanner scanner = {0};
    scanner.text = answer ? g_bytes_get_data(answer, &scanner.size) : NULL;
    /* A binary format counts its bytes, and an id of another length would break it. */
    if (!g_hash_table_size(ids) || !scanner.size || !g_utf8_validate_len(scanner.text, scanner.size, NULL))
        return;
    for (size_t start; echoes->len < MAX_ECHOES && next_value(&scanner, &start);) {
        const Id *id = repeated_id(ids, &scanner, start);
        if (!id)
            continue;
        Echo echo = {request_body_hash_name(archive, id->field->name), id->source, start, scanner.at - start};
        g_array_append_val(echoes, echo);
    }
}

/* The fields of the questions that have been looked at. */
typedef struct {
    const Archive *archive;
    GHashTable *unread; /* source to Question */
    GHashTable *fields; /* "source hash" to BodyField */
    GPtrArray *parsed;  /* owns the fields */
} Asked;

static const BodyField *find_field(Asked *asked, const Echo *echo)
{
    const Question *question = g_hash_table_lookup(asked->unread, &echo->source);
    if (question) {
        GArray *fields = request_body_fields(question->content_type, question->body);
        g_ptr_array_add(asked->parsed, fields);
        g_hash_table_remove(asked->unread, &echo->source);
        for (guint i = 0; i < fields->len; i++) {
            BodyField *field = &g_array_index(fields, BodyField, i);
            g_autofree char *hash = request_body_hash_name(asked->archive, field->name);
            g_hash_table_insert(asked->fields, g_strdup_printf("%u %s", echo->source, hash), field);
        }
    }
    g_autofree char *name = g_strdup_printf("%u %s", echo->source, echo->field);
    return g_hash_table_lookup(asked->fields, name);
}

/* The field's value as JSON; NULL if it can be no id. A form has no types, so there the recorded one stays. */
static char *write_id(const BodyField *field, bool was_string)
{
    if (!field || !is_scalar(field) || strlen(field->value) > MAX_ID_BYTES)
        return NULL;
    if (field->type == BODY_JSON_LITERAL || (field->type == BODY_FORM_TEXT && !was_string &&
                                             g_ascii_string_to_signed(field->value, 10, 0, G_MAXINT64, NULL, NULL)))
        return g_strdup(field->value);
    g_autoptr(json_t) string = json_from_text(field->value);
    return json_dumps(string, JSON_ENCODE_ANY);
}

GBytes *echoes_apply(const Archive *archive, const Question *questions, size_t count, GBytes *answer,
                     const GArray *echoes)
{
    return echoes_apply_paced(archive, questions, count, answer, echoes, NULL);
}

GBytes *echoes_apply_paced(const Archive *archive, const Question *questions, size_t count, GBytes *answer,
                           const GArray *echoes, GArray *pauses)
{
    g_autoptr(GHashTable) unread = g_hash_table_new(g_int_hash, g_int_equal);
    g_autoptr(GHashTable) fields = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) parsed = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (size_t i = 0; i < count && echoes->len; i++)
        g_hash_table_insert(unread, (void *)&questions[i].source, (void *)&questions[i]);
    Asked asked = {archive, unread, fields, parsed};

    size_t size;
    const char *text = g_bytes_get_data(answer, &size);
    Rewrite rewrite = {.text = answer, .pauses = pauses};
    for (guint i = 0; i < echoes->len; i++) {
        const Echo *echo = &g_array_index(echoes, Echo, i);
        if (echo->offset_bytes < rewrite.copied_bytes || echo->offset_bytes >= size ||
            echo->length_bytes > size - echo->offset_bytes)
            continue;
        const char *recorded = text + echo->offset_bytes;
        g_autofree char *id = write_id(find_field(&asked, echo), *recorded == '"');
        if (id && (strlen(id) != echo->length_bytes || memcmp(id, recorded, echo->length_bytes) != 0))
            rewrite_replace(&rewrite, echo->offset_bytes, echo->length_bytes, id);
    }
    return rewrite_finish(&rewrite);
}
