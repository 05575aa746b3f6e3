#include "harness/cli/venue.h"

#include "archives/request.h"
#include "harness/cli/amend.h"
#include "harness/parity/viewport.h"
#include "harness/replay/blank.h"
#include "harness/report/next.h"

static bool add_carried_dist(Venue *venue, const Arguments *arguments, GError **error)
{
    if (venue->archive->carries_build)
        return settings_add_carried_dist(venue->dists, venue->archive, error);
    g_autofree char *command = archive_calibrate_command(venue->archive);
    bool calibrates = arguments_has(arguments, FLAG_CALIBRATE);
    return error_set(error, "the archive carries no build, so %s needs --dist with the deployed one%s%s",
                     arguments_command(arguments), calibrates ? "; run: " : ", or another", calibrates ? command : "");
}

static bool open_archive(Venue *venue, const Arguments *arguments, GError **error)
{
    const char *page = arguments_text(arguments, FLAG_PAGE);
    if (!arguments_has(arguments, FLAG_ARCHIVE))
        return arguments_require(arguments, FLAG_DISTS, error) && amend_check_none(arguments, error) &&
               (venue->archive = blank_archive(g_array_index(venue->dists, NamedDist, 0).folder, page, error));
    if (page)
        return error_set(error, "--page is for a build alone, as an archive has its own; drop one of the two");
    return (venue->archive = amend_open_with_runs(arguments, error)) &&
           (venue->dists->len || add_carried_dist(venue, arguments, error));
}

static bool resize(Archive *archive, const char *size, GError **error)
{
    Viewport viewport;
    if (!viewport_read(size, &viewport, error))
        return false;
    archive->viewport_width = viewport.width;
    archive->viewport_height = viewport.height;
    return true;
}

static void override_recorded(const Arguments *arguments, ReplayOptions *options)
{
    options->browser = settings_browser(arguments);
    options->document = (DocumentMode)arguments_number(arguments, FLAG_DOCUMENT, options->document);
    options->seed = (uint32_t)arguments_number(arguments, FLAG_SEED, options->seed);
    options->cpu_slowdown = arguments_number(arguments, FLAG_CPU, options->cpu_slowdown);
    options->cookies = arguments_texts(arguments, FLAG_COOKIE);
    options->allow_busy = arguments_has(arguments, FLAG_ALLOW_BUSY);
    if (arguments_has(arguments, FLAG_ECT))
        options->rating = arguments_text(arguments, FLAG_ECT);
    if (arguments_has(arguments, FLAG_STORAGE))
        options->warm_storage = g_str_equal(arguments_text(arguments, FLAG_STORAGE), "warm");
}

/* Only a calibration knows which build it wants without --dist. */
static bool require_recording(const Arguments *arguments, GError **error)
{
    return arguments_require(arguments, FLAG_ARCHIVE, error) &&
           (arguments_has(arguments, FLAG_CALIBRATE) || arguments_require(arguments, FLAG_DISTS, error));
}

static Venue *read_flags(const Arguments *arguments, bool is_replay, GError **error)
{
    g_autoptr(Venue) venue = g_new0(Venue, 1);
    Conditions conditions;
    const char *size = arguments_text(arguments, FLAG_WINDOW);
    if (!settings_conditions(arguments, &conditions, &venue->trace, error) ||
        !settings_check_cookies(arguments, error) || (is_replay && !require_recording(arguments, error)) ||
        !(venue->dists = settings_dists(arguments_texts(arguments, FLAG_DISTS), error)) ||
        !(venue->stubs = settings_stubs(arguments_texts(arguments, FLAG_STUB), error)) ||
        !open_archive(venue, arguments, error) || (size && !resize(venue->archive, size, error)) ||
        !settings_storage_state(arguments, &venue->state, error))
        return NULL;

    ReplayOptions *options = &venue->options;
    *options = replay_options_recorded(venue->archive);
    options->conditions = conditions;
    options->conditions.unthrottled |= venue->archive->is_blank && !settings_name_link(arguments);
    options->state = venue->state;
    options->stubs = (const Stub *)venue->stubs->data;
    options->stub_count = venue->stubs->len;
    override_recorded(arguments, options);
    if (!settings_patience(arguments, &options->settle_ms, &options->timeout_ms, error))
        return NULL;
    return g_steal_pointer(&venue);
}

Venue *venue_read(const Arguments *arguments, GError **error)
{
    return read_flags(arguments, false, error);
}

Venue *venue_read_for_replay(const Arguments *arguments, GError **error)
{
    return read_flags(arguments, true, error);
}

void venue_free(Venue *venue)
{
    if (!venue)
        return;
    g_clear_pointer(&venue->dists, g_array_unref);
    g_clear_pointer(&venue->stubs, g_array_unref);
    g_clear_pointer(&venue->archive, archive_free);
    g_clear_pointer(&venue->trace, link_trace_free);
    g_clear_pointer(&venue->state, site_state_free);
    g_free(venue);
}

Stage *venue_open(const Venue *venue, GError **error)
{
    const char *folders[SETTINGS_MAX_DISTS + 1] = {NULL};
    for (guint i = 0; i < venue->dists->len; i++)
        folders[i] = g_array_index(venue->dists, NamedDist, i).folder;
    return stage_open(&venue->options, folders, error);
}

char *venue_repeat(const Venue *venue, const Arguments *arguments, const FlagId *skipped)
{
    FlagId all_skipped[FLAG_COUNT + 1] = {FLAG_STUB};
    for (size_t i = 0; skipped[i]; i++)
        all_skipped[i + 1] = skipped[i];
    g_autofree char *plain = arguments_repeat(arguments, all_skipped);
    GString *command = g_string_new(plain);
    /* The command goes into reports, and a stub matches as well without the credential. */
    for (guint i = 0; i < venue->stubs->len; i++) {
        const Stub *stub = &g_array_index(venue->stubs, Stub, i);
        g_autofree char *url = request_scrub_url(venue->archive, stub->url);
        g_autofree char *value = g_strdup_printf("%s %s=%s", stub->method, url, stub->file);
        command_add(command, "--stub");
        command_add(command, value);
    }
    return g_string_free(command, FALSE);
}
