/* What the fields of a call mean, by the customs of GraphQL, JSON-RPC and their relatives. */
#pragma once

#include "archives/body_fields.h"

/* Sets the role and operation of each BodyField. GraphQL text is rewritten without its layout and its credentials. */
void operation_assign_roles(GArray *fields);

bool operation_is_named(const GArray *fields);

/* For a report: "Feed", or "Feed, Me" for a batch. NULL if no operation is named. The caller frees it. */
char *operation_label(const GArray *fields);

/* Whether `key` is among `words` (lower case, ending with a NULL), in any case and punctuation. */
bool operation_key_is(const char *key, const char *const *words);

/* Whether a field of this name may number the calls of a client. It may as well name a thing, as "messageId" does. */
bool operation_key_may_count_calls(const char *key);

/* Whether a field of this name holds a credential. */
bool operation_key_is_credential(const char *key);
