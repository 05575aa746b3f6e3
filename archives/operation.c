#include "archives/operation.h"

#include "archives/request.h"

#include <string.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define NAME_BYTES G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"
#define NAMING_KEYS WORDS("operationname", "operation", "op", "method", "action", "command")

enum { MAX_FOLDED_BYTES = 64, MAX_LABEL_BYTES = 80, MAX_LABELS = 8 };
enum { LEAST_TOKEN_BYTES = 8, MAX_COUNTER_DIGITS = 6 };

static void fold(const char *key, char folded[MAX_FOLDED_BYTES + 1])
{
    size_t used = 0;
    for (; *key && *key != '/' && used < MAX_FOLDED_BYTES; key++)
        if (g_ascii_isalnum(*key))
            folded[used++] = g_ascii_tolower(*key);
    folded[used] = '\0';
}

bool operation_key_is(const char *key, const char *const *words)
{
    char folded[MAX_FOLDED_BYTES + 1];
    fold(key, folded);
    return g_strv_contains(words, folded);
}

static bool holds_any(const char *text, const char *const *parts)
{
    for (; *parts; parts++)
        if (strstr(text, *parts))
            return true;
    return false;
}

bool operation_key_is_credential(const char *key)
{
    char folded[MAX_FOLDED_BYTES + 1];
    fold(key, folded);
    /* These say which page of a list is wanted. */
    if (g_str_has_suffix(folded, "token") && holds_any(folded, WORDS("page", "pagin", "next", "continu", "cursor")))
        return false;
    return request_names_credential(folded) || holds_any(folded, WORDS("passw", "passphrase", "cardnumber")) ||
           g_strv_contains(WORDS("pw", "pin", "totp", "cvv", "cvc", "ssn"), folded);
}

bool operation_key_may_count_calls(const char *key)
{
    return operation_key_is(key, WORDS("rid", "cid", "seq", "msgid", "messageid", "callid"));
}

/* What people type may be short. A short value under any other name, as in token: "ETH", is no secret. */
static bool names_typed_secret(const char *key)
{
    char folded[MAX_FOLDED_BYTES + 1];
    fold(key, folded);
    return holds_any(folded, WORDS("pass", "pwd", "secret", "credential", "otp", "mfa", "2fa", "card")) ||
           g_str_has_prefix(folded, "pin") || g_strv_contains(WORDS("pw", "code", "cvv", "cvc", "ssn"), folded);
}

static bool any_key(const char *path, bool (*test)(const char *key))
{
    for (const char *key = path; key; key = strchr(key, '/'))
        if (test(key += *key == '/'))
            return true;
    return false;
}

static bool holds_credential(const char *path, size_t value_bytes)
{
    return any_key(path, operation_key_is_credential) &&
           (value_bytes >= LEAST_TOKEN_BYTES || any_key(path, names_typed_secret));
}

static bool is_credential(const BodyField *field)
{
    /* These give nothing away, and tell a guest's call from a member's. */
    if (!*field->value ||
        (field->type == BODY_JSON_LITERAL && g_strv_contains(WORDS("null", "true", "false"), field->value)))
        return false;
    return holds_credential(field->path, strlen(field->value));
}

static const char *skip_graphql_layout(const char *at)
{
    while (*(at += strspn(at, " \t\r\n,")) == '#')
        at += strcspn(at, "\r\n");
    return at;
}

static size_t graphql_token_bytes(const char *at)
{
    if (*at != '"')
        return MAX(strspn(at, NAME_BYTES), 1);
    size_t length = 1;
    while (at[length] && at[length] != '"')
        length += at[length] == '\\' && at[length + 1] ? 2 : 1;
    return at[length] ? length + 1 : length;
}

static bool is_graphql(const char *text)
{
    const char *at = skip_graphql_layout(text);
    g_autofree char *word = g_strndup(at, strspn(at, NAME_BYTES));
    return *at == '{' ||
           (g_strv_contains(WORDS("query", "mutation", "subscription", "fragment"), word) && strchr(at, '{'));
}

