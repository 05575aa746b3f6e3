#include "archives/pack/pack.h"

#include "archives/format.h"
#include "archives/pack/tar.h"
#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#define NAME_A_PACK "name a file that `reprise pack` wrote, or the folder that `reprise record` wrote"

/* Of an error whose cause is this machine, and whose message is whole. */
#define SPOOL_ERROR g_quark_from_static_string("reprise-spool")

typedef struct {
    uint64_t size_bytes;
    bool is_frame; /* `extent` is a frame of the pack; else the bytes themselves, in the spool */
    Extent extent;
} Member;

struct Pack {
    int fd, spool;
    uint64_t spool_bytes, names_bytes;
    GHashTable *members; /* name in the tar to Member; to NULL for a file that is no part of an archive */
    char *root;          /* "" or ends in '/' */
};

bool pack_is_litter(const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    return g_str_has_prefix(name, "._") || g_str_equal(name, ".DS_Store");
}

static bool fail_member(const char *name, const char *fault, GError **error)
{
    g_autofree char *start = g_strndup(name, 200), *printable = log_printable(start);
    return error_set(error, "its member '%s' is %s", printable, fault);
}

/* Without "." and empty parts; NULL if it leads outside. */
static char *tidy_name(const char *name)
{
    g_auto(GStrv) parts = g_strsplit(name, "/", 0);
    if (*name == '/' || g_strv_contains((const char *const *)parts, ".."))
        return NULL;
    GString *tidy = g_string_new(NULL);
    for (char **part = parts; *part; part++)
        if (**part && !g_str_equal(*part, "."))
            g_string_append(g_string_append(tidy, tidy->len ? "/" : ""), *part);
    return g_string_free(tidy, FALSE);
}

/* The limit of a file that may be part of an archive, whichever folder turns out to be its root; else 0. */
static uint64_t most_bytes(const char *name)
{
    g_autofree char *rooted = g_strconcat("/", name, NULL);
    if (pack_is_litter(name))
        return 0;
    if (strstr(rooted, "/" FORMAT_BUILD_FOLDER "/") || strstr(rooted, "/" FORMAT_BODIES_FOLDER "/"))
        return ZSTD_compressBound(ARCHIVE_MAX_BODY_BYTES);
    bool is_json =
        g_str_has_suffix(rooted, "/" FORMAT_ARCHIVE_FILE) || g_str_has_suffix(rooted, "/" FORMAT_TIMING_FILE);
    return is_json ? ARCHIVE_MAX_JSON_BYTES : 0;
}

static bool fail_spool(GError **error)
{
    g_set_error(error, SPOOL_ERROR, 0, "cannot unpack in %s: %s; make room, or set TMPDIR", g_get_tmp_dir(),
                g_strerror(errno));
    return false;
}

static bool add_to_spool(const void *bytes, size_t size_bytes, void *data, GError **error)
{
    Pack *pack = data;
    if (pack->spool < 0) {
        g_autofree char *path = g_build_filename(g_get_tmp_dir(), "reprise-XXXXXX", NULL);
        pack->spool = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
        if (pack->spool < 0 || unlink(path) != 0)
            return fail_spool(error);
    }
    for (size_t done = 0; done < size_bytes;) {
        ssize_t written = write(pack->spool, (const char *)bytes + done, size_bytes - done);
        if (written < 0)
            return fail_spool(error);
        done += (size_t)written;
    }
    pack->spool_bytes += size_bytes;
    return true;
}

/* Takes `name`. */
static bool add_file(Pack *pack, TarReader *tar, char *name, uint64_t size_bytes, GError **error)
{
    uint64_t limit_bytes = most_bytes(name);
    Member *member = limit_bytes ? g_new0(Member, 1) : NULL;
    if (!g_hash_table_replace(pack->members, name, member))
        return fail_member(name, "there twice", error);
    if (!member)
        return true;
    if (size_bytes > limit_bytes) {
        g_autofree char *fault = g_strdup_printf("past the limit of %d MB", (int)(limit_bytes / 1000000));
        return fail_member(name, fault, error);
    }
    *member = (Member){size_bytes, false, {pack->spool_bytes, size_bytes}};
    member->is_frame = size_bytes && tar_reader_step_over(tar, &member->extent);
    return member->is_frame || tar_reader_copy(tar, add_to_spool, pack, error);
}

static bool add_member(Pack *pack, TarReader *tar, const TarMember *member, GError **error)
{
    size_t length = strlen(member->name);
    pack->names_bytes += length;
    if (length > PACK_MAX_NAME_BYTES || pack->names_bytes > PACK_MAX_ALL_NAMES_BYTES)
        return error_set(error, "its names are past the limit of %d bytes each or %d MB in all", PACK_MAX_NAME_BYTES,
                         PACK_MAX_ALL_NAMES_BYTES / 1000000);
    g_autofree char *name = tidy_name(member->name);
    if (!name || member->oddity)
        return fail_member(member->name, name ? member->oddity : "outside the archive's folder", error);
    return member->is_folder || add_file(pack, tar, g_steal_pointer(&name), member->size_bytes, error);
}

static bool add_members(Pack *pack, uint64_t file_bytes, GError **error)
{
    g_autoptr(TarReader) tar = tar_reader_new(pack->fd, file_bytes, error);
    TarMember member;
    for (guint count = 1; tar && tar_reader_next(tar, &member, error); count++) {
        if (!member.name)
            return true;
        if (count > PACK_MAX_MEMBERS)
            return error_set(error, "it is past the limit of %d members", PACK_MAX_MEMBERS);
        if (!add_member(pack, tar, &member, error))
            return false;
    }
    return false;
}

