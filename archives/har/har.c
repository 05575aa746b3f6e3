#include "archives/har/har.h"

#include "archives/har/entry.h"
#include "archives/har/split.h"
#include "archives/har/zip.h"
#include "base/interrupt.h"
#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* What an import needs at its peak beside the bodies, with a margin. */
enum { ROOM_FOR_ENTRY_BYTES = 12000, ROOM_FOR_VALUE_BYTES = 60, ROOM_FOR_TREE_VALUE_BYTES = 250, ENTRY_COPIES = 4 };

bool har_check_room(uint64_t bytes, GError **error)
{
    enum { SPARE_BYTES = 16 * 1000 * 1000 };
    void *trial = mmap(NULL, bytes + SPARE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (trial == MAP_FAILED)
        return error_set(error,
                         "it needs another %.0f MB of memory, which is past this process's limit; allow more, or save "
                         "a HAR of fewer requests",
                         (double)(bytes + SPARE_BYTES) / 1e6);
    munmap(trial, bytes + SPARE_BYTES);
    return true;
}

static bool check_room_for(const GArray *entries, GError **error)
{
    uint64_t kept_bytes = 0, passing_bytes = 0;
    for (guint i = 0; i < entries->len; i++) {
        const Outlined *entry = &g_array_index(entries, Outlined, i);
        kept_bytes += ROOM_FOR_ENTRY_BYTES + entry->text.length + ROOM_FOR_VALUE_BYTES * entry->values;
        passing_bytes =
            MAX(passing_bytes, ENTRY_COPIES * entry->text.length + ROOM_FOR_TREE_VALUE_BYTES * entry->values);
    }
    return har_check_room(kept_bytes + passing_bytes, error);
}

static HarDialect dialect_of(Span creator)
{
    static const char *const names[] = {[HAR_FIREFOX] = "Firefox",
                                        [HAR_MITMPROXY] = "mitmproxy",
                                        [HAR_PLAYWRIGHT] = "Playwright",
                                        [HAR_REPRISE] = "Reprise"};
    for (HarDialect dialect = HAR_FIREFOX; creator.length && dialect < G_N_ELEMENTS(names); dialect++)
        if (memmem(creator.start, creator.length, names[dialect], strlen(names[dialect])))
            return dialect;
    return HAR_STANDARD;
}

/* Safari dates a redirect by the time that its inspector has been open, which is a day in 1970. */
static void date_redirects(const GPtrArray *entries)
{
    const double year_ms = 365 * 24 * 3600e3;
    for (guint i = entries->len; i > 1; i--) {
        HarEntry *entry = entries->pdata[i - 2];
        const HarEntry *next = entries->pdata[i - 1];
        if (entry->status / 100 == 3 && entry->started_ms < year_ms && next->started_ms > year_ms)
            entry->started_ms = next->started_ms;
    }
}

/* The pages of a mapped file are given back as it is read, so that it and its bodies are not both in memory. */
static bool read_entries(Har *har, Span text, bool is_mapped, const GArray *entries, SideFiles *sides, GError **error)
{
    enum { HELD_BYTES = 16 * 1000 * 1000 };
    const char *next_release = text.start;
    for (guint i = 0; i < entries->len; i++) {
        Span entry = g_array_index(entries, Outlined, i).text;
        size_t lines_in = 0;
        if (is_mapped && entry.start >= next_release) {
            madvise((void *)text.start, text.length, MADV_DONTNEED);
            next_release = entry.start + MIN(HELD_BYTES, text.length - (size_t)(entry.start - text.start));
        }
        log_progress("Reading entry %u of %u", i + 1, entries->len);
        if (!interrupt_check(error))
            return false;
        if (!har_entry_read(har, entry, sides, &lines_in, error)) {
            g_prefix_error(error, "entry %u, line %zu: ", i + 1, har_line_of(text, entry.start) + lines_in);
            return false;
        }
        if (har->body_bytes > HAR_MAX_BYTES)
            return error_set(error, "its bodies are past the limit of 4 GB in all; save a HAR of fewer requests");
    }
    return true;
}

static Har *parse(Span text, bool is_mapped, SideFiles *sides, GError **error)
{
    Span creator;
    g_autoptr(GArray) entries = har_split(text, &creator, error);
    if (!entries || !check_room_for(entries, error))
        return NULL;
    g_autoptr(Har) har = g_new0(Har, 1);
    har->dialect = dialect_of(creator);
    har->entries = g_ptr_array_new_with_free_func((GDestroyNotify)har_entry_free);
    har->named_files = g_ptr_array_ref(side_files_named(sides));
    if (!read_entries(har, text, is_mapped, entries, sides, error))
        return NULL;
    date_redirects(har->entries);
    if (har->entries->len)
        return g_steal_pointer(&har);
    if (entries->len)
        error_set(error, "none of its entries is an http or https request; save the HAR of a page on a server");
    else
        error_set(error, "it is empty: log.entries has no requests; open the network panel, reload the page, and "
                         "then save the HAR");
    return NULL;
}

/* `folder` is that of a whole mapped file, and NULL for any other bytes. */
static Har *read_span(Span file, const char *folder, GError **error)
{
    g_autoptr(GHashTable) members = NULL;
    g_autoptr(GBytes) unpacked = NULL;
    if (zip_is_packed(file)) {
        if (!(unpacked = zip_unpack(file, &members, error)))
            return NULL;
        file.start = g_bytes_get_data(unpacked, &file.length);
    }
    g_autoptr(SideFiles) sides = side_files_new(members ? NULL : folder, members);
    return parse(file, folder && !unpacked, sides, error);
}

Har *har_read_bytes(const void *data, size_t size, GError **error)
{
    return read_span((Span){data, size}, NULL, error);
}

static GMappedFile *map_open_file(int fd, GError **error)
{
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        error_set(error, "%s; check the path", g_strerror(errno));
    else if (!S_ISREG(status.st_mode))
        error_set(error, "it is %s; name the HAR file itself",
                  S_ISDIR(status.st_mode) ? "a folder" : "no regular file");
    else if (status.st_size > HAR_MAX_BYTES)
        error_set(error, "it is past the limit of 4 GB; save a HAR of fewer requests");
    else {
        GMappedFile *file = g_mapped_file_new_from_fd(fd, FALSE, NULL);
        if (!file && har_check_room((uint64_t)status.st_size, error))
            error_set(error, "it cannot be mapped into memory; copy it to a local disk");
        return file;
    }
    return NULL;
}

Har *har_read(const char *path, GError **error)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    g_autoptr(GMappedFile) file = map_open_file(fd, error);
    if (fd >= 0)
        close(fd);
    g_autofree char *folder = g_path_get_dirname(path), *shown = log_printable(path);
    Har *har = file ? read_span((Span){g_mapped_file_get_contents(file), g_mapped_file_get_length(file)}, folder, error)
                    : NULL;
    log_progress_clear();
    if (!har)
        g_prefix_error(error, "cannot import %s: ", shown);
    return har;
}

void har_free(Har *har)
{
    if (!har)
        return;
    g_ptr_array_unref(har->entries);
    g_ptr_array_unref(har->named_files);
    g_free(har);
}

const char *har_header(const GArray *headers, const char *name)
{
    for (guint i = 0; i < headers->len; i++)
        if (g_str_equal(g_array_index(headers, Header, i).name, name))
            return g_array_index(headers, Header, i).value;
    return NULL;
}
