#include "browser/environment.h"

#include "browser/instrument.h"

#include <math.h>
#include <string.h>

extern const char browser_environment_js[];

static bool needs_script(const LoadOptions *options)
{
    return options->clock_ms > 0 || options->random_seed || options->languages;
}

/* `worker` counts from 1, and is 0 for a document. */
static json_t *script_for(const Tab *tab, guint worker)
{
    const LoadOptions *options = tab->options;
    g_autofree char *seed =
        options->random_seed ? g_strdup_printf("%" G_GUINT64_FORMAT " %u", options->random_seed, worker) : NULL;
    g_autoptr(json_t) setting =
        json_pack("{so ss? sf so}", "shiftMs", json_from_number(tab->context->clock_shift_ms), "seed", seed, "turn",
                  options->random_turn, "languages", json_from_text(worker ? options->languages : NULL));
    g_autofree char *text = tab_call_text(browser_environment_js, setting);
    return json_sprintf("%s%s", text, instrument_script_ending(options->instrument, "environment"));
}

static void add_place(const LoadOptions *options, json_t *commands)
{
    if (options->time_zone)
        json_object_set_new(commands, "Emulation.setTimezoneOverride",
                            json_pack("{so}", "timezoneId", json_from_text(options->time_zone)));
    if (!options->languages)
        return;
    g_autofree char *first = g_strndup(options->languages, strcspn(options->languages, ","));
    json_object_set_new(commands, "Emulation.setLocaleOverride", json_pack("{so}", "locale", json_from_text(first)));
    json_object_set_new(commands, "Emulation.setUserAgentOverride",
                        json_pack("{ss so}", "userAgent", "", "acceptLanguage", json_from_text(options->languages)));
}

void environment_add_commands(Tab *tab, bool has_document, json_t *commands)
{
    if (has_document)
        add_place(tab->options, commands);
    if (!needs_script(tab->options))
        return;
    if (has_document)
        json_object_set_new(commands, "Page.addScriptToEvaluateOnNewDocument",
                            json_pack("{so}", "source", script_for(tab, 0)));
    else
        json_object_set_new(commands, "Runtime.evaluate",
                            json_pack("{so}", "expression", script_for(tab, ++tab->workers)));
}

bool environment_install(Tab *tab, GError **error)
{
    Context *context = tab->context;
    if (tab->options->clock_ms > 0 && context->clock_shift_ms == 0)
        context->clock_shift_ms = round(tab->options->clock_ms - (double)g_get_real_time() / 1000);
    g_autoptr(json_t) commands = json_object();
    environment_add_commands(tab, true, commands);
    for (void *at = json_object_iter(commands); at; at = json_object_iter_next(commands, at)) {
        g_autofree char *refusal = NULL;
        DevtoolsCommand command = {tab->session, json_object_iter_key(at), json_incref(json_object_iter_value(at)), 0,
                                   &refusal};
        g_autoptr(json_t) result = devtools_call(tab->devtools, command, error);
        if (refusal)
            browser_warn_once(context->browser,
                              "Chrome refuses the recorded time zone or language (%s), so the page gets its own",
                              refusal);
        else if (!result)
            return false;
    }
    return true;
}
