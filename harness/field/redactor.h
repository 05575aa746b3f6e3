/* Keeps what identifies a person or a session out of a field report. In a URL's path, query and fragment:
 *
 *   :email      an address
 *   :id         a UUID, a long number, a numeric segment, a run of letters and digits, the value of an id parameter
 *   :redacted   a credential parameter, a cookie's, header's or stored value; and anywhere in the URL, a given pattern
 *
 * The caller frees each result.
 */
#pragma once

#include "base/state.h"

typedef struct Redactor Redactor;

/* `patterns` (GRegex *) may be NULL, and must outlive it. */
Redactor *redactor_new(const GPtrArray *patterns);
void redactor_free(Redactor *redactor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Redactor, redactor_free)

/* Copies `value`. One that is short enough to occur by chance is left alone. */
void redactor_add_secret(Redactor *redactor, const char *value);

/* The same for the strings in the state's items, but for words, addresses and what lies deep in a large cache. */
void redactor_add_items(Redactor *redactor, const SiteState *state);

/* For a URL, a part of one, or an element's name. NULL for NULL. */
char *redactor_url(const Redactor *redactor, const char *url);

/* For a message of ours, with URLs in it. */
char *redactor_message(const Redactor *redactor, const char *message);

/* A page's error may quote its data, so only its class and a digest are left, as in "TypeError #1a2b3c4d". */
char *redactor_page_error(const Redactor *redactor, const char *error);

/* The longest piece of a redacted text that the original must also hold. */
char *redactor_longest_literal(const char *redacted);
