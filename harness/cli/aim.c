#include "harness/cli/aim.h"

#include "archives/request.h"
#include "base/log.h"
#include "base/shell.h"
#include "base/url.h"
#include "harness/cli/amend.h"
#include "harness/cli/settings.h"
#include "harness/demo/demo.h"
#include "harness/lab/baseline.h"
#include "harness/lab/project.h"
#include "harness/ledger/home.h"
#include "harness/ledger/provenance.h"
#include "harness/parity/anchor.h"
#include "harness/replay/blank.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define REMEMBERS " (the target remembers flags; 'reprise target --reset' forgets them)"

enum { BLANK_CPU_SLOWDOWN = 4 };

/* Never a cookie or a flag for Chrome, which may hold a credential, nor the path of a program. */
static const FlagId remembered[] = {FLAG_ARCHIVE,     FLAG_PAGE,         FLAG_ENTRY, FLAG_FEATURES, LINK_FLAGS,
                                    FLAG_NO_THROTTLE, FLAG_CPU,          FLAG_ECT,   FLAG_STORAGE,  FLAG_STORAGE_STATE,
                                    FLAG_MOUNT,       FLAG_IGNORE_PARAM, FLAG_STUB,  FLAG_DOCUMENT, FLAG_SETTLE,
                                    FLAG_TIMEOUT,     FLAG_NONE};
static const FlagId of_link[] = {LINK_FLAGS, FLAG_NO_THROTTLE, FLAG_NONE};
static const FlagId of_archive[] = {FLAG_ARCHIVE, FLAG_PAGE, FLAG_MOUNT, FLAG_IGNORE_PARAM, FLAG_DOCUMENT, FLAG_NONE};

static char *real_folder(const char *path, GError **error)
{
    g_autofree char *real = realpath(path, NULL);
    if (!real)
        error_set(error, "cannot open the folder %s: %s; check the path, or build the app", path, g_strerror(errno));
    else if (!g_file_test(real, G_FILE_TEST_IS_DIR))
        error_set(error, "%s is not a folder; name the folder that holds it", path);
    else if (!g_utf8_validate(real, -1, NULL))
        error_set(error, "the path of %s is not UTF-8, so it cannot be remembered; rename the folder", path);
    else
        return g_steal_pointer(&real);
    return NULL;
}

static char *find_unnamed(const char *current, GError **error)
{
    g_autofree char *here = g_get_current_dir(), *home = home_path("");
    char *dist = current ? real_folder(current, error) : project_find_build(here, NULL, NULL);
    if (!dist && current)
        g_prefix_error(error, "the current target is gone: ");
    else if (!dist)
        error_set(error, "%s remembers no target; name one with --app DIR or --dist DIST", home);
    return dist;
}

static bool locate(Target *target, const char *app, const char *dist, const char *current, GError **error)
{
    if (app && !(target->app = real_folder(app, error)))
        return false;
    g_autofree char *found = dist  ? g_strdup(dist)
                             : app ? project_find_build(target->app, current, error)
                                   : find_unnamed(current, error);
    if (!found || !(target->dist = real_folder(found, error)))
        return false;
    if (project_is_at(target->dist))
        return error_set(error, "%s is a project, not its build; name it with --app, or its output with --dist", found);
    if (!app && !dist && !current)
        target->app = realpath(".", NULL);
    if (g_strcmp0(target->app, target->dist) == 0)
        g_clear_pointer(&target->app, g_free);
    target->is_named = app || dist || !current;
    target->folder = store_folder(target->dist);
    return (target->digest = provenance_digest(target->dist, error)) != NULL;
}

static void say_if_new(const Arguments *arguments, const char *current)
{
    g_autofree char *folder = current ? store_folder(current) : NULL;
    bool is_parity = g_str_equal(arguments_command(arguments), parity_command.name);
    g_autofree char *kept = folder ? g_build_filename(folder, is_parity ? ANCHOR_FOLDER : BASELINE_FILE, NULL) : NULL;
    if (!kept || !g_file_test(kept, G_FILE_TEST_EXISTS) || arguments_has(arguments, FLAG_AGAINST) ||
        !g_file_test(current, G_FILE_TEST_IS_DIR))
        return;
    g_autofree char *word = shell_word(current);
    log_line("This is a new target, so the %s of %s is not its own. To compare the two folders, run: reprise "
             "%s --against %s",
             is_parity ? "original" : "baseline", current, is_parity ? "parity" : "scan", word);
}

