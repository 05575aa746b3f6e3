#include "recorder/record.h"

#include "archives/mounts.h"
#include "base/interrupt.h"
#include "base/log.h"
#include "recorder/assemble.h"
#include "recorder/observed.h"
#include "recorder/probe.h"
#include "recorder/survey.h"

/* An archive cannot hold a control character, which would otherwise come out only after the last load. */
static char *trim_url(const char *typed, GError **error)
{
    g_autofree char *url = g_strstrip(g_strdup(typed));
    g_autofree char *printable = log_printable(url);
    if (g_str_equal(printable, url))
        return g_steal_pointer(&url);
    error_set(error, "the URL '%s' has a control character; remove it", printable);
    return NULL;
}

/* Without a probe, the recording is still good for builds that are much like the deployed one. */
static bool note_failure(Archive *archive, const char *what, GError *failure, GError **error)
{
    if (g_error_matches(failure, REPRISE_ERROR, ERROR_INTERRUPTED)) {
        g_propagate_error(error, g_error_copy(failure));
        return false;
    }
    if (failure)
        archive_add_note(archive, "%s failed: %s", what, failure->message);
    return true;
}

static bool probe(Browser *browser, const LoadOptions *options, Observed *observed, Archive *archive, GError **error)
{
    g_autoptr(GError) survey_failure = NULL;
    g_autoptr(GError) probe_failure = NULL;
    const GPtrArray *runs = observed->capture.runs;
    observed->survey = survey_run(browser, options, runs, &survey_failure);
    if (!note_failure(archive, "measuring the hosts' round trips", survey_failure, error))
        return false;
    observed->probe = probe_capacity(browser, options, runs->pdata[runs->len - 1], &probe_failure);
    return note_failure(archive, "the capacity probe", probe_failure, error);
}

/* Puts the chosen gate in `options`, and in `*gate` for the caller to free. */
static bool choose_gate(Browser *browser, RecordOptions *options, char **gate, GError **error)
{
    log_progress("Looking for the gate");
    g_autoptr(Load) load = load_page_valid(browser, &options->load, error);
    options->load.gate = *gate = load ? options->choose_gate(load, options->data, error) : NULL;
    return *gate != NULL;
}

static Observed *observe(RecordOptions *options, char **gate, Archive *archive, GError **error)
{
    log_progress("Starting Chrome");
    g_autoptr(Browser) browser = browser_launch(&options->browser, error);
    if (!browser || (options->choose_gate && !choose_gate(browser, options, gate, error)))
        return NULL;
    g_autoptr(Observed) observed = observed_new(browser, options, observed_load_page, NULL, error);
    if (!observed)
        return NULL;
    if (observed->starvation)
        archive_add_note(archive,
                         "the recording machine was busy (%s), so the field times are too long and the fitted "
                         "network may be wrong; record again when it is idle",
                         observed->starvation);
    archive->chrome_version = g_strdup(browser_version(browser));
    archive->attached = browser_is_attached(browser);
    log_progress("Scoring this machine");
    bool done = browser_cpu_score(browser, &archive->cpu_score, error) &&
                (!options->probe || probe(browser, &options->load, observed, archive, error));
    return done ? g_steal_pointer(&observed) : NULL;
}

static Archive *record(RecordOptions *options, Build *build, ArchiveWriter *writer, GError **error)
{
    g_autoptr(Archive) archive = archive_new();
    record_ignore_params(archive, options->ignored_params);
    archive->variant = g_strdup(options->variant);
    g_autofree char *gate = NULL;
    g_autoptr(Observed) observed = observe(options, &gate, archive, error);
    if (!observed)
        return NULL;
    observed_fit(observed, archive);

    log_progress("Writing the archive");
    Assembly assembly = {&options->load, &observed->capture, writer, build, options->mounts, NULL};
    bool written = assemble_archive(archive, &assembly, error) && interrupt_check(error) &&
                   archive_writer_commit(writer, archive, error);
    return written ? g_steal_pointer(&archive) : NULL;
}

void record_ignore_params(Archive *archive, const char *const *names)
{
    for (; names && *names; names++)
        if (!g_ptr_array_find_with_equal_func(archive->ignored_params, *names, g_str_equal, NULL))
            g_ptr_array_add(archive->ignored_params, g_strdup(*names));
}

char *record_check_options(const RecordOptions *options, const char *url, GError **error)
{
    if (options->runs < 1 || options->runs > ARCHIVE_MAX_RUNS) {
        error_set(error, "cannot make %d timing runs; give --runs from 1 to %d", options->runs, ARCHIVE_MAX_RUNS);
        return NULL;
    }
    g_autoptr(Archive) trial = archive_new();
    trial->url = trim_url(url, error);
    return trial->url && archive_add_mounts(trial, options->mounts, error) ? g_steal_pointer(&trial->url) : NULL;
}

Archive *record_site(const RecordOptions *options, GError **error)
{
    g_autofree char *url = record_check_options(options, options->load.url, error);
    if (!url)
        return NULL;
    g_autoptr(Build) build = options->build ? build_open(options->build, error) : NULL;
    if (options->build && !build)
        return NULL;
    g_autofree char *out = options->out ? g_strdup(options->out) : archive_variant_folder(url, options->variant, error);
    g_autoptr(ArchiveWriter) writer = out ? archive_writer_new(out, error) : NULL;
    if (!writer)
        return NULL;

    RecordOptions trimmed = *options;
    trimmed.load.url = url;
    Archive *archive = record(&trimmed, build, writer, error);
    log_progress_clear();
    return archive;
}
