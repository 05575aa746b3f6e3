#include "archives/request_body.h"

#include "archives/request.h"

#include <string.h>

enum { KEY_DIGITS = 8, VALUE_DIGITS = 16 };

/* By BodyRole. */
static const char MARKS[] = "=:~!";

/* Not an HMAC, which would triple the work that a request costs the server; a cut hash cannot be extended either. */
static void append_hash(GString *out, const Archive *archive, char kind, const char *text, size_t size, gssize digits)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(sum, (const guchar *)archive->salt, -1);
    g_checksum_update(sum, (const guchar *)&kind, 1);
    g_checksum_update(sum, (const guchar *)text, (gssize)size);
    g_string_append_len(out, g_checksum_get_string(sum), digits);
}

static void append_key(GString *out, const Archive *archive, const char *key, size_t size)
{
    append_hash(out, archive, '/', key, size, KEY_DIGITS);
}

char *request_body_hash_name(const Archive *archive, const char *name)
{
    GString *hash = g_string_new(NULL);
    append_hash(hash, archive, '/', name, strlen(name), VALUE_DIGITS);
    return g_string_free(hash, FALSE);
}

static char *hash_field(const Archive *archive, const BodyField *field)
{
    GString *text = g_string_new(NULL);
    append_key(text, archive, field->operation, strlen(field->operation));
    for (const char *key = field->path;; key++) {
        size_t length = strcspn(key, "/");
        append_key(g_string_append_c(text, '/'), archive, key, length);
        if (!*(key += length))
            break;
    }
    g_string_append_c(text, MARKS[field->role]);
    if (field->role != BODY_CREDENTIAL) {
        /* With the name in it, equal values under two names do not show as equal. */
        g_autofree char *pair = g_strconcat(field->path, "\n", field->value, NULL);
        append_hash(text, archive, field->type == BODY_JSON_LITERAL ? '=' : '"', pair, strlen(pair), VALUE_DIGITS);
    }
    if (field->call)
        g_string_append_printf(text, "@%u", field->call);
    return g_string_free(text, FALSE);
}

GPtrArray *request_body_hash_each(const Archive *archive, const GArray *fields)
{
    GPtrArray *hashed = g_ptr_array_new_full(fields->len, g_free);
    for (guint i = 0; i < fields->len; i++)
        g_ptr_array_add(hashed, hash_field(archive, &g_array_index(fields, BodyField, i)));
    return hashed;
}

GPtrArray *request_body_hash_fields(const Archive *archive, const char *content_type, GBytes *body)
{
    g_autoptr(GArray) fields = request_body_fields(content_type, body);
    return request_body_hash_each(archive, fields);
}

/* GraphQL text may have held one before it was rewritten. */
static bool may_hold_credential(const GArray *fields)
{
    for (guint i = 0; i < fields->len; i++) {
        const BodyField *field = &g_array_index(fields, BodyField, i);
        if (field->role == BODY_CREDENTIAL || (field->role == BODY_OPERATION && strstr(field->value, ": \"\"")))
            return true;
    }
    return false;
}

void request_body_describe(const Archive *archive, const char *content_type, GBytes *body, Entry *entry)
{
    g_autoptr(GArray) fields = request_body_fields(content_type, body);
    g_clear_pointer(&entry->request_fields, g_ptr_array_unref);
    g_free(entry->request_hash);
    g_free(entry->request_normal_hash);
    entry->request_fields = request_body_hash_each(archive, fields);
    if (may_hold_credential(fields)) {
        entry->request_hash = hashed_fields_digest(entry->request_fields);
        entry->request_normal_hash = g_strdup(entry->request_hash);
    } else {
        entry->request_hash = request_hash_body(archive, body);
        entry->request_normal_hash = request_hash_normal_body(archive, content_type, body);
    }
}

