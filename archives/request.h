/* What an archive keeps of a request. Recording and replaying both reduce requests here, so the two always agree.
 * The caller frees every result. */
#pragma once

#include "archives/archive.h"

/* `url` without its fragment and user info, and with each credential in its query or after a ';' replaced by a salted
 * hash. Scrubbing a scrubbed URL changes nothing. */
char *request_scrub_url(const Archive *archive, const char *url);

/* The same for a URL that may be relative. Its fragment stays, scrubbed like a query: a page may route by it. */
char *request_scrub_reference(const Archive *archive, const char *reference);

/* The value of a response header, with the URLs in it scrubbed. `name` is in lower case. */
char *request_scrub_header(const Archive *archive, const char *name, const char *value);

/* Whether a parameter or cookie of this name holds a credential, whatever its value looks like. */
bool request_names_credential(const char *name);

/* A scrubbed URL taken apart. */
typedef struct {
    char *endpoint; /* origin and path */
    GArray *params; /* QueryParam, in the URL's order */
    char *query;    /* private: what the params point into */
} RequestParts;

typedef struct {
    const char *name; /* "" if the parameter has no '=' */
    const char *value;
} QueryParam;

/* `url` need not be scrubbed. */
RequestParts *request_parts_new(const Archive *archive, const char *url);
void request_parts_free(RequestParts *parts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RequestParts, request_parts_free)

/* Whether the parameter does not count at `endpoint`. An item of Archive.volatile_params that reads NAME=VALUE is an
 * exception: that value of a volatile name does count. */
bool request_param_is_volatile(const Archive *archive, const char *endpoint, const QueryParam *param);

/* Whether the value opens as JSON does, as GraphQL's `variables` do in a GET. */
bool request_param_is_json(const QueryParam *param);

/* BodyField: the parameters that are not volatile, read as a form. Empty unless one of them is JSON. */
GArray *request_parts_fields(const Archive *archive, const RequestParts *parts);

/* Equal for two requests with one method, origin and path whose queries differ only in order and in the values of
 * volatile parameters; a parameter that is JSON counts field by field. `url` need not be scrubbed. */
char *request_key(const Archive *archive, const char *method, const char *url);

/* The same for a URL that was taken apart. */
char *request_parts_key(const Archive *archive, const char *method, const RequestParts *parts);

/* The salted hash of a request body's bytes. */
char *request_hash_body(const Archive *archive, GBytes *body);

/* The salted hash of a request body without what is an accident of encoding: the order of JSON keys or form fields,
 * white space, a multipart boundary. `content_type` may be NULL. */
char *request_hash_normal_body(const Archive *archive, const char *content_type, GBytes *body);
