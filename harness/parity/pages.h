/* The pages of an original build: their names, their URLs and who can serve them.
 *
 * A name is a path from the base, with any query: "/about.html" is https://example.com/app/about.html for a build that
 * is deployed at /app/. So a name outlasts a change of archive. The caller owns each result, unless said otherwise. */
#pragma once

#include "archives/archive.h"

enum { PAGES_MAX_FOUND = 50, PAGES_MAX = 500, PAGES_MAX_NAME_BYTES = 2000 };

typedef struct Pages Pages;

/* `archive`, which may be blank, must outlive the result. */
Pages *pages_open(const Archive *archive, const char *original, const char *current, GError **error);
void pages_free(Pages *pages);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pages, pages_free)

/* What both builds are served with; a blank one has the original's base path. `pages` owns it. */
const Archive *pages_archive(const Pages *pages);

/* The name of the page that `archive` loads. */
char *pages_own(const Archive *archive);

/* Appends to `names` (char *) those that it lacks of the values of --pages or --only, which may be NULL. */
bool pages_read(const Archive *archive, const char *const *values, GPtrArray *names, GError **error);

/* The same with the original's HTML files that load its scripts or styles: the first PAGES_MAX_FOUND, from the top
 * folder down. Returns how many HTML files it left unread. */
guint pages_find(const Pages *pages, GPtrArray *names);

/* A sentence on that many unread files; NULL for none. */
char *pages_limit_note(guint unread);

/* NULL if neither the original nor the recording has such a page. */
char *pages_url(const Pages *pages, const char *name);

/* The original's HTML file at `url`, if the current build has none there; else NULL. `pages` owns it. */
const char *pages_lost(const Pages *pages, const char *url);

/* Appends a copy of `name` unless it is there. */
void names_add(GPtrArray *names, const char *name);
