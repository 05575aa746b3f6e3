#include "archives/edit/marks.h"

#include "archives/request.h"

#include <string.h>

#define OPENING "redacted-"

enum { OPENING_BYTES = sizeof OPENING - 1, DIGITS = 16, MARK_BYTES = OPENING_BYTES + DIGITS };

bool marks_cover(const char *text, size_t size, Extent extent)
{
    for (size_t at = extent.end - MIN(extent.end, MARK_BYTES); at <= extent.start && at + MARK_BYTES <= size; at++) {
        size_t length = memcmp(text + at, OPENING, OPENING_BYTES) == 0 ? OPENING_BYTES : 0;
        while (length && length < MARK_BYTES && g_ascii_isxdigit(text[at + length]))
            length++;
        if (length == MARK_BYTES)
            return true;
    }
    return false;
}

static char *mark_of(const Archive *archive, const char *value, bool is_encoded)
{
    g_autofree char *sent = is_encoded ? g_uri_escape_string(value, NULL, FALSE) : g_strdup(value);
    g_autoptr(GBytes) bytes = g_bytes_new_static(sent, strlen(sent));
    g_autofree char *hash = request_hash_body(archive, bytes);
    return g_strdup_printf(OPENING "%.*s", DIGITS, hash);
}

GHashTable *marks_after(const Archive *archive, GHashTable *changes)
{
    GHashTable *marks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    GHashTableIter each;
    g_hash_table_iter_init(&each, changes);
    for (void *old, *new; g_hash_table_iter_next(&each, &old, &new);)
        for (int is_encoded = 0; is_encoded <= 1; is_encoded++)
            g_hash_table_insert(marks, mark_of(archive, old, is_encoded), mark_of(archive, new, is_encoded));
    return marks;
}

bool marks_occur(const char *text)
{
    return strstr(text, OPENING);
}

void marks_replace(GHashTable *marks, char *text)
{
    for (char *at = text; (at = strstr(at, OPENING)); at += OPENING_BYTES) {
        g_autofree char *old = g_strndup(at, MARK_BYTES);
        const char *new = g_hash_table_lookup(marks, old);
        if (new)
            memcpy(at, new, MARK_BYTES);
    }
}