HashedField hashed_field_read(const char *text)
{
    const char *mark = text + strcspn(text, MARKS);
    return (HashedField){
        .name_bytes = (size_t)(mark - text),
        .keys = text + MIN(strcspn(text, "/"), (size_t)(mark - text)),
        .value = *mark ? mark + 1 : mark,
        .call = mark + strcspn(mark, "@"),
        .role = *mark ? (BodyRole)(strchr(MARKS, *mark) - MARKS) : BODY_DATA,
    };
}

/* Each as it stands in a hashed field, after its '/'. */
static GPtrArray *hash_ignored_keys(const Archive *archive)
{
    GPtrArray *keys = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < archive->ignored_params->len; i++) {
        g_autofree char *key = body_field_escape(archive->ignored_params->pdata[i]);
        GString *hash = g_string_new("/");
        append_key(hash, archive, key, strlen(key));
        g_ptr_array_add(keys, g_string_free(hash, FALSE));
    }
    return keys;
}

static bool is_steady(const Archive *archive, const char *endpoint, const GPtrArray *ignored, const char *text)
{
    HashedField field = hashed_field_read(text);
    if (field.role == BODY_OPERATION || field.role == BODY_MADE_UP_ID)
        return field.role == BODY_OPERATION;
    for (guint i = 0; i < ignored->len; i++)
        if (strstr(field.keys, ignored->pdata[i]))
            return false;
    g_autofree char *name = g_strndup(text, field.name_bytes);
    if (!archive_field_is_volatile(archive, endpoint, name))
        return true;
    g_autofree char *exception = g_strndup(text, (size_t)(field.call - text));
    return archive_field_is_volatile(archive, endpoint, exception);
}

GPtrArray *hashed_fields_steady(const Archive *archive, const char *endpoint, const GPtrArray *hashed)
{
    g_autoptr(GPtrArray) ignored = hash_ignored_keys(archive);
    GPtrArray *steady = g_ptr_array_sized_new(hashed->len);
    for (guint i = 0; i < hashed->len; i++)
        if (is_steady(archive, endpoint, ignored, hashed->pdata[i]))
            g_ptr_array_add(steady, hashed->pdata[i]);
    return steady;
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

char *hashed_fields_digest(const GPtrArray *hashed)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_sized_new(hashed->len);
    for (guint i = 0; i < hashed->len; i++)
        g_ptr_array_add(sorted, hashed->pdata[i]);
    g_ptr_array_sort(sorted, compare_texts);
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    for (guint i = 0; i < sorted->len; i++)
        g_checksum_update(sum, sorted->pdata[i], (gssize)strlen(sorted->pdata[i]) + 1);
    return g_strdup(g_checksum_get_string(sum));
}

char *hashed_fields_key(const Archive *archive, const char *endpoint, const GPtrArray *hashed)
{
    g_autoptr(GPtrArray) steady = hashed_fields_steady(archive, endpoint, hashed);
    return hashed_fields_digest(steady);
}

char *hashed_fields_unnumbered_key(const Archive *archive, const GPtrArray *hashed)
{
    g_autoptr(GString) number = g_string_new("/");
    append_key(number, archive, "id", strlen("id"));
    g_string_append_c(number, MARKS[BODY_MADE_UP_ID]);
    g_autoptr(GPtrArray) others = g_ptr_array_sized_new(hashed->len);
    for (guint i = 0; i < hashed->len; i++)
        if (!g_str_has_prefix(hashed_field_read(hashed->pdata[i]).keys, number->str))
            g_ptr_array_add(others, hashed->pdata[i]);
    return hashed_fields_digest(others);
}

char *request_body_key(const Archive *archive, const char *url, const char *content_type, GBytes *body)
{
    g_autoptr(GPtrArray) hashed = request_body_hash_fields(archive, content_type, body);
    if (!hashed->len)
        return request_hash_normal_body(archive, content_type, body);
    g_autoptr(RequestParts) parts = request_parts_new(archive, url);
    return hashed_fields_key(archive, parts->endpoint, hashed);
}
