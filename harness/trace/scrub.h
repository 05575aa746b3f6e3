/* Keeps credentials and typed text out of a trace's events. It changes only a name that the page gave, and texts among
 * an event's `args`; of those none that a reader needs and a typed word may equal: the name of a function, thread or
 * process, an event's type, a URL's origin, the path of a file of the build, our marks. */
#pragma once

#include "base/json.h"
#include "base/outline.h"
#include "browser/workload/workload.h"
#include "harness/replay/login.h"
#include "proxy/dist.h"

#define SCRUB_MARK "REDACTED"

typedef struct Scrubber Scrubber;

/* `dist` may be NULL, and must outlive it. */
Scrubber *scrubber_new(const Dist *dist);
void scrubber_free(Scrubber *scrubber);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scrubber, scrubber_free)

/* The real values that the user gave, as in ReplayOptions. */
void scrubber_add_login(Scrubber *scrubber, const Archive *archive, const char *const *cookies, const SiteState *state);

/* All that it types, as any of it may be a password. */
void scrubber_add_typed(Scrubber *scrubber, const Workload *workload);

/* A new string for a line of ours that quotes the page. */
json_t *scrubber_text(const Scrubber *scrubber, const char *text);

/* Appends the JSON text of one event to `out`. False if it is no JSON. */
bool scrubber_write(const Scrubber *scrubber, Span event, GString *out);
