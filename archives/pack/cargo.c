#include "archives/pack/cargo.h"

#include "archives/hash.h"
#include "base/log.h"

#include <string.h>

#define GIVE_BUILD "name the deployed build with --build DIST"

enum { PRIVATE_NAMES_SHOWN = 5 };

void cargo_free(Cargo *cargo)
{
    if (!cargo)
        return;
    build_files_free(cargo->files);
    g_free(cargo->listing);
    g_free(cargo->digest);
    g_free(cargo);
}

/* Takes `files`, which may be NULL. */
static bool weigh(Cargo *cargo, BuildFiles *files, GError **error)
{
    cargo->files = files;
    if (!files)
        return false;
    if (files->paths->len == 0)
        return error_set(error, "the build has no files; " GIVE_BUILD);
    cargo->listing = build_files_listing(files);
    cargo->digest = build_files_digest(files, error);
    return cargo->digest;
}

static bool take_recorded(Cargo *cargo, const Archive *archive, GError **error)
{
    if (!archive->build_folder)
        return error_set(error, "the recording names no build to carry; " GIVE_BUILD);
    if (!archive->build_digest || !archive->build_listing)
        return error_set(error, "the recording has no digest to tell whether %s is its build; " GIVE_BUILD,
                         archive->build_folder);
    g_autofree char *folder = archive_local_build(archive);
    if (folder && !weigh(cargo, build_files_of_folder(folder, error), error))
        return false;
    return (folder && g_str_equal(cargo->digest, archive->build_digest)) ||
           error_set(error, "the recorded build, %s, %s; " GIVE_BUILD, archive->build_folder,
                     g_file_test(archive->build_folder, G_FILE_TEST_IS_DIR) ? "has changed since the recording"
                                                                            : "is not on this machine");
}

/* The table borrows the paths. */
static GHashTable *hash_each_file(const BuildFiles *files, GError **error)
{
    g_autoptr(GHashTable) hashes = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (guint i = 0; i < files->paths->len; i++) {
        g_autoptr(GBytes) bytes = build_files_read(files, files->paths->pdata[i], error);
        if (!bytes)
            return NULL;
        g_hash_table_insert(hashes, files->paths->pdata[i], hash_of_bytes(bytes));
    }
    return g_steal_pointer(&hashes);
}

static gboolean has_hash(G_GNUC_UNUSED void *path, void *hash, void *wanted)
{
    return g_str_equal(hash, wanted);
}

/* For a build whose digest is not the recorded one, such as one that was built again with other source maps. */
static bool check_against_entries(const BuildFiles *files, const Archive *archive, GPtrArray *warnings, GError **error)
{
    g_autoptr(GHashTable) hashes = hash_each_file(files, error);
    if (!hashes)
        return false;
    guint checked = 0;
    for (guint i = 0; i < archive->entries->len; i++) {
        const Entry *entry = archive->entries->pdata[i];
        if (!entry->build_path || !entry->body)
            continue;
        const char *hash = g_hash_table_lookup(hashes, entry->build_path);
        if (g_strcmp0(hash, entry->body) != 0)
            return error_set(error, "%s is not the recorded build: its %s %s; " GIVE_BUILD, files->folder,
                             entry->build_path, hash ? "differs from what the site served" : "is missing");
        checked++;
    }
    if (archive->build_document && !g_hash_table_find(hashes, has_hash, archive->build_document))
        return error_set(error, "%s is not the recorded build: its HTML for the page differs; " GIVE_BUILD,
                         files->folder);
    if (!checked && !archive->build_document)
        g_ptr_array_add(warnings, g_strdup_printf("nothing in the recording shows that %s is the deployed build; "
                                                  "calibrate with it before you hand it over",
                                                  files->folder));
    else if (archive->build_digest)
        g_ptr_array_add(warnings, g_strdup_printf("%s differs from the recorded build, though in no file that the page "
                                                  "loaded",
                                                  files->folder));
    return true;
}

static void warn_of_private_files(const BuildFiles *files, GPtrArray *warnings)
{
    g_autoptr(GRegex) private =
        g_regex_new("(^|/)(\\.(env(rc|\\.[^/]*)?|git|hg|svn|ssh|aws|npmrc|netrc|htpasswd)|id_(rsa|ecdsa|ed25519)|"
                    "[^/]*\\.(pem|key|p12|pfx))(?=/|$)",
                    G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < files->paths->len; i++) {
        g_autoptr(GMatchInfo) match = NULL;
        int end;
        if (!g_regex_match(private, files->paths->pdata[i], 0, &match) || !g_match_info_fetch_pos(match, 0, NULL, &end))
            continue;
        g_autofree char *name = g_strndup(files->paths->pdata[i], (size_t)end), *printable = log_printable(name);
        if (g_hash_table_add(seen, g_steal_pointer(&name)) && g_hash_table_size(seen) <= PRIVATE_NAMES_SHOWN)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", printable);
    }
    if (g_hash_table_size(seen) > PRIVATE_NAMES_SHOWN)
        g_string_append_printf(names, " and %u more", g_hash_table_size(seen) - PRIVATE_NAMES_SHOWN);
    if (names->len)
        g_ptr_array_add(warnings, g_strdup_printf("the carried build holds what may be private: %s; pack again with "
                                                  "--build and a copy that lacks it",
                                                  names->str));
}

static bool load(Cargo *cargo, const Archive *archive, const char *given, GPtrArray *warnings, GError **error)
{
    if (given)
        return weigh(cargo, build_files_of_folder(given, error), error) &&
               (g_strcmp0(cargo->digest, archive->build_digest) == 0 ||
                check_against_entries(cargo->files, archive, warnings, error));
    return archive->carries_build ? weigh(cargo, build_files_carried(archive, error), error)
                                  : take_recorded(cargo, archive, error);
}

Cargo *cargo_choose(const Archive *archive, const char *given, GPtrArray *warnings, GError **error)
{
    g_autoptr(Cargo) cargo = g_new0(Cargo, 1);
    if (!load(cargo, archive, given, warnings, error))
        return NULL;
    warn_of_private_files(cargo->files, warnings);
    return g_steal_pointer(&cargo);
}
