/* What an archive tells its user: warnings, and what to run next. */
#include "archives/build_files.h"
#include "archives/format.h"
#include "base/shell.h"

#include <math.h>
#include <string.h>

enum { HOUR_S = 3600, STALE_S = 24 * HOUR_S };

GPtrArray *archive_warnings(const Archive *archive, int64_t now_s)
{
    GPtrArray *warnings = g_ptr_array_new_with_free_func(g_free);
    int64_t age_s = now_s - archive->recorded_at_s;
    if (age_s > STALE_S) {
        bool days = age_s >= 2 * (int64_t)STALE_S;
        g_ptr_array_add(
            warnings,
            g_strdup_printf("the recording is %d %s old: the site and the network may have changed; record again",
                            (int)(age_s / (days ? STALE_S : HOUR_S)), days ? "days" : "hours"));
    }
    if (!archive->build_folder)
        g_ptr_array_add(warnings, g_strdup("the recording names no build, so it cannot tell the build's files and tags "
                                           "from the host's; record with --build"));
    if (!archive->rating)
        g_ptr_array_add(
            warnings,
            g_strdup(
                "the recording has no network rating, so Chrome will take the network for a fast one; --ect sets it"));
    network_add_warnings(archive->network, warnings);
    for (guint i = 0; i < archive->notes->len; i++)
        g_ptr_array_add(warnings, g_strdup(archive->notes->pdata[i]));
    return warnings;
}

char *archive_local_build(const Archive *archive)
{
    if (archive->carries_build)
        return archive->folder ? g_build_filename(archive->folder, FORMAT_BUILD_FOLDER, NULL) : NULL;
    const char *folder = archive->build_folder;
    if (!folder || !g_path_is_absolute(folder) || !g_file_test(folder, G_FILE_TEST_IS_DIR))
        return NULL;
    /* Early recordings have no listing. A pack is likely to be someone else's. */
    if (!archive->build_listing)
        return archive->pack_file ? NULL : g_strdup(folder);
    g_autoptr(BuildFiles) files = build_files_of_folder(folder, NULL);
    g_autofree char *listing = files ? build_files_listing(files) : NULL;
    return g_strcmp0(listing, archive->build_listing) == 0 ? g_strdup(folder) : NULL;
}

/* Controls, the ends of lines, and what changes the direction of text. */
static bool is_deceptive(gunichar c)
{
    return g_unichar_iscntrl(c) || c == 0x61c || c == 0x200e || c == 0x200f || (c >= 0x2028 && c <= 0x202e) ||
           (c >= 0x2066 && c <= 0x2069);
}

char *archive_command_word(const char *text, const char *otherwise)
{
    if (!text || !g_utf8_validate(text, -1, NULL))
        return g_strdup(otherwise);
    for (const char *at = text; *at; at = g_utf8_next_char(at))
        if (is_deceptive(g_utf8_get_char(at)))
            return g_strdup(otherwise);
    return shell_word(text);
}

/* The paths in the commands. `build` is NULL if the user has to find it. */
typedef struct {
    const char *archive, *build;
    bool is_carried;
} Places;

static char *calibrate_command(Places places)
{
    g_autofree char *archive = archive_command_word(places.archive, "ARCHIVE");
    g_autofree char *build = archive_command_word(places.build, "BUILD");
    return places.is_carried
               ? g_strdup_printf("reprise replay --archive %s --calibrate", archive)
               : g_strdup_printf("reprise replay --archive %s --dist recorded=%s --calibrate", archive, build);
}

static char *compare_command(Places places)
{
    g_autofree char *archive = archive_command_word(places.archive, "ARCHIVE");
    g_autofree char *build = archive_command_word(places.build, "BUILD");
    return g_strdup_printf("reprise replay --archive %s --dist base=%s --dist candidate=./dist", archive, build);
}

static char *serve_command(const char *location)
{
    g_autofree char *archive = archive_command_word(location, "ARCHIVE");
    return g_strdup_printf("reprise serve --archive %s", archive);
}

char *archive_serve_command(const Archive *archive)
{
    return serve_command(archive_location(archive));
}

bool archive_can_calibrate(const Archive *archive)
{
    return !isnan(archive->field_ms[ROW_LCP]);
}

/* What --dist takes for the recorded build, or NULL. */
static char *recorded_dist(const Archive *archive)
{
    return archive->carries_build && archive->pack_file ? g_strdup(archive->pack_file) : archive_local_build(archive);
}

char *archive_calibrate_command(const Archive *archive)
{
    g_autofree char *build = recorded_dist(archive);
    return calibrate_command((Places){archive_location(archive), build, archive->carries_build});
}

char *archive_compare_command(const Archive *archive, const char *base)
{
    g_autofree char *build = base ? g_strdup(base) : recorded_dist(archive);
    return compare_command((Places){archive_location(archive), build, archive->carries_build});
}

/* All but the commands is a comment, so that the file is safe to paste into a shell whole. The URL is quoted as well,
 * for shells that know no comments at their prompt. */
static char *handoff(const Archive *archive, Places places, const char *whereabouts)
{
    g_autofree char *url = archive_command_word(archive->url, "a site");
    bool calibrates = archive_can_calibrate(archive), compares = calibrates || archive_page(archive);
    g_autofree char *first = calibrates ? calibrate_command(places) : serve_command(places.archive);
    g_autofree char *compare = compare_command(places);
    GString *text = g_string_new(NULL);
    g_string_printf(text,
                    FORMAT_HANDOFF_TITLE
                    " of %s\n"
                    "# It holds real responses of that site. Keep it private, and delete it when you are done.\n"
                    "# %s, reprise inspect prints these commands for where it is.\n"
                    "%s%s\n# 1. %s\n%s\n",
                    url, whereabouts, archive->gaps->len ? "# It has gaps, which reprise inspect lists.\n" : "",
                    places.build || !compares ? "" : "# For BUILD, put the folder of the build that was deployed.\n",
                    calibrates
                        ? "Check that a replay of the deployed build gives the recorded times."
                        : "Serve it to a browser or a tool, until Ctrl-C. It has no paint times to calibrate by.",
                    first);
    if (compares)
        g_string_append_printf(text, "\n# 2. Compare your build, here ./dist, with the deployed one.\n%s\n", compare);
    return g_string_free(text, FALSE);
}

char *format_handoff(const Archive *archive)
{
    g_autofree char *build = recorded_dist(archive);
    return handoff(archive, (Places){archive->folder, build, archive->carries_build}, "If it was moved");
}

char *format_pack_handoff(const Archive *archive, const char *file_name)
{
    g_autofree char *file = g_strconcat("./", file_name, NULL);
    return handoff(archive, (Places){file, archive->carries_build ? file : NULL, archive->carries_build},
                   "Run these beside the pack. If it was renamed or unpacked");
}
