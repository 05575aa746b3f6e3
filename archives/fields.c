#include "archives/fields.h"

#include "archives/archive.h"
#include "base/log.h"

#include <math.h>
#include <string.h>

bool text_is_token(const char *text)
{
    for (const char *at = text; *at; at++)
        if (!g_ascii_isalnum(*at) && !strchr("!#$%&'*+-.^_`|~", *at))
            return false;
    return *text;
}

static bool has_control_character(const char *utf8)
{
    for (const guchar *at = (const guchar *)utf8; *at; at++)
        if (*at < 0x20 || *at == 0x7f || (*at == 0xc2 && at[1] < 0xa0))
            return true;
    return false;
}

static json_t *write_text(const char *text)
{
    g_autofree char *printable = has_control_character(text) ? log_printable(text) : NULL;
    return json_from_text(printable ? printable : text);
}

static json_t *write_texts(const GPtrArray *texts)
{
    json_t *list = json_array();
    for (guint i = 0; i < texts->len; i++)
        json_array_append_new(list, write_text(texts->pdata[i]));
    return list;
}

static json_t *write_number(double number, const Field *field)
{
    return isnan(number) ? NULL : json_from_number(CLAMP(number, field->least, field->most));
}

/* NULL for a member that is left out. */
static json_t *write_member(const void *member, const Field *field)
{
    switch (field->kind) {
    case FIELD_TEXT:
        return *(char *const *)member ? write_text(*(char *const *)member) : NULL;
    case FIELD_TEXTS:
        return write_texts(*(GPtrArray *const *)member);
    case FIELD_BOOL:
        return *(const bool *)member ? json_true() : NULL;
    case FIELD_INT:
        return write_number(*(const int *)member, field);
    case FIELD_UINT32:
        return write_number(*(const uint32_t *)member, field);
    case FIELD_INT64:
        return write_number((double)*(const int64_t *)member, field);
    default:
        return write_number(*(const double *)member, field);
    }
}

json_t *fields_write(json_t *object, const void *owner, const Field *fields)
{
    for (const Field *field = fields; field->key; field++) {
        json_t *value = write_member((const char *)owner + field->offset, field);
        if (value)
            json_object_set_new(object, field->key, value);
    }
    return object;
}

static char *read_text(const json_t *json, const TextRule *rule, GError **error)
{
    const char *text = pieces_is_list(json) ? NULL : json_string_value(json);
    if (!text)
        error_set(error, " must be a string");
    else if (has_control_character(text))
        error_set(error, " holds a control character");
    else if (rule && !rule->accepts(text))
        error_set(error, " must be %s", rule->description);
    else
        return g_strdup(text);
    return NULL;
}

bool fields_read_number(const json_t *json, double least, double most, double *number, GError **error)
{
    *number = json_number_value(json);
    if (!json_is_number(json) || *number < least || *number > most)
        return error_set(error, " must be a number from %.0f to %.0f", least, most);
    return true;
}

static bool read_numeric_member(const json_t *json, void *member, const Field *field, GError **error)
{
    double number;
    if (!fields_read_number(json, field->least, field->most, &number, error))
        return false;
    if (field->kind == FIELD_DOUBLE)
        *(double *)member = number;
    else if (number != floor(number))
        return error_set(error, " must be a whole number");
    else if (field->kind == FIELD_INT)
        *(int *)member = (int)number;
    else if (field->kind == FIELD_UINT32)
        *(uint32_t *)member = (uint32_t)number;
    else
        *(int64_t *)member = (int64_t)number;
    return true;
}

typedef struct {
    GPtrArray *texts;
    const TextRule *rule;
} TextList;

static bool read_listed_text(const json_t *item, void *data, GError **error)
{
    const TextList *list = data;
    char *text = read_text(item, list->rule, error);
    if (text)
        g_ptr_array_add(list->texts, text);
    return text;
}

static bool read_member(const json_t *json, void *member, const Field *field, GError **error)
{
    switch (field->kind) {
    case FIELD_TEXT:
        g_free(*(char **)member);
        *(char **)member = read_text(json, field->rule, error);
        return *(char **)member;
    case FIELD_TEXTS:
        return pieces_read_list(json, ARCHIVE_MAX_ENTRIES, read_listed_text,
                                &(TextList){*(GPtrArray **)member, field->rule}, error);
    case FIELD_BOOL:
        *(bool *)member = json_is_true(json);
        return json_is_boolean(json) || error_set(error, " must be true or false");
    default:
        return read_numeric_member(json, member, field, error);
    }
}

static const json_t *given(const json_t *object, const char *key)
{
    const json_t *json = json_object_get(object, key);
    return json_is_null(json) ? NULL : json;
}

static bool fail_at(const char *key, GError **error)
{
    g_prefix_error(error, ".%s", key);
    return false;
}

bool fields_read(const json_t *object, void *owner, const Field *fields, GError **error)
{
    if (!json_is_object(object))
        return error_set(error, " must be an object");
    for (const Field *field = fields; field->key; field++) {
        const json_t *json = given(object, field->key);
        void *member = (char *)owner + field->offset;
        if (json && !read_member(json, member, field, error))
            return fail_at(field->key, error);
        if (!json && field->required)
            return error_set(error, ".%s is missing", field->key);
        if (!json && field->usual)
            *(char **)member = g_strdup(field->usual);
    }
    return true;
}

bool fields_read_at(const json_t *object, const char *key, void *owner, const Field *fields, GError **error)
{
    const json_t *json = given(object, key);
    return !json || fields_read(json, owner, fields, error) || fail_at(key, error);
}

bool fields_read_list(const json_t *object, const char *key, size_t most_items, ItemReader *read, void *data,
                      GError **error)
{
    const json_t *json = given(object, key);
    return !json || pieces_read_list(json, most_items, read, data, error) || fail_at(key, error);
}

json_t *fields_write_object(const void *owner, const Field *fields)
{
    return fields_write(json_object(), owner, fields);
}

json_t *fields_write_pointers(const GPtrArray *items, const Field *fields)
{
    json_t *list = json_array();
    for (guint i = 0; i < items->len; i++)
        json_array_append_new(list, fields_write_object(items->pdata[i], fields));
    return list;
}

json_t *fields_write_values(GArray *items, const Field *fields)
{
    json_t *list = json_array();
    for (size_t i = 0; i < items->len; i++)
        json_array_append_new(list, fields_write_object(items->data + i * g_array_get_element_size(items), fields));
    return list;
}