/* Its tokens, each followed by a space. A string that is given for a credential reads as "". */
static char *plain_graphql(const char *text)
{
    GString *plain = g_string_sized_new(strlen(text));
    const char *before = "", *last = "";
    for (const char *at = skip_graphql_layout(text); *at;) {
        size_t length = graphql_token_bytes(at);
        g_autofree char *argument = *at == '"' && *last == ':' ? g_strndup(before, strspn(before, NAME_BYTES)) : NULL;
        if (argument && holds_credential(argument, length - MIN(length, strlen("\"\""))))
            g_string_append(plain, "\"\"");
        else
            g_string_append_len(plain, at, (gssize)length);
        g_string_append_c(plain, ' ');
        before = last;
        last = at;
        at = skip_graphql_layout(at + length);
    }
    return g_string_free(plain, FALSE);
}

/* The field's path within the envelope of its call. GraphQL has these two wrappers, for sockets and for uploads. */
static const char *envelope_path(const BodyField *field)
{
    bool is_wrapped = g_str_has_prefix(field->path, "payload/") || g_str_has_prefix(field->path, "operations/");
    return is_wrapped ? strchr(field->path, '/') + 1 : field->path;
}

static bool is_named(const char *path, const char *const *words)
{
    return !strchr(path, '/') && operation_key_is(path, words);
}

static bool is_query_text(const BodyField *field)
{
    return field->type != BODY_JSON_LITERAL && is_named(envelope_path(field), WORDS("query")) &&
           is_graphql(field->value);
}

static bool is_operation_name(const BodyField *field)
{
    return field->type != BODY_JSON_LITERAL && *field->value &&
           (is_named(field->path, NAMING_KEYS) || is_named(envelope_path(field), WORDS("operationname")));
}

/* The fields of one call, and what its envelope holds. */
typedef struct {
    BodyField *fields;
    guint count;
    bool has_name, has_query, has_variables, is_rpc;
    bool wraps_arguments; /* so that what stands beside them is none */
} Call;

static Call call_at(const GArray *fields, guint start)
{
    Call call = {.fields = &g_array_index(fields, BodyField, start)};
    bool has_method = false, has_params = false;
    for (; start + call.count < fields->len && call.fields[call.count].call == call.fields->call; call.count++) {
        const BodyField *field = &call.fields[call.count];
        call.has_name |= is_operation_name(field);
        call.has_query |= is_query_text(field);
        call.has_variables |= operation_key_is(envelope_path(field), WORDS("variables"));
        call.is_rpc |= g_str_equal(field->path, "jsonrpc");
        has_method |= g_str_equal(field->path, "method");
        has_params |= operation_key_is(field->path, WORDS("params"));
        call.wraps_arguments |= operation_key_is(
            field->path, WORDS("operationname", "variables", "params", "args", "arguments", "payload"));
    }
    call.is_rpc |= has_method && has_params;
    call.wraps_arguments |= call.is_rpc || call.has_query;
    return call;
}

static bool is_stored_query(const Call *call, const BodyField *field)
{
    const char *path = envelope_path(field);
    if (g_str_has_suffix(path, "persistedQuery/sha256Hash") || is_named(path, WORDS("sha256hash")))
        return true;
    if (!call->has_variables || call->has_query)
        return false;
    return is_named(path, WORDS("docid", "documentid", "queryid", "queryhash")) ||
           (!call->has_name && path == field->path && g_str_equal(path, "id"));
}

/* The id of a stored query is longer. */
static bool reads_as_counter(const char *value)
{
    size_t digits = strspn(value, G_CSET_DIGITS);
    return digits && digits <= MAX_COUNTER_DIGITS && !value[digits];
}

/* Among the arguments, even a "requestId" may be the thing that is asked for; and where no operation is named, all
 * fields are arguments. */
