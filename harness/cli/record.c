#include "recorder/record.h"

#include "archives/pack/pack.h"
#include "base/log.h"
#include "base/shell.h"
#include "base/url.h"
#include "harness/cli/command.h"
#include "harness/cli/describe.h"
#include "harness/cli/settings.h"
#include "harness/config/selection.h"
#include "harness/config/workload_file.h"
#include "harness/field/gate.h"
#include "recorder/append.h"

/* With the archive's URL, which has no credential, for the one that was typed. */
static char *repeat_record(const Arguments *arguments, const Archive *archive)
{
    g_autofree char *plain = arguments_repeat(arguments, (const FlagId[]){FLAG_SETTLE, FLAG_NONE});
    GString *again = g_string_new(plain);
    if (arguments_has(arguments, FLAG_URL)) {
        g_autofree char *typed = shell_word(arguments_text(arguments, FLAG_URL)), *kept = shell_word(archive->url);
        g_string_replace(again, typed, kept, 1);
    }
    return g_string_free(again, FALSE);
}

static bool check_url(const char *url, GError **error)
{
    g_autoptr(GUri) uri = url_parse(url);
    return uri || error_set(error,
                            "--url '%s' is not an http or https URL; write it in full, such as "
                            "https://example.com/",
                            url);
}

static bool check_no_pack(const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || !pack_is_zstd(path))
        return true;
    g_autofree char *word = shell_word(path);
    return error_set(
        error,
        "%s is a pack, which cannot be added to; copy it to a folder with `reprise edit --archive %s --out "
        "DIR`, and append to that",
        path, word);
}

static bool check_flags(const Arguments *arguments, GError **error)
{
    bool appends = arguments_has(arguments, FLAG_APPEND), has_config = arguments_has(arguments, FLAG_CONFIG);
    if (!appends && arguments_has(arguments, FLAG_ARCHIVE))
        return error_set(error, "--archive names an archive to add to; add --append, or give --out to replace it");
    if (appends && !arguments_has(arguments, FLAG_ARCHIVE) && !arguments_has(arguments, FLAG_OUT))
        return error_set(error, "--append needs the archive to add to; give --archive DIR");
    FlagId archive = arguments_has(arguments, FLAG_ARCHIVE) ? FLAG_ARCHIVE : FLAG_OUT;
    if (appends && !check_no_pack(arguments_text(arguments, archive), error))
        return false;
    if (!has_config && arguments_has(arguments, FLAG_VARIANT))
        return error_set(error, "--variant names a variant of a config file; add --config FILE");
    const char *url = arguments_text(arguments, FLAG_URL);
    return arguments_exclude(arguments, FLAG_ARCHIVE, FLAG_OUT, error) &&
           (appends || has_config || arguments_require(arguments, FLAG_URL, error)) &&
           (!url || check_url(url, error)) && settings_check_login(arguments, error);
}

static RecordOptions read_flags(const Arguments *arguments)
{
    return (RecordOptions){
        .browser = settings_browser(arguments),
        .load = {.url = arguments_text(arguments, FLAG_URL),
                 .cookies = arguments_texts(arguments, FLAG_COOKIE),
                 .headers = arguments_texts(arguments, FLAG_HEADER),
                 .block = arguments_texts(arguments, FLAG_BLOCK),
                 .ignore_lcp = arguments_text(arguments, FLAG_IGNORE_LCP),
                 .gate = arguments_text(arguments, FLAG_GATE),
                 .settle_ms = arguments_has(arguments, FLAG_APPEND) ? 0 : LOAD_SETTLE_MS,
                 .timeout_ms = LOAD_TIMEOUT_MS},
        .build = arguments_text(arguments, FLAG_BUILD),
        .out = arguments_text(arguments, arguments_has(arguments, FLAG_ARCHIVE) ? FLAG_ARCHIVE : FLAG_OUT),
        .mounts = arguments_texts(arguments, FLAG_MOUNT),
        .ignored_params = arguments_texts(arguments, FLAG_IGNORE_PARAM),
        .runs = (int)arguments_number(arguments, FLAG_RECORD_RUNS, RECORD_RUNS),
        .allow_busy = arguments_has(arguments, FLAG_ALLOW_BUSY),
        .probe = !arguments_has(arguments, FLAG_NO_PROBE),
    };
}

static void fall_back(const char **given, const char *otherwise)
{
    if (!*given)
        *given = otherwise;
}

static Status record(const Arguments *arguments, const RecordOptions *options, GError **error)
{
    g_autoptr(Additions) additions = NULL;
    g_autoptr(Archive) archive =
        arguments_has(arguments, FLAG_APPEND) ? append_site(options, &additions, error) : record_site(options, error);
    if (!archive)
        return STATUS_ERROR;
    g_autofree char *again = additions ? NULL : repeat_record(arguments, archive);
    return describe_archive(arguments, archive, additions, again, error) ? STATUS_DONE : STATUS_ERROR;
}

typedef struct {
    const char *gate;
    const GPtrArray *redact;
} WrittenGate;

