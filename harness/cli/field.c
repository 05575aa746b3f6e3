#include "harness/report/field.h"

#include "base/log.h"
#include "base/shell.h"
#include "base/url.h"
#include "harness/cli/judging.h"
#include "harness/cli/outlet.h"
#include "harness/cli/output.h"
#include "harness/cli/settings.h"
#include "harness/config/selection.h"
#include "harness/html/html.h"
#include "harness/pairing/budget.h"
#include "harness/report/next.h"

/* The command goes into the report, so it may no more hold an id than the report's URLs may. */
static char *repeat_redacted(const Arguments *arguments, const Redactor *redactor)
{
    g_autofree char *plain = arguments_repeat(arguments, (const FlagId[]){FLAG_FIELD_PAIRS, FLAG_MAX_TIME, FLAG_NONE});
    GString *again = g_string_new(plain);
    static const FlagId telling[] = {FLAG_URL, FLAG_GATE};
    for (size_t i = 0; i < G_N_ELEMENTS(telling); i++) {
        const char *value = arguments_text(arguments, telling[i]);
        g_autofree char *redacted = redactor_url(redactor, value);
        g_autofree char *word = g_strcmp0(value, redacted) != 0 ? shell_word(value) : NULL;
        if (word)
            g_string_replace(again, word, flags[telling[i]].value, 0);
    }
    return g_string_free(again, FALSE);
}

static json_t *next_for_field(const Arguments *arguments, const FieldRun *field)
{
    g_autofree char *again = repeat_redacted(arguments, field->redactor);
    g_autofree char *command = next_other_try(field->trial, again);
    return command ? json_pack("{so}", "field", json_from_text(command)) : json_object();
}

static Status judge(const Trial *trial)
{
    if (!trial_is_valid(trial) || trial_withheld_regression(trial))
        return STATUS_ERROR;
    return trial_found_regression(trial) || budget_is_broken(trial) ? STATUS_FAILED : STATUS_DONE;
}

static Status report(const Outlet *outlet, const Provenance *provenance, const FieldRun *field, const char *out,
                     GError **error)
{
    g_autoptr(json_t) next = next_for_field(outlet->arguments, field);
    g_autoptr(json_t) json = report_field_json(field, out, next);
    g_autoptr(json_t) pictures = outlet->report ? html_pictures_of_trial(field->trial) : NULL;
    g_autoptr(Text) text = output_new_text();
    report_field_text(text, field, out, next);
    Status status = outlet_send(outlet, provenance, json, text, pictures, judge(field->trial), error);
    g_autoptr(GError) cause = NULL;
    if (report_field_write(json, out, &cause) && report_field_write_diagnoses(field, out, &cause))
        return status;
    log_line("reprise: %s", cause->message);
    return STATUS_ERROR;
}

static Status play(const Arguments *arguments, const FieldOptions *options, GError **error)
{
    g_autoptr(Outlet) outlet = outlet_new(arguments, error);
    if (!outlet)
        return STATUS_ERROR;
    g_autoptr(FieldRun) field = field_new(options);
    g_autoptr(Provenance) provenance = provenance_take(arguments_text(arguments, FLAG_LABEL), NULL);
    g_autofree char *out = report_field_prepare(field, arguments_text(arguments, FLAG_FIELD_OUT), error);
    if (!out || !field_measure(field, error))
        return STATUS_ERROR;
    field_conclude(field);
    return report(outlet, provenance, field, out, error);
}

static const char *flag_or(const Arguments *arguments, FlagId flag, const char *otherwise)
{
    return arguments_has(arguments, flag) ? arguments_text(arguments, flag) : otherwise;
}

