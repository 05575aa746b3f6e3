/* Takes what patterns match out of texts, without moving a byte. It has to learn every text before it changes any: what
 * matched in one place is then replaced in all, under any of the escapes of spelling.h, by the same placeholder. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum { CENSOR_MAX_TEXTS = 1000 * 1000 }; /* distinct ones that match */

typedef struct Censor Censor;

/* What one pattern found while learning. */
typedef struct {
    uint64_t matches;
    bool has_group;
    bool has_short;       /* a match was too short to be sought elsewhere */
    bool has_plain_word;  /* a match was one word of letters, such as code may also have */
    bool has_punctuation; /* a match had nothing else, and so stays */
} Yield;

/* `patterns` ends with NULL. */
Censor *censor_new(const char *const *patterns, GError **error);
void censor_free(Censor *censor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Censor, censor_free)

/* With `may_be_code`, digits that stand as a number does in JSON will stay a number. */
bool censor_learn(Censor *censor, const char *text, size_t size, bool may_be_code, GError **error);

/* Adds the number of places that it changed to `*places`. */
bool censor_apply(Censor *censor, char *text, size_t size, uint64_t *places, GError **error);

/* Yield, for each pattern. The censor owns it. */
const GArray *censor_yields(const Censor *censor);

/* Old text to new: each that censor_apply has replaced, and the value around it. The censor owns it. */
GHashTable *censor_changes(const Censor *censor);