static bool is_made_up_id(const Call *call, const BodyField *field)
{
    const char *key = body_field_key(field);
    if (operation_key_is(key, WORDS("clientmutationid")))
        return true;
    if (!*field->operation)
        return false;
    if (g_str_equal(field->path, "id"))
        return call->is_rpc || call->has_query || (call->has_variables && reads_as_counter(field->value));
    bool is_envelope = key == field->path || operation_key_is(field->path, WORDS("extensions", "meta", "headers"));
    if (is_envelope && call->wraps_arguments && operation_key_may_count_calls(key))
        return true;
    return is_envelope && operation_key_is(key, WORDS("requestid", "reqid", "correlationid", "traceid", "nonce",
                                                      "idempotencykey", "invocationid"));
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* Marks the fields that say what is called, and returns their checksum; NULL if there are none. */
static char *mark_operation(const Call *call)
{
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    for (BodyField *field = call->fields; field < call->fields + call->count; field++) {
        if (is_query_text(field)) {
            g_autofree char *text = field->value;
            field->value = plain_graphql(text);
        } else if (!is_operation_name(field) && !is_stored_query(call, field)) {
            continue;
        }
        field->role = BODY_OPERATION;
        g_ptr_array_add(values, field->value);
    }
    if (!values->len)
        return NULL;
    g_ptr_array_sort(values, compare_texts);
    g_ptr_array_add(values, NULL);
    g_autofree char *joined = g_strjoinv("\n", (char **)values->pdata);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, joined, -1);
}

void operation_assign_roles(GArray *fields)
{
    for (guint start = 0; start < fields->len;) {
        Call call = call_at(fields, start);
        g_autofree char *operation = mark_operation(&call);
        for (BodyField *field = call.fields; field < call.fields + call.count; field++) {
            g_strlcpy(field->operation, operation ? operation : "", sizeof field->operation);
            if (field->role == BODY_DATA && is_credential(field))
                field->role = BODY_CREDENTIAL;
            else if (field->role == BODY_DATA && is_made_up_id(&call, field))
                field->role = BODY_MADE_UP_ID;
        }
        start += call.count;
    }
}

bool operation_is_named(const GArray *fields)
{
    for (guint i = 0; i < fields->len; i++)
        if (g_array_index(fields, BodyField, i).role == BODY_OPERATION)
            return true;
    return false;
}

/* The name of the first operation in plain GraphQL, or else its first field. */
static char *graphql_label(const char *plain)
{
    const char *start = plain;
    for (const char *const *kind = WORDS("} query ", "} mutation ", "} subscription "); *kind; kind++)
        if (g_str_has_prefix(start, "fragment ") && strstr(plain, *kind))
            start = strstr(plain, *kind) + strlen("} ");
    const char *name = *start == '{' ? start : start + strcspn(start, " ") + 1;
    if (!strspn(name, NAME_BYTES) && strstr(name, "{ "))
        name = strstr(name, "{ ") + strlen("{ ");
    return g_strndup(name, MIN(strspn(name, NAME_BYTES), MAX_LABEL_BYTES));
}

/* Only what reads as a name is repeated: a "command" may be any text of the user's. */
static char *call_label(const Call *call)
{
    const BodyField *query = NULL, *stored = NULL;
    for (const BodyField *field = call->fields; field < call->fields + call->count; field++) {
        size_t length = strspn(field->value, NAME_BYTES ".:/-");
        if (is_query_text(field))
            query = field;
        else if (field->role != BODY_OPERATION || field->value[length] || length > MAX_LABEL_BYTES)
            continue;
        else if (is_operation_name(field))
            return g_strdup(field->value);
        else
            stored = field;
    }
    if (query)
        return graphql_label(query->value);
    return stored ? g_strdup_printf("stored query %.12s", stored->value) : NULL;
}

char *operation_label(const GArray *fields)
{
    GString *labels = g_string_new(NULL);
    for (guint start = 0, count = 0; start < fields->len && count <= MAX_LABELS;) {
        Call call = call_at(fields, start);
        g_autofree char *label = call_label(&call);
        if (label && *label)
            g_string_append_printf(labels, "%s%s", labels->len ? ", " : "", count++ < MAX_LABELS ? label : "...");
        start += call.count;
    }
    return g_string_free(labels, labels->len == 0);
}
