/* What the drop flags condemn: the entries that they name, and every call, endpoint and host that is then left with
 * none. */
#pragma once

#include "archives/edit/edit.h"

typedef struct Doomed Doomed;

/* Refuses to drop the page, or a redirect on the way to it. Notes in `edit` the flags that match nothing. It judges the
 * archive as it is now; both `archive` and `options` must outlive it. */
Doomed *doomed_new(const Archive *archive, const EditOptions *options, Edit *edit, GError **error);
void doomed_free(Doomed *doomed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Doomed, doomed_free)

bool doomed_entry(const Doomed *doomed, guint number);

/* `method` is NULL for any. `url` may be NULL, or have no query. */
bool doomed_url(const Doomed *doomed, const char *method, const char *url);

bool doomed_host(const Doomed *doomed, const char *host);

/* The one of --drop-host that covers `host`, or NULL. */
const char *doomed_domain(const Doomed *doomed, const char *host);

/* Whether a word of `text`, which may be NULL, is a doomed URL or host. */
bool doomed_is_named_in(const Doomed *doomed, const char *text);
