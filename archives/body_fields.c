#include "archives/body_fields.h"

#include "archives/operation.h"
#include "base/json.h"

#include <string.h>

/* These bound the length of a name, which every field below it repeats. */
enum { MAX_DEPTH = 16, MAX_KEY_BYTES = 128 };

typedef struct {
    GArray *fields;
    GString *name;
    size_t path_start; /* in `name` */
    guint call;
} Walk;

static void clear_field(void *data)
{
    BodyField *field = data;
    g_free(field->name);
    g_free(field->value);
}

static bool is_full(const Walk *walk)
{
    return walk->fields->len > BODY_MAX_FIELDS;
}

/* Takes `value`. */
static void add_field(Walk *walk, char *value, BodyType type)
{
    BodyField field = {.name = g_strdup(walk->name->str), .value = value, .call = walk->call, .type = type};
    field.path = field.name + MIN(walk->path_start, walk->name->len);
    g_array_append_val(walk->fields, field);
}

char *body_field_escape(const char *key)
{
    if (strlen(key) > MAX_KEY_BYTES)
        return g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
    GString *escaped = g_string_new(key);
    g_string_replace(escaped, "~", "~0", 0);
    g_string_replace(escaped, "/", "~1", 0);
    return g_string_free(escaped, FALSE);
}

const char *body_field_key(const BodyField *field)
{
    const char *slash = strrchr(field->path, '/');
    return slash ? slash + 1 : field->path;
}

static json_t *parse_json(const char *data, size_t size)
{
    return size <= BODY_MAX_PARSED_BYTES ? json_loadb(data, size, 0, NULL) : NULL;
}

static void add_json(Walk *walk, json_t *json, guint depth);

static void add_text(Walk *walk, const char *text, BodyType type, guint depth)
{
    bool may_be_json = (*text == '{' || *text == '[') && depth < MAX_DEPTH;
    g_autoptr(json_t) inner = may_be_json ? parse_json(text, strlen(text)) : NULL;
    if (inner)
        add_json(walk, inner, depth);
    else
        add_field(walk, g_strdup(text), type);
}

static void add_member(Walk *walk, const char *key, json_t *json, guint depth)
{
    size_t length = walk->name->len;
    g_autofree char *escaped = body_field_escape(key);
    g_string_append(g_string_append_c(walk->name, '/'), escaped);
    add_json(walk, json, depth + 1);
    g_string_truncate(walk->name, length);
}

static void add_json(Walk *walk, json_t *json, guint depth)
{
    if (json_is_string(json)) {
        add_text(walk, json_string_value(json), BODY_JSON_STRING, depth);
        return;
    }
    if (depth >= MAX_DEPTH || json_object_size(json) + json_array_size(json) == 0) {
        add_field(walk, json_dumps(json, JSON_ENCODE_ANY | JSON_COMPACT | JSON_SORT_KEYS), BODY_JSON_LITERAL);
        return;
    }
    for (void *at = json_object_iter(json); at && !is_full(walk); at = json_object_iter_next(json, at))
        add_member(walk, json_object_iter_key(at), json_object_iter_value(at), depth);
    for (size_t i = 0; i < json_array_size(json) && !is_full(walk); i++) {
        g_autofree char *key = g_strdup_printf("%zu", i);
        add_member(walk, key, json_array_get(json, i), depth);
    }
}

static bool is_batch(const json_t *json)
{
    for (size_t i = 0; i < json_array_size(json); i++)
        if (!json_is_object(json_array_get(json, i)))
            return false;
    return json_array_size(json) > 0;
}

static void add_document(Walk *walk, json_t *json)
{
    walk->path_start = 1;
    if (!is_batch(json)) {
        add_json(walk, json, 0);
        return;
    }
    for (guint i = 0; i < json_array_size(json) && !is_full(walk); i++) {
        g_string_printf(walk->name, "/%u", i);
        walk->path_start = walk->name->len + 1;
        walk->call = i + 1;
        add_json(walk, json_array_get(json, i), 0);
    }
}

static void name_form_field(Walk *walk, const char *name)
{
    g_autofree char *escaped = body_field_escape(name);
    g_string_assign(walk->name, escaped);
}

static char *decode_form_text(char *text)
{
    char *decoded = g_uri_unescape_string(g_strdelimit(text, "+", ' '), NULL);
    return decoded ? decoded : g_strdup(text);
}

