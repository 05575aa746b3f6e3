/* What a field run takes from a load of the deployed page. */
#pragma once

#include "harness/field/redactor.h"
#include "harness/pairing/sample.h"

/* A sample in which every URL is redacted and no text is the page's. `gate`, which may be NULL, is looked for in the
 * redacted URLs first. Fails with ERROR_INVALID_LOAD if the page or that gate got an error status. */
Sample *reading_sample(Redactor *redactor, const char *gate, const Load *load, GError **error);

/* Equal for two loads, made with their bodies, that got the same HTML, scripts and styles. The caller frees it. */
char *reading_fingerprint(const Load *load);