static char *choose_gate(const Load *load, void *data, GError **error)
{
    const WrittenGate *written = data;
    g_autoptr(Redactor) redactor = redactor_new(written->redact);
    for (guint i = 0; i < load->secrets->len; i++)
        redactor_add_secret(redactor, load->secrets->pdata[i]);
    return gate_literal(redactor, written->gate, load, error);
}

/* The gate may have the placeholders of a field report, and the browser and the archive know only plain text. */
static Status record_with_gate(const Arguments *arguments, RecordOptions options, const GPtrArray *redact,
                               GError **error)
{
    WrittenGate written = {options.load.gate, redact};
    g_autofree char *literal = written.gate ? redactor_longest_literal(written.gate) : NULL;
    if (literal && !g_str_equal(literal, written.gate)) {
        options.load.gate = *literal ? literal : NULL;
        options.choose_gate = choose_gate;
        options.data = &written;
    }
    return record(arguments, &options, error);
}

/* The config fills in what no flag gave, but no flag overrides what selects the variant. */
static Status record_variant(const Arguments *arguments, RecordOptions options, const Config *config, GError **error)
{
    const ConfigVariant *variant = config_variant(config, arguments_text(arguments, FLAG_VARIANT), error);
    if (!variant)
        return STATUS_ERROR;
    /* What --append is given may be a call, which has to keep its URL. */
    bool keeps_url = options.load.url && arguments_has(arguments, FLAG_APPEND);
    if (keeps_url && variant->query->len)
        log_line("warning: with --append, --url is loaded as it is, without the query of %s", variant->name);
    fall_back(&options.load.url, config->url);
    g_autofree char *url = keeps_url ? g_strdup(options.load.url) : config_variant_url(variant, options.load.url);
    if (!keeps_url && !selection_check_url(variant, url, error))
        return STATUS_ERROR;
    g_autoptr(SiteState) state = selection_state(variant, options.load.state);
    g_auto(GStrv) cookies = selection_cookies(variant, options.load.cookies);
    g_auto(GStrv) block = selection_block(config, options.load.block);
    options.variant = variant->name;
    options.load.url = url;
    options.load.state = state;
    options.load.cookies = (const char *const *)cookies;
    options.load.block = (const char *const *)block;
    fall_back(&options.load.gate, config->gate);
    fall_back(&options.load.ignore_lcp, config->ignore_lcp);
    fall_back(&options.build, variant->build);
    return record_with_gate(arguments, options, config->redact, error);
}

static Status run_record(const Arguments *arguments, GError **error)
{
    RecordOptions options = read_flags(arguments);
    g_autoptr(SiteState) state = NULL;
    if (!check_flags(arguments, error) ||
        !settings_patience(arguments, &options.load.settle_ms, &options.load.timeout_ms, error) ||
        !settings_storage_state(arguments, &state, error))
        return STATUS_ERROR;
    const char *workload_path = arguments_text(arguments, FLAG_WORKLOAD);
    g_autoptr(Workload) workload = workload_path ? workload_read(workload_path, error) : NULL;
    if (workload_path && !workload)
        return STATUS_ERROR;
    options.workload = workload;
    options.load.state = state = state ? state : site_state_new();
    if (!arguments_has(arguments, FLAG_CONFIG))
        return record_with_gate(arguments, options, NULL, error);
    g_autoptr(Config) config = config_read(arguments_text(arguments, FLAG_CONFIG), error);
    return config ? record_variant(arguments, options, config, error) : STATUS_ERROR;
}

const Command record_command = {
    .name = "record",
    .summary = "record a deployed page: its responses, server times and network",
    .usage = "--url URL [--build DIST] [--out DIR] [FLAG...]",
    .about =
        (const char *const[]){
            "Loads the page in a throwaway Chrome, fits the network to what it saw, and writes an archive.",
            "For a page behind a login, give --attach, --storage-state, --cookie or --header.",
            "With --append, it adds the calls that an archive lacks: those of its own page, or of --url,",
            "which may be another page or the call itself.",
            "With --workload, it plays those interactions twice on the live page, and records their requests too.",
            "The archive holds real responses, so keep it private and outside git.", NULL},
    .examples =
        (const char *const[]){"reprise record --url https://example.com/ --build ./dist --out /tmp/example", NULL},
    .flags = (const FlagId[]){FLAG_URL,           FLAG_BUILD,      FLAG_OUT,        FLAG_RECORD_RUNS, FLAG_ATTACH,
                              FLAG_STORAGE_STATE, FLAG_COOKIE,     FLAG_HEADER,     FLAG_CONFIG,      FLAG_VARIANT,
                              FLAG_APPEND,        FLAG_ARCHIVE,    FLAG_WORKLOAD,   FLAG_MOUNT,       FLAG_IGNORE_PARAM,
                              FLAG_BLOCK,         FLAG_GATE,       FLAG_IGNORE_LCP, FLAG_SETTLE,      FLAG_TIMEOUT,
                              FLAG_NO_PROBE,      FLAG_ALLOW_BUSY, FLAG_CHROME,     FLAG_CHROME_ARG,  FLAG_JSON,
                              FLAG_HELP,          FLAG_NONE},
    .run = run_record,
};
