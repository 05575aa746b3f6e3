/* JSON files that people write and edit. Nothing in one is passed over in silence, and an error gives the file, the
 * place and the cause, but never a value. */
#pragma once

#include "base/error.h"
#include "base/json.h"

/* Where a value is. Each lives on the stack of the function that reads that value. */
typedef struct Spot {
    const struct Spot *parent; /* NULL for the file itself */
    const char *key;           /* the file's path, a member's name, or NULL for the item at `index` */
    size_t index;
} Spot;

#define SPOT_KEY(parent, key) (&(Spot){(parent), (key), 0})

/* Sets an error that reads "FILE: a.b[0] " and then the cause. Returns false. */
bool strict_fail(const Spot *spot, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* A new reference. A byte-order mark is skipped. Every number is a real, and half a surrogate pair reads as a NUL. */
json_t *strict_load(const char *path, int most_mb, GError **error);

typedef enum {
    STRICT_TEXT,     /* without a NUL */
    STRICT_ANY_TEXT, /* see strict_is_plain */
    STRICT_WORD,     /* text, a whole number, true or false: see strict_word */
    STRICT_NUMBER,
    STRICT_BOOL,
    STRICT_LIST,
    STRICT_OBJECT,
} StrictType;

typedef struct {
    const char *key;
    StrictType type;
    bool required;
} StrictMember;

bool strict_check(const json_t *value, StrictType type, const Spot *spot, GError **error);

/* That `value` is an object with no other members than these, which end with a NULL key. Removes those that are null:
 * they count as absent. */
bool strict_object(json_t *value, const StrictMember *members, const Spot *spot, GError **error);

typedef bool StrictReader(json_t *value, const Spot *spot, void *data, GError **error);

/* Reads each item of the list, or each member of the object, at `key`. It may be absent. */
bool strict_each(const json_t *object, const char *key, size_t most, const Spot *spot, StrictReader *read, void *data,
                 GError **error);

/* Whether a string is whole as a C string. */
bool strict_is_plain(const json_t *text);

/* A STRICT_WORD as text. The caller frees it. */
char *strict_word(const json_t *value);

/* A member's text without the white space around it; NULL if it is absent or blank. The caller frees it. */
char *strict_trimmed(const json_t *object, const char *key);
