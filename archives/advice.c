/* What an archive tells its user: warnings, and what to run next. */
#include "archives/format.h"
#include "base/log.h"
#include "base/shell.h"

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

static char *replay_command(const Archive *archive, const char *dist_name, const char *rest)
{
    g_autofree char *folder = shell_word(archive_location(archive));
    g_autofree char *build = shell_word(archive->build_folder ? archive->build_folder : "BUILD");
    return g_strdup_printf("reprise replay --archive %s --dist %s=%s %s", folder, dist_name, build, rest);
}

char *archive_calibrate_command(const Archive *archive)
{
    return replay_command(archive, "recorded", "--calibrate");
}

char *archive_compare_command(const Archive *archive)
{
    return replay_command(archive, "base", "--dist candidate=./dist");
}

/* All but the commands is a comment, so that the file is safe to paste into a shell whole. The URL is quoted as well,
 * for shells that know no comments at their prompt. */
char *format_handoff(const Archive *archive)
{
    g_autofree char *printable = log_printable(archive->url ? archive->url : "");
    g_autofree char *url = g_shell_quote(printable);
    g_autofree char *calibrate = archive_calibrate_command(archive);
    g_autofree char *compare = archive_compare_command(archive);
    return g_strdup_printf(FORMAT_HANDOFF_TITLE
                           " of %s\n"
                           "# It holds real responses of that site. Keep it private, and delete it when you are done.\n"
                           "%s%s\n"
                           "# 1. Check that a replay of the deployed build gives the recorded times.\n%s\n\n"
                           "# 2. Compare your build, here ./dist, with the deployed one.\n%s\n",
                           url, archive->gaps->len ? "# It has gaps, which reprise inspect lists.\n" : "",
                           archive->build_folder ? "" : "# For BUILD, put the folder of the build that was deployed.\n",
                           calibrate, compare);
}