static void add_form(Walk *walk, const char *data, size_t size)
{
    if (size > BODY_MAX_PARSED_BYTES || memchr(data, '\0', size))
        return;
    g_autofree char *form = g_strndup(data, size);
    for (char *rest = form; rest && !is_full(walk);) {
        char *pair = strsep(&rest, "&");
        if (!*pair)
            continue;
        char *first = strsep(&pair, "=");
        g_autofree char *name = pair ? decode_form_text(first) : g_strdup("");
        g_autofree char *value = decode_form_text(pair ? pair : first);
        name_form_field(walk, name);
        add_text(walk, value, BODY_FORM_TEXT, 1);
    }
}

/* `opening` ends with the quote. NULL if it is not there. */
static char *quoted_after(const char *head, const char *opening)
{
    const char *start = strcasestr(head, opening);
    if (!start)
        return NULL;
    start += strlen(opening);
    return g_strndup(start, strcspn(start, "\""));
}

static bool add_part(Walk *walk, const char *part, size_t size)
{
    const char *gap = memmem(part, size, "\r\n\r\n", 4);
    g_autofree char *head = gap ? g_strndup(part, (size_t)(gap - part)) : NULL;
    g_autofree char *name = head ? quoted_after(head, " name=\"") : NULL;
    if (!name)
        return false;
    g_autofree char *file = quoted_after(head, " filename=\"");
    const char *content = gap + 4;
    size_t length = size - (size_t)(content - part);
    name_form_field(walk, name);
    if (file || length > BODY_MAX_PARSED_BYTES || memchr(content, '\0', length)) {
        g_autofree char *sum = g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)content, length);
        add_field(walk, g_strjoin(" ", file ? file : "", sum, NULL), BODY_FORM_TEXT);
    } else {
        g_autofree char *value = g_strndup(content, length);
        add_text(walk, value, BODY_FORM_TEXT, 1);
    }
    return true;
}

/* False unless all of it is a form. The boundary is its first line. */
static bool add_multipart(Walk *walk, const char *data, size_t size)
{
    const char *at = memchr(data, '\r', size), *end = data + size;
    if (!at || at - data < 3 || at - data > MAX_KEY_BYTES)
        return false;
    g_autofree char *separator = g_strdup_printf("\r\n%.*s", (int)(at - data), data);
    while (end - at >= 2 && *at != '-' && !is_full(walk)) {
        const char *next = memmem(at, (size_t)(end - at), separator, strlen(separator));
        if (!next || !add_part(walk, at, (size_t)(next - at)))
            return false;
        at = next + strlen(separator);
    }
    return true;
}

static bool has_type(const char *content_type, const char *prefix)
{
    return content_type && g_ascii_strncasecmp(content_type, prefix, strlen(prefix)) == 0;
}

/* fetch() sends a form that was given as a string as text/plain. Padded base64 is no form. */
static bool reads_as_form(const char *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (!g_ascii_isgraph(data[i]) || strchr("\"<>{}", data[i]))
            return false;
    const char *equals = memchr(data, '=', size);
    return equals && equals + 1 < data + size && equals[1] != '=';
}

/* JSON is tried under any type, as pages send it as text to avoid a preflight. */
static bool add_body(Walk *walk, const char *content_type, const char *data, size_t size)
{
    if (has_type(content_type, "multipart/"))
        return add_multipart(walk, data, size);
    const char record_separator = 0x1e; /* ends each message of SignalR */
    g_autoptr(json_t) json = parse_json(data, data[size - 1] == record_separator ? size - 1 : size);
    if (json)
        add_document(walk, json);
    else if (has_type(content_type, "application/x-www-form-urlencoded") ||
             (has_type(content_type, "text/plain") && reads_as_form(data, size)))
        add_form(walk, data, size);
    else if (has_type(content_type, "application/graphql") && size <= BODY_MAX_PARSED_BYTES) {
        name_form_field(walk, "query");
        add_field(walk, g_strndup(data, size), BODY_FORM_TEXT);
    }
    return true;
}

GArray *request_body_fields(const char *content_type, GBytes *body)
{
    g_autoptr(GString) name = g_string_new(NULL);
    Walk walk = {.fields = g_array_new(FALSE, TRUE, sizeof(BodyField)), .name = name};
    g_array_set_clear_func(walk.fields, clear_field);
    size_t size = 0;
    const char *data = body ? g_bytes_get_data(body, &size) : NULL;
    if (size && (!add_body(&walk, content_type, data, size) || is_full(&walk)))
        g_array_set_size(walk.fields, 0);
    operation_assign_roles(walk.fields);
    return walk.fields;
}

GArray *request_form_fields(const char *form)
{
    g_autoptr(GBytes) body = g_bytes_new_static(form, strlen(form));
    return request_body_fields("application/x-www-form-urlencoded", body);
}
