/* The file that says how a deployed site serves each build, for `field` and `record --config`. A Config owns all that
 * it points to. No list in it is NULL; those of texts end with a NULL. */
#pragma once

#include "base/error.h"
#include "base/state.h"

enum {
    CONFIG_MAX_MB = 1,
    CONFIG_MAX_VARIANTS = 16,
    CONFIG_MAX_NAME_BYTES = 64,
    CONFIG_MAX_ITEMS = 1000, /* of any other list, or of a query */
};

typedef struct {
    char *name;
    char *url;          /* the config's, with the variant's query */
    SiteState *cookies; /* those that select it; no items */
    char *build;        /* absolute; NULL if not given */
    GPtrArray *query;   /* char *: a name, its value, the next name... */
} ConfigVariant;

typedef struct {
    char *url;
    GPtrArray *variants; /* ConfigVariant *, in the file's order; at least one */
    char **block;
    char *ignore_lcp, *gate; /* NULL if not given */
    GPtrArray *redact;       /* GRegex *: more that is to be kept out of a report's URLs */
} Config;

/* An error gives the file, the place and the cause. */
Config *config_read(const char *path, GError **error);
void config_free(Config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_free)

/* The variant of that name; for NULL, the only one. An error lists the names. */
const ConfigVariant *config_variant(const Config *config, const char *name, GError **error);

/* `url` with the variant's query. The caller frees it. */
char *config_variant_url(const ConfigVariant *variant, const char *url);
