/* Answers from the user's files, sent as the recorded server sends its own. */
#pragma once

#include "proxy/content.h"

enum { STUBS_MAX = 1000, STUB_MAX_BYTES = 64 * 1000 * 1000 };

typedef struct Stubs Stubs;

/* Reads the files of options->stubs. The archive and the store must outlive the result. */
Stubs *stubs_new(const SiteOptions *options, GError **error);
void stubs_free(Stubs *stubs);

/* Whether there is one for `method` at the URL of `request`. One that gives a query goes first. */
bool stubs_find(const Stubs *stubs, const char *method, const SiteRequest *request, guint *index);

/* Sets all of `response`. Fails if the body cannot be stored. */
bool stubs_answer(Stubs *stubs, guint index, const SiteRequest *request, SiteResponse *response, GError **error);

bool stubs_was_asked(const Stubs *stubs, size_t index);
