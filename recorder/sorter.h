/* Sorts the values that the loads saw into credentials, ids, private text and what is public. Private to secrets.c. */
#pragma once

#include "recorder/capture.h"
#include "recorder/replacer.h"
#include "recorder/words.h"

/* A longer text with no shape that we know is packed or encrypted, and a script would choke on its placeholder. */
enum { SORTER_OPAQUE_BYTES = 200 };

/* A JWT or base64 JSON, whose placeholder is made from those of its parts. */
typedef struct {
    Replacement *replacement;
    bool is_credential;
} Wrapped;

typedef struct {
    Replacer *everywhere;
    Replacer *in_stand_ins; /* text that is nobody's business, but that may be an ordinary phrase elsewhere */
    Words *words;           /* what is too short for those two, or one word */
    GArray *wrapped;        /* Wrapped, each after those in it */
    GHashTable *items;      /* the StoredItems of the body load that are small enough to get a stand-in */
} Sorted;

/* Fills `sorted`, whose members are there and empty. The arguments are those of secrets_new. */
void sorter_run(const Sorted *sorted, const Capture *capture, const LoadOptions *given, const SiteState *earlier);

/* Whether a cookie or stored item holds a credential, whatever else it looks like. */
bool sorter_is_credential(const char *name, const char *value);

/* A value too long for one cookie is spread over NAME.0, NAME.1 and so on. This is all of it, which the caller frees,
 * and where the cookie's part begins. */
char *sorter_join_cookie(const SiteState *jar, const Cookie *cookie, size_t *offset);
