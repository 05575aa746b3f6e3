/* A gate that is written as a field report writes URLs, such as "/api/users/:id/items". */
#pragma once

#include "browser/load.h"
#include "harness/field/redactor.h"

/* The first call of `load` that has `gate` in its redacted URL, else in its real one. NULL for none, or for NULL. */
const LoadRequest *gate_find(const Redactor *redactor, const char *gate, const Load *load);

/* A text that the real URL of that call has, and that of no call that `gate` does not match; `gate` itself if there is
 * no such call. The caller frees it. */
char *gate_literal(const Redactor *redactor, const char *gate, const Load *load, GError **error);
