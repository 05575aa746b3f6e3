/* Writing a pull-request comment from a result's JSON, which may be anyone's: what is missing reads as NULL or NAN. */
#pragma once

#include "base/json.h"
#include "harness/report/parts.h"

#include <math.h>

typedef struct {
    GString *out;
    size_t most;        /* items of a list that is in plain view */
    size_t most_folded; /* of one that is folded; 0 leaves all that is folded out */
    GHashTable *said;   /* the texts (borrowed) that have been listed */
} Comment;

extern const MetricFormat comment_ms;

/* In `format`, %c is a text as code, %t the same in a table, %p a text as prose, %s our own text, and %z a size_t. */
void comment_put(Comment *comment, const char *format, ...);
void comment_number(Comment *comment, const char *before, const MetricFormat *format, double value, bool with_sign);
void comment_interval(Comment *comment, const char *before, const MetricFormat *format, const json_t *difference);

/* Ends a list or a table. */
void comment_rest(Comment *comment, size_t count, size_t most, const char *things);

/* `key` names the text of each item, or is NULL for a list of texts. Nothing is said twice. */
void comment_new_texts(Comment *comment, const char *label, const json_t *list, const char *key);

const MetricFormat *comment_format_of(const char *id);

static inline const json_t *at(const json_t *object, const char *key)
{
    return key ? json_object_get(object, key) : NULL;
}

static inline double number_at(const json_t *object, const char *key)
{
    double value = json_number_at(object, key, NAN);
    return fabs(value) < 1e15 ? value : NAN;
}

static inline bool says(const json_t *object, const char *key, const char *text)
{
    return g_strcmp0(json_text_at(object, key), text) == 0;
}

static inline const json_t *change_in(const json_t *comparison, Metric metric)
{
    return at(at(comparison, "metrics"), metric_id(metric));
}

static inline const json_t *variant_in(const json_t *result, const char *name)
{
    return at(at(result, "variants"), name);
}