/* Sets `flags_read`, if there are any, to a new reference. */
static bool recall(Target *target, const Arguments *arguments, const char *current, json_t **flags_read, GError **error)
{
    g_autofree char *path = target_path(target, TARGET_FILE);
    g_autoptr(json_t) json = NULL;
    if (!store_read(path, &json, error))
        return false;
    json_t *kept = json_object_get(json, "flags");
    if (json && !json_is_object(kept))
        return store_damaged(path, "it has no flags", error);
    if (!json && g_strcmp0(current, target->dist) != 0)
        say_if_new(arguments, current);
    target->settings = kept && !arguments_has(arguments, FLAG_RESET) ? json_deep_copy(kept) : json_object();
    *flags_read = json_incref(kept);
    g_autofree char *app = store_path_at(json, "app");
    target->is_changed = target->app && g_strcmp0(target->app, app) != 0;
    if (!target->app)
        target->app = g_steal_pointer(&app);
    return true;
}

static void forget(json_t *settings, const FlagId *ids)
{
    for (; *ids; ids++)
        json_object_del(settings, flags[*ids].name);
}

/* As it is to be read from any folder. */
static json_t *value_to_keep(FlagId id, const char *text)
{
    bool is_path = id == FLAG_ARCHIVE || id == FLAG_LINK_TRACE || id == FLAG_STORAGE_STATE;
    g_autofree char *here = g_get_current_dir();
    g_autofree char *value = is_path ? g_canonicalize_filename(text, here) : g_strdup(text);
    return json_from_text(value);
}

/* A flag that is given replaces the remembered one. A link is given whole, and what amends an archive goes with it. */
static void merge(json_t *settings, const Arguments *arguments, const char *features)
{
    const char *archive = arguments_text(arguments, FLAG_ARCHIVE);
    g_autoptr(json_t) given = archive ? json_pack("[o]", value_to_keep(FLAG_ARCHIVE, archive)) : NULL;
    const json_t *kept = json_object_get(settings, flags[FLAG_ARCHIVE].name);
    if (given ? !json_equal(given, kept) : kept && arguments_has(arguments, FLAG_NO_ARCHIVE))
        forget(settings, of_archive);
    if (settings_name_link(arguments) || arguments_has(arguments, FLAG_NO_THROTTLE))
        forget(settings, of_link);
    if (features)
        json_object_set_new(settings, flags[FLAG_FEATURES].name, json_pack("[o]", json_from_text(features)));
    for (const FlagId *id = remembered; *id; id++) {
        g_autoptr(json_t) values = json_array();
        for (const char *const *text = arguments_texts(arguments, *id); *text; text++)
            json_array_append_new(values, value_to_keep(*id, *text));
        if (json_array_size(values))
            json_object_set(settings, flags[*id].name, values);
    }
}

/* The settings as if they had been typed, so that they meet the same checks. */
static Arguments *parse_settings(Target *target, const char *command, GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    for (const FlagId *id = remembered; *id; id++) {
        const json_t *values = json_object_get(target->settings, flags[*id].name);
        for (size_t i = 0; i < json_array_size(values); i++) {
            const char *value = json_string_value(json_array_get(values, i));
            g_autofree char *word = g_strconcat(flags[*id].name, flags[*id].value ? "=" : NULL, value, NULL);
            g_ptr_array_add(words, g_string_chunk_insert(target->texts, word));
        }
    }
    g_ptr_array_add(words, NULL);
    return arguments_parse(command, remembered, (const char *const *)words->pdata, error);
}

static bool open_archive(Target *target, const Arguments *settings, bool is_page_typed, GError **error)
{
    const char *page = arguments_text(settings, FLAG_PAGE);
    target->is_recorded = arguments_has(settings, FLAG_ARCHIVE);
    if (target->is_recorded && page)
        return error_set(error, "--page is for a build alone, as an archive has its own; drop it, or add --no-archive");
    if (target->is_recorded)
        return (target->archive = amend_open_with_runs(settings, error)) != NULL;
    if (!amend_check_none(settings, error))
        return false;
    g_autoptr(GError) cause = NULL;
    if ((target->archive = blank_archive(target->dist, page, &cause)))
        return true;
    /* The graph of a build needs no page, and to parity a lost one is an answer. */
    target->archive = archive_new();
    target->archive->is_blank = true;
    target->archive->url = page ? url_resolve(BLANK_ORIGIN "/", page) : NULL;
    target->no_page = g_strconcat(cause->message, page ? REMEMBERS : NULL, NULL);
    return !is_page_typed || error_set(error, "%s", cause->message);
}

