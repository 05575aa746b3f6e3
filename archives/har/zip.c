#include "archives/har/zip.h"

#include "archives/har/limits.h"
#include "base/interrupt.h"
#include "base/log.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>

enum { STEP_BYTES = 1 << 20 };

typedef struct archive Reader;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reader, archive_read_free)

static bool is_zip(Span file)
{
    return file.length >= 2 && memcmp(file.start, "PK", 2) == 0;
}

bool zip_is_packed(Span file)
{
    return is_zip(file) || (file.length >= 2 && memcmp(file.start, "\x1f\x8b", 2) == 0);
}

static bool fail_damaged(Reader *reader, GError **error)
{
    g_autofree char *cause = log_printable(archive_error_string(reader) ? archive_error_string(reader) : "cut short");
    return error_set(error, "it cannot be unpacked (%s); save or copy it again", g_strstrip(cause));
}

static bool check_expansion(int64_t unpacked_bytes, int64_t packed_bytes, GError **error)
{
    return unpacked_bytes <= MIN(HAR_MAX_BYTES, HAR_FREE_UNPACKED_BYTES + HAR_MAX_EXPANSION * packed_bytes) ||
           error_set(error,
                     "it unpacks past the limit of %d times its size, or of 4 GB; if you trust it, unpack it yourself",
                     HAR_MAX_EXPANSION);
}

static Reader *open_reader(Span file, GError **error)
{
    g_autoptr(Reader) reader = archive_read_new();
    if (is_zip(file)) {
        archive_read_support_format_zip_seekable(reader);
    } else {
        archive_read_append_filter(reader, ARCHIVE_FILTER_GZIP);
        archive_read_support_format_raw(reader);
    }
    if (archive_read_open_memory(reader, file.start, file.length) == ARCHIVE_OK)
        return g_steal_pointer(&reader);
    fail_damaged(reader, error);
    return NULL;
}

/* `*member` is NULL at the end. A warning is about a name that this locale cannot spell. */
static bool next_member(Reader *reader, struct archive_entry **member, GError **error)
{
    int result = archive_read_next_header(reader, member);
    if (result == ARCHIVE_EOF)
        *member = NULL;
    return result >= ARCHIVE_WARN || fail_damaged(reader, error);
}

/* By what the zip declares, which costs no unpacking. */
static bool check_listing(Span file, GError **error)
{
    g_autoptr(Reader) reader = open_reader(file, error);
    int64_t total_bytes = 0;
    struct archive_entry *member;
    for (int count = 0; reader && next_member(reader, &member, error); count++) {
        if (!member)
            return true;
        if (count == HAR_MAX_FILES)
            return error_set(error, "it is past the limit of %d files; save a HAR of fewer requests", HAR_MAX_FILES);
        total_bytes += CLAMP(archive_entry_size(member), 0, HAR_MAX_BYTES + 1);
        if (!check_expansion(total_bytes, (int64_t)file.length, error))
            return false;
    }
    return false;
}

/* `*total_bytes` counts those of all members, whose declared sizes may lie. */
static GBytes *read_member(Reader *reader, Span file, int64_t *total_bytes, GError **error)
{
    g_autofree char *data = NULL;
    for (size_t size = 0, room = 0;;) {
        if (size == room) {
            size_t more = MAX(room / 2, STEP_BYTES / 16);
            if (!har_check_room(more, error))
                return NULL;
            data = g_realloc(data, room += more);
        }
        la_ssize_t got = archive_read_data(reader, data + size, MIN(room - size, STEP_BYTES));
        if (got == 0)
            return g_bytes_new_take(g_realloc(g_steal_pointer(&data), size + 1), size);
        if (got < 0) {
            fail_damaged(reader, error);
            return NULL;
        }
        size += (size_t)got;
        int64_t packed_bytes = is_zip(file) ? (int64_t)file.length : archive_filter_bytes(reader, -1);
        if (!check_expansion(*total_bytes += got, packed_bytes, error) || !interrupt_check(error))
            return NULL;
    }
}

/* macOS zips a hidden twin of each file. */
static bool names_har(const char *path)
{
    g_autofree char *name = g_path_get_basename(path), *lower = g_ascii_strdown(name, -1);
    return *name != '.' && g_str_has_suffix(lower, ".har");
}

static GBytes *choose_har(GHashTable *files, GHashTable **members, GError **error)
{
    g_autoptr(GList) paths = g_hash_table_get_keys(files);
    const char *chosen = NULL;
    guint count = 0;
    for (const GList *path = paths; path; path = path->next)
        if (names_har(path->data) && count++ == 0)
            chosen = path->data;
    if (count != 1) {
        error_set(error, "the zip holds %u files named *.har, not one; %s", count,
                  count ? "unpack it, and name one of them" : "name one that Playwright's recordHar wrote");
        return NULL;
    }
    size_t folder_bytes = strrchr(chosen, '/') ? (size_t)(strrchr(chosen, '/') + 1 - chosen) : 0;
    *members = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    for (const GList *path = paths; path; path = path->next)
        if (strncmp(path->data, chosen, folder_bytes) == 0)
            g_hash_table_insert(*members, g_strdup((const char *)path->data + folder_bytes),
                                g_bytes_ref(g_hash_table_lookup(files, path->data)));
    return g_bytes_ref(g_hash_table_lookup(files, chosen));
}

GBytes *zip_unpack(Span file, GHashTable **members, GError **error)
{
    g_autoptr(Reader) reader = !is_zip(file) || check_listing(file, error) ? open_reader(file, error) : NULL;
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    int64_t total_bytes = 0;
    for (struct archive_entry *member; reader && next_member(reader, &member, error);) {
        if (!member)
            return choose_har(files, members, error);
        if (archive_entry_filetype(member) != AE_IFREG || !archive_entry_pathname(member))
            continue;
        GBytes *bytes = read_member(reader, file, &total_bytes, error);
        if (!bytes || !is_zip(file))
            return bytes;
        g_hash_table_insert(files, g_strdup(archive_entry_pathname(member)), bytes);
    }
    return NULL;
}
