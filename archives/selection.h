/* Entries as users name them. They are numbered from 1 in the archive's order, and the WebSockets follow. */
#pragma once

#include "archives/socket.h"

/* An entry or a WebSocket. All is borrowed from the archive. */
typedef struct {
    guint number;
    const Entry *entry;   /* NULL for a WebSocket */
    const Socket *socket; /* NULL for an entry */
    const char *method, *url, *type;
    int status;
    const char *body; /* its hash, or NULL */
    uint64_t body_bytes;
} Listed;

/* Each list ends with NULL, or is NULL. An entry must suit one value of each list that has any. */
typedef struct {
    const char *const *texts, *const *hosts, *const *types, *const *methods, *const *statuses;
} Filter;

guint selection_count(const Archive *archive);

/* `number` is from 1 to selection_count. */
Listed selection_at(const Archive *archive, guint number);

/* Listed, in order. Fails on a host or status that is none. */
GArray *selection_list(const Archive *archive, const Filter *filter, GError **error);

/* The one of `list` (Listed) that a number or a URL names. A URL must lead to one body. */
const Listed *selection_find(const Archive *archive, const GArray *list, const char *given, GError **error);

/* Host names (char *) as URLs have them, from texts that may be in upper case, begin with "*." or be URLs. A port is
 * left out. */
GPtrArray *selection_read_hosts(const char *const *texts, GError **error);

/* Whether `host`, which may be NULL, is `domain` or below it. */
bool selection_host_is_in(const char *host, const char *domain);

/* Whether `url` contains `text`, as it is or percent-decoded. Before the path, case does not count. */
bool selection_url_has(const char *url, const char *text);
