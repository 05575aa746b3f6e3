/* What an archive keeps of a request's body or a WebSocket client's message: salted hashes, of the whole and of each
 * field. Recording and replaying both reduce bodies here, so the two always agree.
 *
 * `content_type` may be NULL. The caller frees every result. */
#pragma once

#include "archives/archive.h"

typedef struct {
    char *name;  /* a form field's name, or the path to a JSON leaf, such as "/variables/id" */
    char *value; /* decoded; for JSON other than a string, its text */
} BodyField;

/* BodyField: the fields of a JSON, form or multipart body, in the clear. Empty for any other body. */
GArray *request_body_fields(const char *content_type, GBytes *body);

/* char *: an opaque text for each field, equal for two fields with one name and value. */
GPtrArray *request_body_hash_fields(const Archive *archive, const char *content_type, GBytes *body);

/* Sets the entry's request_hash, request_normal_hash and request_fields. */
void request_body_describe(const Archive *archive, const char *content_type, GBytes *body, Entry *entry);

/* Equal for two bodies sent to `url` that differ only in accidents of encoding and in volatile fields. */
char *request_body_key(const Archive *archive, const char *url, const char *content_type, GBytes *body);
