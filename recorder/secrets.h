/* The credentials that the loads saw, and the placeholders that stand for them: in the cookies and stored items that a
 * replay starts with, and wherever a site echoes them.
 *
 * A placeholder is random, and has its value's length and shape. So sizes and offsets hold, a page that reads it in one
 * place and sends it in the next request still finds that request, and it says nothing of the value.
 */
#pragma once

#include "recorder/capture.h"

typedef struct Secrets Secrets;

/* The credentials among the values that the loads saw and that `given` gave them. Values such as "1", "en-US" or a host
 * that was asked are no credentials, and replacing them would break the page. A cookie or item that has a stand-in in
 * `earlier` gets the same placeholders again, if it still has that shape. `given` and `earlier` may be NULL. */
Secrets *secrets_new(const Capture *capture, const LoadOptions *given, const SiteState *earlier);
void secrets_free(Secrets *secrets);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Secrets, secrets_free)

/* Forgets the values that occur in something public, such as a file of the build. */
void secrets_spare(Secrets *secrets, const char *data, size_t size);

/* The same for something that is likely to be public: it forgets ids and words, but no random credential. */
void secrets_spare_ids(Secrets *secrets, const char *data, size_t size);

/* Call it after the last value has been spared. */
void secrets_settle(Secrets *secrets);

/* What a replay has in place of a cookie's value or, with NULL for one that is not to be stored, of an item's. From
 * here on, the cookie's value is replaced by just that. The caller frees the result. */
char *secrets_stand_in_for_cookie(Secrets *secrets, const SiteState *jar, const Cookie *cookie);
char *secrets_stand_in_for_item(const Secrets *secrets, const StoredItem *item);

/* Replaces them in `text`, which may be NULL. True if there were any. */
bool secrets_redact_text(const Secrets *secrets, char *text);

/* A new reference: to `bytes` itself if it holds none, else to a redacted copy. */
GBytes *secrets_redact_bytes(const Secrets *secrets, GBytes *bytes);
