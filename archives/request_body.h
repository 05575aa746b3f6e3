/* What an archive keeps of a request's body or a WebSocket client's message: salted hashes, of the whole and of each
 * field. Recording and replaying both reduce bodies here, so the two always agree.
 *
 * A hashed field reads OPERATION/KEY/KEY, a mark for its role, the hash of its value, and in a batch @CALL:
 *
 *   {"variables": {"id": 7}, ...}     5c1e09aa/77b0d2c4/0be3a1f9=93d2a6c07e41b85f
 *
 * Each key has a hash of its own, so that a name given to --ignore-param at replay can still be found.
 *
 * `content_type` may be NULL. The caller frees every result. */
#pragma once

#include "archives/archive.h"
#include "archives/body_fields.h"

/* The name in Archive.volatile_fields which says that an endpoint's bodies never repeat, whatever is left out. */
#define REQUEST_BODY_WHOLE "*"

/* char *: an opaque text for each field, equal for two fields with one name and value. */
GPtrArray *request_body_hash_fields(const Archive *archive, const char *content_type, GBytes *body);

/* The same for `fields` (BodyField), in their order. */
GPtrArray *request_body_hash_each(const Archive *archive, const GArray *fields);

/* A short salted hash. */
char *request_body_hash_name(const Archive *archive, const char *name);

/* Sets the entry's request_hash, request_normal_hash and request_fields. If a field is a credential, both hashes are of
 * the hashed fields, so that no guess of it can be tested. */
void request_body_describe(const Archive *archive, const char *content_type, GBytes *body, Entry *entry);

/* A hashed field taken apart. It points into the text, which may be anything. */
typedef struct {
    size_t name_bytes; /* the text up to here is its name in Archive.volatile_fields */
    const char *keys;  /* the text after its operation */
    const char *value;
    const char *call; /* "" outside a batch */
    BodyRole role;
} HashedField;

HashedField hashed_field_read(const char *text);

/* The hashed fields (borrowed) that say what is asked of `endpoint`: no made-up id, and none that is volatile or has an
 * ignored name. Those that name the operation always stay, and so does one whose name and value together are in
 * Archive.volatile_fields, as an exception. */
GPtrArray *hashed_fields_steady(const Archive *archive, const char *endpoint, const GPtrArray *hashed);

/* Equal for the same hashed fields in any order. */
char *hashed_fields_digest(const GPtrArray *hashed);

/* The digest of the steady ones. */
char *hashed_fields_key(const Archive *archive, const char *endpoint, const GPtrArray *hashed);

/* The digest of all but the number of a call, such as a JSON-RPC id. One more call ahead of it changes that number. */
char *hashed_fields_unnumbered_key(const Archive *archive, const GPtrArray *hashed);

/* Equal for two bodies sent to `url` that differ only in accidents of encoding, made-up ids and volatile fields. */
char *request_body_key(const Archive *archive, const char *url, const char *content_type, GBytes *body);
