#include "proxy/capacity.h"

#include "archives/socket.h"
#include "base/budget.h"

#include <string.h>

static uint64_t size_of_headers(const GArray *headers)
{
    uint64_t size_bytes = 0;
    for (guint i = 0; i < headers->len; i++)
        size_bytes += strlen(g_array_index(headers, Header, i).name) + strlen(g_array_index(headers, Header, i).value);
    return size_bytes;
}

bool capacity_check(const Archive *archive, GError **error)
{
    uint64_t bodies_bytes = 0, sockets_bytes = 0, headers_bytes = 0, url_bytes = 0;
    g_autoptr(GHashTable) bodies = g_hash_table_new(text_hash, g_str_equal);
    for (guint i = 0; i < archive->entries->len; i++) {
        const Entry *entry = archive->entries->pdata[i];
        if (entry->body && g_hash_table_add(bodies, entry->body))
            bodies_bytes += entry->body_bytes;
        headers_bytes = MAX(headers_bytes, size_of_headers(entry->headers) + size_of_headers(entry->hints));
        url_bytes = MAX(url_bytes, strlen(entry->url));
    }
    for (guint i = 0; i < archive->sockets->len; i++)
        sockets_bytes += ((const Socket *)archive->sockets->pdata[i])->body_bytes;

    const struct {
        uint64_t amount, unit;
        int most;
        const char *what, *cure;
    } rows[] = {
        {bodies_bytes, 1000000, CAPACITY_BODIES_MB, "MB of bodies", "drop the largest with `reprise edit`"},
        {sockets_bytes, 1000000, CAPACITY_SOCKETS_MB, "MB of WebSocket messages", "record with a shorter --settle"},
        {headers_bytes, 1000, CAPACITY_HEADERS_KB, "kB of headers in one response", "drop it with `reprise edit`"},
        {url_bytes, 1000, CAPACITY_URL_KB, "kB in one URL", "drop it with `reprise edit`"},
        {archive->mounts->len, 1, CAPACITY_MOUNTS, "mounts", "record it again"},
        {archive->ignored_params->len, 1, CAPACITY_IGNORED_PARAMS, "ignored parameters", "record it again"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        if (rows[i].amount > rows[i].unit * (uint64_t)rows[i].most)
            return error_set(error, "the archive has over %d %s, too much to serve; %s", rows[i].most, rows[i].what,
                             rows[i].cure);
    return true;
}
