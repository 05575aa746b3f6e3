/* What a value's looks say of it. Each test takes time in proportion to the text. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* What can be nobody's secret: a sentinel, a locale, a number of a few digits, a time, a keyword of the web. */
bool value_is_public(const char *value);

/* What people and programs choose, as opposed to what they draw at random: darkMode, same-origin, my-secret. */
bool value_is_words(const char *value);

/* What a program puts in place of a credential, or to say that there is one: undefined, anonymous, true, 1. */
bool value_is_sentinel(const char *value);

/* One word of letters. */
bool value_is_word(const char *value);

/* A token or a made-up id, as opposed to prose, an address or a style. */
bool value_is_id(const char *value);

/* A URL or a path of which each part is a word or a short number. */
bool value_is_plain_address(const char *value);

/* Words with UUIDs among them, as in the keys of a token cache. */
bool value_is_words_and_uuids(const char *value);

/* The UUIDs and long random runs in `text`. The caller owns the array, which owns the strings. */
GPtrArray *value_list_ids(const char *text);

/* Whether the name has to do with logging in, though it does not say that its value is a credential. */
bool name_is_suspect(const char *name);

/* Whether a request header of this name describes the request, and so holds no credential. */
bool name_is_descriptive_header(const char *name);