/* A link that is given only in part is the slow one in the rest, with an uplink that grows with the downlink. */
static void slow_down(Conditions *conditions)
{
    Conditions slow = conditions_recorded();
    conditions_apply_preset(&slow, "slow", NULL);
    if (isnan(conditions->uplink_mbps))
        conditions->uplink_mbps = slow.uplink_mbps * fmax(1, conditions->bandwidth_mbps / slow.bandwidth_mbps);
    conditions_apply_preset(conditions, "slow", NULL);
}

static bool read_options(Target *target, const Arguments *settings, const Arguments *arguments, GError **error)
{
    ReplayOptions *options = &target->options;
    *options = replay_options_recorded(target->archive);
    if (!settings_conditions(settings, &options->conditions, &target->trace, error) ||
        !settings_patience(settings, &options->settle_ms, &options->timeout_ms, error) ||
        !settings_storage_state(settings, &target->state, error) ||
        !(target->stubs = settings_stubs(arguments_texts(settings, FLAG_STUB), error)))
        return false;
    if (!target->is_recorded && !options->conditions.unthrottled) {
        slow_down(&options->conditions);
        options->cpu_slowdown = BLANK_CPU_SLOWDOWN;
    }
    options->cpu_slowdown = arguments_number(settings, FLAG_CPU, options->cpu_slowdown);
    options->document = (DocumentMode)arguments_number(settings, FLAG_DOCUMENT, options->document);
    if (arguments_has(settings, FLAG_ECT))
        options->rating = arguments_text(settings, FLAG_ECT);
    if (arguments_has(settings, FLAG_STORAGE))
        options->warm_storage = g_str_equal(arguments_text(settings, FLAG_STORAGE), "warm");
    options->state = target->state;
    if (target->state)
        target->state_file = g_string_chunk_insert(target->texts, arguments_text(settings, FLAG_STORAGE_STATE));
    options->stubs = (const Stub *)target->stubs->data;
    options->stub_count = target->stubs->len;
    options->cookies = arguments_texts(arguments, FLAG_COOKIE);
    options->browser = settings_browser(arguments);
    options->allow_busy = arguments_has(arguments, FLAG_ALLOW_BUSY);
    options->seed = (uint32_t)arguments_number(arguments, FLAG_SEED, options->seed);
    return true;
}

/* A URL may hold a credential, and matches as well without. */
static void scrub_urls(const Target *target, const char *page)
{
    g_autofree char *scrubbed = page ? request_scrub_reference(target->archive, page) : NULL;
    if (g_strcmp0(page, scrubbed) != 0) {
        log_line("No credential is stored, so the page is loaded as %s", scrubbed);
        json_object_set_new(target->settings, flags[FLAG_PAGE].name, json_pack("[o]", json_from_text(scrubbed)));
    }
    json_t *stubs = json_object_get(target->settings, flags[FLAG_STUB].name);
    json_array_clear(stubs);
    for (size_t i = 0; i < target->options.stub_count; i++) {
        const Stub *stub = &target->options.stubs[i];
        g_autofree char *url = request_scrub_url(target->archive, stub->url);
        g_autofree char *file = g_canonicalize_filename(stub->file, NULL);
        g_autofree char *value = g_strdup_printf("%s %s=%s", stub->method, url, file);
        json_array_append_new(stubs, json_from_text(value));
    }
}

static char **split_features(const char *text)
{
    g_auto(GStrv) names = g_strsplit(text ? text : "", ",", -1);
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (char **name = names; *name; name++)
        if (*g_strstrip(*name))
            g_strv_builder_add(kept, *name);
    return g_strv_builder_end(kept);
}

/* --entry may be a path from here, or one in the dist. */
static bool read_entry(Target *target, const char *given, bool is_typed, GError **error)
{
    if (!given)
        return true;
    g_autofree char *inside = g_build_filename(target->dist, given, NULL);
    g_autofree char *real = realpath(g_file_test(inside, G_FILE_TEST_EXISTS) || !is_typed ? inside : given, NULL);
    g_autofree char *prefix = g_strconcat(target->dist, "/", NULL);
    if (real && g_str_has_prefix(real, prefix) && g_file_test(real, G_FILE_TEST_IS_REGULAR)) {
        target->entry = g_strdup(real + strlen(prefix));
        json_object_set_new(target->settings, flags[FLAG_ENTRY].name, json_pack("[o]", json_from_text(target->entry)));
        return true;
    }
    if (is_typed)
        return error_set(error, "--entry %s is not a file of %s; give its path in that folder", given, target->dist);
    /* Its name had a hash in it, most likely. */
    log_line("The build has no %s any more, so that --entry is forgotten", given);
    json_object_del(target->settings, flags[FLAG_ENTRY].name);
    return true;
}