/* A build may have an archive.json of its own. */
static bool find_root(Pack *pack, GError **error)
{
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    const char *shortest = NULL;
    GHashTableIter each;
    g_hash_table_iter_init(&each, pack->members);
    for (void *name; g_hash_table_iter_next(&each, &name, NULL);) {
        if (!g_str_equal(name, FORMAT_ARCHIVE_FILE) && !g_str_has_suffix(name, "/" FORMAT_ARCHIVE_FILE))
            continue;
        char *folder = g_strndup(name, strlen(name) - strlen(FORMAT_ARCHIVE_FILE));
        g_ptr_array_add(folders, folder);
        if (!shortest || strlen(folder) < strlen(shortest))
            shortest = folder;
    }
    if (!shortest)
        return error_set(error, "it has no " FORMAT_ARCHIVE_FILE);
    for (guint i = 0; i < folders->len; i++)
        if (!g_str_has_prefix(folders->pdata[i], shortest))
            return error_set(error, "it holds more than one archive");
    pack->root = g_strdup(shortest);
    return true;
}

bool pack_is_zstd(const char *path)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    bool is_zstd = fd >= 0 && frames_is_zstd(fd);
    if (fd >= 0)
        close(fd);
    return is_zstd;
}

static bool read_index(Pack *pack, const char *path, GError **error)
{
    struct stat status;
    if (pack->fd < 0 || fstat(pack->fd, &status) != 0)
        return error_set(error, "cannot open %s: %s; a pack is readable only by its owner, so ask for a copy", path,
                         g_strerror(errno));
    if (!S_ISREG(status.st_mode))
        return error_set(error, "%s is not an archive: it is not a regular file; save the pack to a file first", path);
    if (!frames_is_zstd(pack->fd))
        return error_set(error, "%s is not an archive: it is a file, but no .tar.zst; %s", path,
                         g_str_has_suffix(path, ".har") ? "make one of it with `reprise import`" : NAME_A_PACK);
    g_autoptr(GError) cause = NULL;
    if (add_members(pack, (uint64_t)status.st_size, &cause) && find_root(pack, &cause))
        return true;
    if (g_error_matches(cause, G_FILE_ERROR, G_FILE_ERROR_NOMEM))
        return error_set(error, "cannot open the pack %s: %s; free some memory", path, cause->message);
    if (!g_error_matches(cause, REPRISE_ERROR, ERROR_FAILED)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    return error_set(error, "cannot open the pack %s: %s; copy it again, or ask for one that `reprise pack` wrote",
                     path, cause->message);
}

Pack *pack_open(const char *path, GError **error)
{
    g_autoptr(Pack) pack = g_new0(Pack, 1);
    pack->members = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    pack->spool = -1;
    pack->fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return read_index(pack, path, error) ? g_steal_pointer(&pack) : NULL;
}

void pack_free(Pack *pack)
{
    if (!pack)
        return;
    if (pack->fd >= 0)
        close(pack->fd);
    if (pack->spool >= 0)
        close(pack->spool);
    g_hash_table_unref(pack->members);
    g_free(pack->root);
    g_free(pack);
}

static const Member *find_member(const Pack *pack, const char *name)
{
    g_autofree char *rooted = g_strconcat(pack->root, name, NULL);
    return g_hash_table_lookup(pack->members, rooted);
}

int64_t pack_size(const Pack *pack, const char *name)
{
    const Member *member = find_member(pack, name);
    return member ? (int64_t)member->size_bytes : -1;
}

bool pack_locate(const Pack *pack, const char *name, PackPlace *place)
{
    const Member *member = find_member(pack, name);
    if (member)
        *place = (PackPlace){member->is_frame ? pack->fd : pack->spool, member->extent.offset_bytes,
                             member->extent.length_bytes, member->is_frame, member->size_bytes};
    return member;
}

GBytes *pack_load(const Pack *pack, const char *name, GError **error)
{
    const Member *member = find_member(pack, name);
    if (!member) {
        error_set(error, "it is missing");
        return NULL;
    }
    g_autoptr(GBytes) bytes = frames_read_extent(member->is_frame ? pack->fd : pack->spool, member->extent, error);
    return bytes && member->is_frame ? frames_unpack(bytes, member->size_bytes, error) : g_steal_pointer(&bytes);
}

static bool is_part_of_archive(const char *name)
{
    const char *const files[] = {FORMAT_ARCHIVE_FILE, FORMAT_TIMING_FILE, FORMAT_HANDOFF_FILE, NULL};
    return g_strv_contains(files, name) || g_str_has_prefix(name, FORMAT_BODIES_FOLDER "/") ||
           g_str_has_prefix(name, FORMAT_BUILD_FOLDER "/");
}

bool pack_is_only_archive(const Pack *pack)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, pack->members);
    for (void *name; g_hash_table_iter_next(&each, &name, NULL);)
        if (!pack_is_litter(name) &&
            !(g_str_has_prefix(name, pack->root) && is_part_of_archive((char *)name + strlen(pack->root))))
            return false;
    return pack_size(pack, FORMAT_TIMING_FILE) >= 0;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

GPtrArray *pack_list(const Pack *pack, const char *prefix)
{
    g_autofree char *rooted = g_strconcat(pack->root, prefix, NULL);
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    GHashTableIter each;
    g_hash_table_iter_init(&each, pack->members);
    for (void *name, *member; g_hash_table_iter_next(&each, &name, &member);)
        if (member && g_str_has_prefix(name, rooted))
            g_ptr_array_add(names, g_strdup((char *)name + strlen(rooted)));
    g_ptr_array_sort(names, compare_names);
    return names;
}
