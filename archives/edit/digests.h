/* The hashes by which a page checks its parts: `integrity` values, and those of inline scripts and styles in a content
 * security policy. Chrome refuses a part whose hash is stale, so they follow a redaction. None changes its length. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Digests Digests;

Digests *digests_new(void);
void digests_free(Digests *digests);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Digests, digests_free)

/* Notes those that `text` names, all before the first digests_follow. True if it has any. */
bool digests_learn(Digests *digests, const char *text, size_t size);

/* Notes that a body has changed. True if that gives a named hash a value that it did not have yet. */
bool digests_follow(Digests *digests, const char *old, const char *new, size_t size);

/* Brings the hashes in `new`, a redacted `old`, up to date. False if one of them was itself redacted. */
bool digests_apply(const Digests *digests, const char *old, char *new, size_t size);
