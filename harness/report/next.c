#include "harness/report/next.h"

#include "base/shell.h"

#include <math.h>

enum { MOST_COOKIES = 200 }; /* as often as a flag may be repeated */

void command_add(GString *command, const char *word)
{
    g_autofree char *quoted = shell_word(word);
    g_string_append_printf(command, " %s", quoted);
}

/* The value may be any text of an archive. After an '=', it cannot be taken for a flag. */
static void add_flag(GString *command, const char *flag, const char *value)
{
    if (!value)
        return;
    g_autofree char *word = archive_command_word(value, "VALUE");
    g_string_append_printf(command, " %s%c%s", flag, *value == '-' ? '=' : ' ', word);
}

/* For each of `texts` (char *), the flag with that text and `suffix`. */
static void add_flags(GString *command, const char *flag, const GPtrArray *texts, const char *suffix)
{
    for (guint i = 0; i < texts->len; i++) {
        g_autofree char *value = g_strconcat(texts->pdata[i], suffix, NULL);
        add_flag(command, flag, value);
    }
}

static void add_cookies(GString *command, const GPtrArray *names)
{
    for (guint i = 0; i < MIN(names->len, MOST_COOKIES); i++) {
        const char *name = names->pdata[i];
        g_autofree char *cookie = *name ? g_strconcat(name, "=VALUE", NULL) : NULL;
        add_flag(command, "--cookie", cookie);
    }
}

/* Without it, the command would replace a logged-in recording with a logged-out one. */
static void add_login(GString *command, const Archive *archive)
{
    bool has_store = archive->attached || archive->stand_ins->items->len;
    if (archive->attached)
        command_add(command, "--attach");
    else if (has_store)
        add_flag(command, "--storage-state", "FILE");
    add_cookies(command, has_store ? archive->given_cookies : archive->cookie_names);
    add_flags(command, "--header", archive->given_headers, ": VALUE");
}

char *next_append_command(const Archive *archive, const char *method, const char *url)
{
    GString *command = g_string_new(NULL);
    if (archive->pack_file) {
        g_string_append(command, "reprise edit");
        add_flag(command, "--archive", archive->pack_file);
        g_string_append(command, " --out DIR && ");
    }
    g_string_append(command, "reprise record --append");
    add_flag(command, "--archive", archive->pack_file ? "DIR" : archive->folder);
    add_flag(command, "--url", g_str_equal(method, "GET") ? url : "PAGE_URL");
    add_login(command, archive);
    return g_string_free(command, FALSE);
}

char *next_stub_flag(const char *method, const char *url)
{
    GString *flag = g_string_new(NULL);
    g_autofree char *stub = g_strdup_printf("%s %s=FILE", method, url);
    add_flag(flag, "--stub", stub);
    return g_strchug(g_string_free(flag, FALSE));
}

static void add_recorded_flags(GString *command, const Archive *archive)
{
    add_flag(command, "--url", archive->url);
    add_flag(command, "--config", archive->variant ? "FILE" : NULL);
    add_flag(command, "--variant", archive->variant);
    g_autofree char *build = archive_local_build(archive);
    add_flag(command, "--build", build || !archive->build_folder ? build : "BUILD");
    add_flag(command, "--out", archive->folder);
    add_login(command, archive);
    add_flag(command, "--gate", archive->gate);
    add_flag(command, "--ignore-lcp", archive->ignore_lcp);
    add_flags(command, "--mount", archive->given_mounts, "");
    add_flags(command, "--block", archive->block, "");
    add_flags(command, "--ignore-param", archive->ignored_params, "");
}

/* A gap most often means that the recording stopped too soon. */
static char *record_command(const Archive *archive, const char *again)
{
    GString *command = g_string_new(again ? again : "reprise record");
    if (!again)
        add_recorded_flags(command, archive);
    g_string_append_printf(command, " --settle %.0f", fmin(fmax(3000, 2 * archive->settle_ms), REPLAY_MAX_SETTLE_MS));
    return g_string_free(command, FALSE);
}

static char *inspect_command(const Archive *archive)
{
    GString *command = g_string_new("reprise inspect");
    add_flag(command, "--archive", archive_location(archive));
    return g_string_free(command, FALSE);
}

/* Frees `command`. */
static void suggest(json_t *next, const char *purpose, char *command)
{
    json_object_set_new(next, purpose, json_from_text(command));
    g_free(command);
}

json_t *next_for_archive(const Archive *archive, const char *again)
{
    json_t *next = json_object();
    if (archive->gaps->len)
        suggest(next, "record", record_command(archive, again));
    if (archive_can_calibrate(archive))
        suggest(next, "calibrate", archive_calibrate_command(archive));
    else
        suggest(next, "serve", archive_serve_command(archive));
    if (archive_can_calibrate(archive) || archive_page(archive))
        suggest(next, "compare", archive_compare_command(archive, NULL));
    return next;
}

char *next_same_rounds(const Trial *trial, const char *again)
{
    const Rule *rule = &trial->rule;
    if (rule->rounds)
        return g_strdup_printf("%s --runs %u", again, rule->rounds);
    return rule->time_is_firm ? g_strdup_printf("%s --max-time %g", again, rule->time_s) : g_strdup(again);
}

char *next_other_try(const Trial *trial, const char *again)
{
    guint advised = trial_rounds_advised(trial);
    if (!trial_is_valid(trial))
        return next_same_rounds(trial, again);
    return advised ? g_strdup_printf("%s --runs %u", again, advised) : NULL;
}

json_t *next_for_replay(const Replay *replay, const char *again)
{
    const Archive *archive = replay->options.archive;
    const Calibration *calibration = replay->calibration;
    g_autofree char *other_try = next_other_try(replay->trial, again);
    json_t *next = json_object();
    if (archive->gaps->len || (calibration && calibration->verdict == CALIBRATION_RECORD_AGAIN))
        suggest(next, "record", record_command(archive, NULL));
    else if (calibration && calibration->verdict == CALIBRATION_MODEL_ERROR)
        suggest(next, "inspect", inspect_command(archive));
    else if (other_try)
        suggest(next, "replay", g_steal_pointer(&other_try));
    else if (!calibration && archive_can_calibrate(archive))
        suggest(next, "calibrate", archive_calibrate_command(archive));
    else if (replay->trial->variants->len == 1)
        suggest(next, "compare",
                archive_compare_command(archive, ((const Variant *)replay->trial->variants->pdata[0])->dist));
    return next;
}

void next_to_text(Text *text, json_t *next)
{
    if (json_object_size(next) == 0)
        return;
    text_break(text);
    text_line(text, TONE_STRONG, "Next");
    for (void *item = json_object_iter(next); item; item = json_object_iter_next(next, item))
        text_line(text, TONE_PLAIN, "  %s", json_string_value(json_object_iter_value(item)));
}
