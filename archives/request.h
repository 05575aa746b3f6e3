/* What an archive keeps of a request. Recording and replaying both reduce requests here, so the two always agree.
 * The caller frees every result. */
#pragma once

#include "archives/archive.h"

/* `url` without its fragment and user info, and with each credential in its query replaced by a salted hash.
 * Scrubbing a scrubbed URL changes nothing. */
char *request_scrub_url(const Archive *archive, const char *url);

/* Equal for two requests with one method, origin and path whose queries differ only in order and in the values of
 * volatile parameters. `url` need not be scrubbed. */
char *request_key(const Archive *archive, const char *method, const char *url);

/* The salted hash of a request body's bytes. */
char *request_hash_body(const Archive *archive, GBytes *body);

/* The salted hash of a request body without what is an accident of encoding: the order of JSON keys or form fields,
 * white space, a multipart boundary. `content_type` may be NULL. */
char *request_hash_normal_body(const Archive *archive, const char *content_type, GBytes *body);
