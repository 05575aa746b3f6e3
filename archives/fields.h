/* Structs to JSON and back, from one table for both directions, so that the reader checks all that the writer writes.
 *
 * An error starts with the place of the fault, such as "entries[3].status ...": each level puts its own name in front.
 */
#pragma once

#include "archives/pieces.h"

typedef enum {
    FIELD_TEXT,  /* char *, without control characters */
    FIELD_TEXTS, /* GPtrArray of the same */
    FIELD_BOOL,
    FIELD_INT,
    FIELD_UINT32,
    FIELD_INT64,  /* also a uint64_t, as no range reaches the sign */
    FIELD_DOUBLE, /* NAN is written as an absent member */
} FieldKind;

typedef struct {
    bool (*accepts)(const char *text);
    const char *description; /* completes "must be" */
} TextRule;

/* A list of fields ends with a NULL key. */
typedef struct {
    const char *key;
    size_t offset;
    FieldKind kind;
    bool required;
    const TextRule *rule; /* NULL: any text */
    const char *usual;    /* the text of an absent member, or NULL */
    double least, most;
} Field;

#define FIELD(name, Type, member, ...)                                       \
    {                                                                        \
        .key = (name), .offset = offsetof(Type, member), .kind = __VA_ARGS__ \
    }

/* Adds the members of `owner` to `object`, and returns it. Numbers are brought into range. */
json_t *fields_write(json_t *object, const void *owner, const Field *fields);

/* A new object, and new lists of them. */
json_t *fields_write_object(const void *owner, const Field *fields);
json_t *fields_write_pointers(const GPtrArray *items, const Field *fields);
json_t *fields_write_values(GArray *items, const Field *fields);

/* Ignores members that it does not know. An absent or null member leaves `owner` as it was, but for `usual`. */
bool fields_read(const json_t *object, void *owner, const Field *fields, GError **error);

/* The same for the optional object at `key`. */
bool fields_read_at(const json_t *object, const char *key, void *owner, const Field *fields, GError **error);

/* Calls `read` for each item of the optional list at `key`. */
bool fields_read_list(const json_t *object, const char *key, size_t most_items, ItemReader *read, void *data,
                      GError **error);

/* Reads one number. */
bool fields_read_number(const json_t *json, double least, double most, double *number, GError **error);

/* As HTTP defines it for methods and header names. */
bool text_is_token(const char *text);
