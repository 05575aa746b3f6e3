#include "archives/pack/packer.h"

#include "archives/destination.h"
#include "archives/format.h"
#include "archives/pack/cargo.h"
#include "archives/pack/pack.h"
#include "archives/pack/tar.h"
#include "archives/reader.h"
#include "base/log.h"

#include <string.h>
#include <sys/stat.h>

static bool is_within(const char *path, const char *folder)
{
    return folder && g_str_has_prefix(path, folder) && (!path[strlen(folder)] || path[strlen(folder)] == '/');
}

static bool check_replaceable(const char *path, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return true;
    g_autoptr(Pack) earlier = pack_open(path, NULL);
    return (earlier && pack_is_only_archive(earlier)) ||
           error_set(error, "%s %s, and would be lost; remove it, or give another --out", path,
                     earlier ? "holds more than an archive" : "is not a pack");
}

static bool check_place(const char *path, const Archive *archive, const BuildFiles *build, GError **error)
{
    if (is_within(path, archive_location(archive)))
        return error_set(error, "the pack cannot be written %s the archive, %s; give --out a file outside it",
                         archive->pack ? "over" : "into", archive_location(archive));
    if (build && is_within(path, build->folder))
        return error_set(error, "the pack cannot be written into the build, %s; give --out a file outside it",
                         build->folder);
    return check_replaceable(path, error);
}

static Draft *start_draft(const Archive *archive, const char *out, const BuildFiles *build, GError **error)
{
    g_autofree char *given =
        out ? g_strdup(out) : g_strconcat(archive_location(archive), archive->pack ? "" : ".tar.zst", NULL);
    g_autofree char *path = destination_real_path(given, error);
    if (!path || !check_place(path, archive, build, error))
        return NULL;
    return draft_new(g_str_has_suffix(given, "/") ? given : path, 0600, error);
}

/* Takes `text`. */
static bool add_text(TarWriter *tar, const char *name, char *text, GError **error)
{
    g_autoptr(GBytes) bytes = text ? g_bytes_new_take(text, strlen(text)) : NULL;
    if (!bytes || g_bytes_get_size(bytes) > ARCHIVE_MAX_JSON_BYTES)
        return error_set(error, "%s is too large to pack; drop entries with `reprise edit`", name);
    return tar_writer_add(tar, name, bytes, error);
}

/* They are written afresh, so the pack holds nothing that was not read and checked. */
static bool add_documents(TarWriter *tar, const Archive *archive, const Cargo *cargo, const char *path, GError **error)
{
    Archive packed = *archive;
    packed.carries_build = cargo;
    if (cargo) {
        packed.build_digest = cargo->digest;
        packed.build_listing = cargo->listing;
    }
    g_autofree char *name = g_path_get_basename(path);
    return add_text(tar, FORMAT_HANDOFF_FILE, format_pack_handoff(&packed, name), error) &&
           add_text(tar, FORMAT_ARCHIVE_FILE, format_archive_text(&packed), error) &&
           add_text(tar, FORMAT_TIMING_FILE, format_timing_text(&packed), error);
}

static bool add_bodies(TarWriter *tar, const Archive *archive, Sensitive *sensitive, GError **error)
{
    g_autoptr(GPtrArray) hashes = reader_named_bodies(archive);
    bool added = tar_writer_add(tar, FORMAT_BODIES_FOLDER, NULL, error);
    for (guint i = 0; added && i < hashes->len; i++) {
        log_progress("packing body %u of %u", i + 1, hashes->len);
        g_autofree char *name = format_body_name(hashes->pdata[i]);
        g_autoptr(GBytes) body = NULL, stored = reader_stored_body(archive, hashes->pdata[i], &body, error);
        if (stored && sensitive)
            sensitive_add_body(sensitive, hashes->pdata[i], body);
        added = stored && tar_writer_add(tar, name, stored, error);
    }
    log_progress_clear();
    return added;
}

static bool add_build(TarWriter *tar, const Cargo *cargo, Sensitive *sensitive, GError **error)
{
    const GPtrArray *paths = cargo->files->paths;
    bool added = tar_writer_add(tar, FORMAT_BUILD_FOLDER, NULL, error);
    for (guint i = 0; added && i < paths->len; i++) {
        g_autofree char *name = g_strconcat(FORMAT_BUILD_FOLDER "/", paths->pdata[i], NULL);
        if (strlen(name) > PACK_MAX_NAME_BYTES)
            return error_set(error, "a path in the build is past the limit of %d bytes; pack without the build",
                             PACK_MAX_NAME_BYTES);
        g_autoptr(GBytes) bytes = build_files_read(cargo->files, paths->pdata[i], error);
        if (bytes && sensitive)
            sensitive_add_build_file(sensitive, paths->pdata[i], bytes);
        added = bytes && tar_writer_add(tar, name, bytes, error);
    }
    g_autofree char *digest = added ? build_files_digest(cargo->files, error) : NULL;
    return digest && (g_str_equal(digest, cargo->digest) ||
                      error_set(error, "the build changed while it was packed; let it finish, and pack again"));
}

char *packer_write(const Archive *archive, const PackOptions *options, GPtrArray *warnings, GError **error)
{
    bool has_cargo = options->with_build || options->build;
    g_autoptr(Cargo) cargo = has_cargo ? cargo_choose(archive, options->build, warnings, error) : NULL;
    if (has_cargo && !cargo)
        return NULL;
    g_autoptr(Draft) draft = start_draft(archive, options->out, cargo ? cargo->files : NULL, error);
    if (!draft)
        return NULL;
    g_autoptr(TarWriter) tar = tar_writer_new(draft, archive->recorded_at_s);
    if (!add_documents(tar, archive, cargo, draft_path(draft), error) ||
        !add_bodies(tar, archive, options->sensitive, error) ||
        (cargo && !add_build(tar, cargo, options->sensitive, error)) || !tar_writer_finish(tar, error) ||
        !draft_commit(draft, error))
        return NULL;
    g_autofree char *tree = destination_git_tree(draft_path(draft));
    if (tree)
        g_ptr_array_add(
            warnings,
            g_strdup_printf("the pack is in the git work tree %s/, and holds private data; do not commit it", tree));
    return g_strdup(draft_path(draft));
}
