/* Cookie and authorization values, and the placeholders that stand for them wherever a site echoes them.
 *
 * A placeholder is random, and has its value's length and punctuation. So sizes and offsets hold, a page that reads
 * it in one response and sends it in the next request still finds that request, and it says nothing of the value.
 */
#pragma once

#include "recorder/capture.h"

typedef struct Secrets Secrets;

/* The credentials among the values that the loads saw and `cookies` ("name=value", NULL-terminated, or NULL). Values
 * such as "1", "en-US" or a host name are no credentials, and replacing them would break the page. */
Secrets *secrets_new(const Capture *capture, const char *const *cookies);
void secrets_free(Secrets *secrets);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Secrets, secrets_free)

/* Forgets the values that occur in something public, such as a file of the build. */
void secrets_spare(Secrets *secrets, const char *data, size_t size);

/* Replaces them in `text`, which may be NULL. True if there were any. */
bool secrets_redact_text(const Secrets *secrets, char *text);

/* A new reference: to `bytes` itself if it holds none, else to a redacted copy. */
GBytes *secrets_redact_bytes(const Secrets *secrets, GBytes *bytes);
