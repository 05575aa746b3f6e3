/* What a browser holds for sites between visits: cookies and localStorage. A SiteState owns all that it points to. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *name, *value;
    char *domain; /* with a leading dot if its subdomains get it too; else for that host alone */
    char *path;
    char *same_site;     /* "Strict", "Lax" or "None"; NULL for the browser's default */
    char *partition_key; /* the top-level site of a partitioned cookie, or NULL */
    bool secure, http_only;
} Cookie;

typedef struct {
    char *origin, *key, *value;
} StoredItem;

typedef struct {
    GPtrArray *cookies; /* Cookie * */
    GPtrArray *items;   /* StoredItem * */
} SiteState;

SiteState *site_state_new(void);
void site_state_free(SiteState *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SiteState, site_state_free)

/* These append a copy, and return it. */
Cookie *site_state_add_cookie(SiteState *state, const Cookie *cookie);
StoredItem *site_state_add_item(SiteState *state, const StoredItem *item);
