/* What a replayed page finds in its cookies and storage: the archive's stand-ins, with the real values that the user
 * gave in their place. A Login owns all that it points to. */
#pragma once

#include "proxy/site.h"

typedef struct {
    SiteState *state;
    GPtrArray *cookies; /* char *: "name=value" for the page's host, of those with no stand-in; then a NULL */
    GArray *aliases;    /* Alias: each real value, and what the archive has for it */
    GPtrArray *hidden;  /* char *: the credentials in the real values that have no stand-in */
    GStringChunk *texts;
} Login;

/* `cookies` are "name=value", NULL-terminated, and win over `given`. Either may be NULL. */
Login *login_new(const Archive *archive, const char *const *cookies, const SiteState *given);
void login_free(Login *login);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Login, login_free)

/* Puts the placeholders back into `*text`, which may be NULL, so that a report does not repeat a real value. */
void login_mask(const Login *login, char **text);