static Status run_config(const Arguments *arguments, const Config *config, GError **error)
{
    g_auto(GStrv) block = selection_block(config, arguments_texts(arguments, FLAG_BLOCK));
    FieldOptions options = {
        .browser = settings_browser(arguments),
        .load = {.url = config->url,
                 .cookies = arguments_texts(arguments, FLAG_COOKIE),
                 .headers = arguments_texts(arguments, FLAG_HEADER),
                 .block = (const char *const *)block,
                 .ignore_lcp = flag_or(arguments, FLAG_IGNORE_LCP, config->ignore_lcp),
                 .gate = flag_or(arguments, FLAG_GATE, config->gate),
                 .settle_ms = LOAD_SETTLE_MS,
                 .timeout_ms = LOAD_TIMEOUT_MS},
        .variants = config->variants,
        .redact = config->redact,
        .allow_busy = arguments_has(arguments, FLAG_ALLOW_BUSY),
    };
    options.diagnoses = !arguments_has(arguments, FLAG_NO_DIAGNOSTIC);
    options.cut = (Cut)arguments_number(arguments, FLAG_CUT, options.load.gate ? CUT_GATE : CUT_LCP);
    if (options.cut == CUT_GATE && !options.load.gate) {
        error_set(error, "--cut gate needs a gate; name the request with --gate, or give another --cut");
        return STATUS_ERROR;
    }
    g_autoptr(SiteState) state = NULL;
    if (!settings_patience(arguments, &options.load.settle_ms, &options.load.timeout_ms, error) ||
        !judging_read(arguments, FLAG_FIELD_PAIRS, config->variants->len, FIELD_RUNS, &options.rule, error) ||
        !settings_storage_state(arguments, &state, error))
        return STATUS_ERROR;
    options.load.state = state;
    return play(arguments, &options, error);
}

/* A page alone is a config of one variant. */
static Status run_url(const Arguments *arguments, GError **error)
{
    g_autofree char *url = g_strstrip(g_strdup(arguments_text(arguments, FLAG_URL)));
    g_autoptr(GUri) uri = url_parse(url);
    if (!uri) {
        error_set(error, "--url is not an http or https URL; write it in full, such as https://example.com/");
        return STATUS_ERROR;
    }
    g_autoptr(SiteState) cookies = site_state_new();
    ConfigVariant variant = {.name = "deployed", .url = url, .cookies = cookies};
    g_autoptr(GPtrArray) variants = g_ptr_array_new();
    g_ptr_array_add(variants, &variant);
    return run_config(arguments, &(Config){.url = url, .variants = variants, .block = (char *[]){NULL}}, error);
}

static Status run_field(const Arguments *arguments, GError **error)
{
    if (!settings_check_login(arguments, error) || !arguments_exclude(arguments, FLAG_CONFIG, FLAG_URL, error) ||
        !arguments_exclude(arguments, FLAG_CUT, FLAG_NO_DIAGNOSTIC, error))
        return STATUS_ERROR;
    if (arguments_has(arguments, FLAG_URL))
        return run_url(arguments, error);
    if (!arguments_has(arguments, FLAG_CONFIG)) {
        error_set(error, "field has nothing to load; give --config FILE, or --url URL for one page");
        return STATUS_ERROR;
    }
    g_autoptr(Config) config = config_read(arguments_text(arguments, FLAG_CONFIG), error);
    return config ? run_config(arguments, config, error) : STATUS_ERROR;
}

const Command field_command = {
    .name = "field",
    .summary = "measure the variants of a deployed site, and compare them",
    .usage = "--config FILE | --url URL [FLAG...]",
    .about =
        (const char *const[]){
            "Loads each deployed variant in turn over the real network, and compares them as replay does. A",
            "variant is chosen by a cookie or a query. The report has redacted URLs, and no cookie or page text.",
            "Two more loads of each variant then take its coverage and its CPU profile.", NULL},
    .examples = (const char *const[]){"reprise field --config field.json --attach",
                                      "reprise field --url https://example.com/ --gate /api/items", NULL},
    .flags = (const FlagId[]){FLAG_CONFIG, FLAG_URL,           FLAG_FIELD_PAIRS, FLAG_MAX_TIME, FLAG_THRESHOLD,
                              FLAG_BUDGET, FLAG_FIELD_OUT,     FLAG_EXIT_CODE,   FLAG_ATTACH,   FLAG_STORAGE_STATE,
                              FLAG_COOKIE, FLAG_HEADER,        FLAG_BLOCK,       FLAG_GATE,     FLAG_IGNORE_LCP,
                              FLAG_SETTLE, FLAG_TIMEOUT,       FLAG_ALLOW_BUSY,  FLAG_CHROME,   FLAG_CHROME_ARG,
                              FLAG_CUT,    FLAG_NO_DIAGNOSTIC, OUTLET_FLAGS,     FLAG_HELP,     FLAG_NONE},
    .run = run_field,
};