static bool apply_settings(Target *target, const Arguments *arguments, GError **error)
{
    g_autoptr(Arguments) settings = parse_settings(target, arguments_command(arguments), error);
    if (!settings || !open_archive(target, settings, arguments_has(arguments, FLAG_PAGE), error) ||
        !read_options(target, settings, arguments, error) ||
        !read_entry(target, arguments_text(settings, FLAG_ENTRY), arguments_has(arguments, FLAG_ENTRY), error))
        return false;
    target->features = split_features(arguments_text(settings, FLAG_FEATURES));
    scrub_urls(target, arguments_text(settings, FLAG_PAGE));
    return true;
}

/* Whether a flag that can fail is in force, and was not typed now. */
static bool has_recalled(const Target *target, const Arguments *arguments)
{
    for (const FlagId *id = remembered; *id; id++)
        if (*id != FLAG_FEATURES && json_object_get(target->settings, flags[*id].name) &&
            !arguments_has(arguments, *id))
            return true;
    return false;
}

Target *aim_target_at(const Arguments *arguments, const char *app, const char *dist, const char *features,
                      GError **error)
{
    g_autoptr(Target) target = g_new0(Target, 1);
    target->texts = g_string_chunk_new(256);
    g_autofree char *current = NULL;
    g_autoptr(json_t) flags_read = NULL;
    if (!arguments_exclude(arguments, FLAG_ARCHIVE, FLAG_NO_ARCHIVE, error) ||
        !settings_check_cookies(arguments, error) || !store_current(&current, error) ||
        !locate(target, app, dist, current, error) || !recall(target, arguments, current, &flags_read, error))
        return NULL;
    if (!features && demo_is_at(target->app) && !json_object_get(target->settings, flags[FLAG_FEATURES].name))
        features = DEMO_FEATURES;
    merge(target->settings, arguments, features);
    g_autoptr(GError) cause = NULL;
    if (!apply_settings(target, arguments, &cause)) {
        error_set(error, "%s%s", cause->message, has_recalled(target, arguments) ? REMEMBERS : "");
        return NULL;
    }
    target->is_changed |= !json_equal(flags_read, target->settings);
    log_line("Target: %s%s%s", target->dist, target->is_recorded ? ", on the archive " : "",
             target->is_recorded ? archive_location(target->archive) : "");
    return g_steal_pointer(&target);
}

Target *aim_target(const Arguments *arguments, GError **error)
{
    const char *app = arguments_text(arguments, arguments_has(arguments, FLAG_APP) ? FLAG_APP : FLAG_APP_OPERAND);
    if (!arguments_exclude(arguments, FLAG_APP, FLAG_APP_OPERAND, error))
        return NULL;
    return aim_target_at(arguments, app, arguments_text(arguments, FLAG_LAB_DIST), NULL, error);
}

Target *aim_target_alone(const Arguments *arguments, GError **error)
{
    g_autoptr(Target) first = aim_target(arguments, error);
    bool has_waited = false;
    StoreLock *lock = first ? store_lock(first->folder, &has_waited, error) : NULL;
    if (!lock)
        return NULL;
    first->lock = lock;
    if (!has_waited)
        return g_steal_pointer(&first);
    Target *target = aim_target_at(arguments, first->app, first->dist, NULL, error);
    if (target) {
        target->lock = g_steal_pointer(&first->lock);
        target->is_named = first->is_named;
    }
    return target;
}

bool aim_cut(const Arguments *arguments, const Target *target, Cut *cut, GError **error)
{
    *cut = (Cut)arguments_number(arguments, FLAG_CUT, CUT_AUTO);
    return *cut != CUT_GATE || target->archive->gate ||
           error_set(error,
                     "--cut gate needs a gate; give an --archive that was recorded with --gate, or another --cut");
}

Scope aim_scope(const Arguments *arguments)
{
    return (Scope){arguments_texts(arguments, FLAG_PAGES), arguments_texts(arguments, FLAG_MASK),
                   arguments_texts(arguments, FLAG_VIEWPORT)};
}

Status aim_judge_parity(const json_t *result)
{
    ParityState state = parity_state(result);
    return state == PARITY_CLEAR ? STATUS_DONE : state == PARITY_DIFFERS ? STATUS_FAILED : STATUS_ERROR;
}
