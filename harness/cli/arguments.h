/* A command's flags, parsed. Each value has been checked against the table in flags.h; each refusal is one line with
 * the cause and the cure. Texts are borrowed from the words that were parsed. */
#pragma once

#include "base/error.h"
#include "harness/cli/flags.h"

enum { ARGUMENTS_MAX_REPEATS = 200, ARGUMENTS_MAX_VALUE_BYTES = 16384 };

typedef struct Arguments Arguments;

/* `known` ends with FLAG_NONE, and `words`, which follow the command's name, with NULL. */
Arguments *arguments_parse(const char *command, const FlagId *known, const char *const *words, GError **error);
void arguments_free(Arguments *arguments);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Arguments, arguments_free)

const char *arguments_command(const Arguments *arguments);

bool arguments_has(const Arguments *arguments, FlagId flag);

/* NULL if the flag was not given. A choice comes as the table spells it. */
const char *arguments_text(const Arguments *arguments, FlagId flag);

/* Every value of a flag, then NULL. */
const char *const *arguments_texts(const Arguments *arguments, FlagId flag);

/* A number, or the index of a choice. */
double arguments_number(const Arguments *arguments, FlagId flag, double otherwise);

bool arguments_require(const Arguments *arguments, FlagId flag, GError **error);

/* Refuses the two flags together. */
bool arguments_exclude(const Arguments *arguments, FlagId one, FlagId other, GError **error);

/* The command line again, for a shell, without `skipped` (ended by FLAG_NONE) and without the values of cookies and
 * headers. The caller frees it. */
char *arguments_repeat(const Arguments *arguments, const FlagId *skipped);

/* The plain decimal number that is all of `text`, whatever the locale; NAN for anything else. With `is_percent` it may
 * end in '%'. */
double arguments_read_number(const char *text, bool is_percent);
