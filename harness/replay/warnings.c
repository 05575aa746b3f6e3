#include "harness/replay/warnings.h"

#include <math.h>
#include <sys/stat.h>

static const double cpu_margin = 0.15;

static const char *plural(guint count)
{
    return count == 1 ? "" : "s";
}

static void warn_of_answers(Replay *replay, Variant *variant, const GPtrArray *requests, ConcernKind kind)
{
    if (requests->len == 0)
        return;
    const Unrecorded *worst = unrecorded_worst(requests);
    g_autofree char *call = unrecorded_name(worst);
    g_autofree char *opening = g_strdup_printf("%u unrecorded request%s got a %s; %s", requests->len,
                                               plural(requests->len), kind == CONCERN_STUB ? "stub" : "404", call);
    if (worst->before_lcp)
        trial_add_concern(replay->trial, variant, kind, "%s started before the LCP, so %s", opening,
                          kind == CONCERN_STUB ? "the result rests on a made-up answer and server time"
                                               : "the result may not hold");
    else
        trial_warn(replay->trial, "%s: %s came after the LCP", variant->name, opening);
}

static void warn_of_preflights(Replay *replay, const Variant *variant)
{
    guint count = variant->synthesised->len;
    if (count)
        trial_warn(replay->trial,
                   "%s: %u unrecorded preflight%s got a synthesised answer, such as the one for %s; the real server "
                   "may refuse it",
                   variant->name, count, plural(count), unrecorded_worst(variant->synthesised)->url);
}

static void warn_of_final_url(Replay *replay, Variant *variant)
{
    const Archive *archive = replay->options.archive;
    PlaceLevel level = variant_steady_level(variant);
    g_autofree char *recorded = place_key(archive, archive->final_url, level);
    for (guint i = 0; i < variant->samples->len; i++) {
        const Sample *sample = variant_sample(variant, i);
        if (!g_str_equal(sample->places[level], recorded)) {
            trial_add_concern(replay->trial, variant, CONCERN_FINAL_URL,
                              "the page ended at %s, not at %s as recorded, so another page may have been measured",
                              sample->final_url, archive->final_url);
            return;
        }
    }
}

static void warn_of_lcp_element(Replay *replay, const Variant *base)
{
    const char *field = runs_lcp_element(replay->options.archive->runs);
    if (base->lcp_element && field && !g_str_equal(base->lcp_element, field))
        trial_warn(replay->trial,
                   "%s: the LCP element is %s, but %s in the field, so the two LCPs may time different things",
                   base->name, base->lcp_element, field);
}

static void warn_of_cpu(Replay *replay)
{
    double recorded = replay->options.archive->cpu_score;
    if (!(recorded > 0 && replay->cpu_score > 0))
        return;
    double ratio = replay->cpu_score / recorded;
    if (fabs(ratio - 1) <= cpu_margin || fabs(ratio / replay->options.cpu_slowdown - 1) <= cpu_margin)
        return;
    if (ratio > 1)
        trial_warn(replay->trial,
                   "this machine is %.0f%% faster than the recording one, so scripts cost less here; --cpu %.2f "
                   "makes up for it",
                   100 * (ratio - 1), ratio);
    else
        trial_warn(replay->trial, "this machine is %.0f%% slower than the recording one, so scripts cost more here",
                   100 * (1 - ratio));
}

static void warn_of_other_build(Replay *replay, const Variant *variant)
{
    const GPtrArray *entries = replay->options.archive->entries;
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = entries->pdata[i];
        if (!entry->build_path)
            continue;
        g_autofree char *path = g_build_filename(variant->dist, entry->build_path, NULL);
        struct stat status;
        bool missing = stat(path, &status) != 0;
        if (missing || (uint64_t)status.st_size != entry->body_bytes) {
            trial_warn(replay->trial,
                       "%s is not the recorded build (%s %s), so the calibration says little; give the recorded "
                       "build first",
                       variant->name, entry->build_path, missing ? "is missing" : "differs");
            return;
        }
    }
}

static void warn_of_calibration(Replay *replay)
{
    warn_of_other_build(replay, replay->trial->variants->pdata[0]);
    if (replay->calibration->lacks_paints)
        trial_warn(replay->trial,
                   "the archive has no LCP, as no HAR has, so the calibration says nothing of paints or of the "
                   "requests after the document; a comparison on it is uncalibrated");
    if (replay_overrides_network(&replay->options))
        trial_warn(replay->trial,
                   "the calibration ran on an overridden network, so it does not check the recorded one");
    if (replay->options.cpu_slowdown > 1)
        trial_warn(replay->trial, "the calibration ran with --cpu %g, so it holds only with that flag",
                   replay->options.cpu_slowdown);
}

static void warn_of_archive(Replay *replay)
{
    const Archive *archive = replay->options.archive;
    if (archive->gaps->len) {
        const Gap *gap = archive->gaps->pdata[0];
        trial_warn(replay->trial, "the archive has %u gap%s, such as %s %s (%s); record again", archive->gaps->len,
                   plural(archive->gaps->len), gap->method, gap->url, gap->reason);
    }
    g_autoptr(GPtrArray) lines = archive_warnings(archive, g_get_real_time() / G_USEC_PER_SEC);
    for (guint i = 0; i < lines->len; i++)
        trial_warn(replay->trial, "%s", (const char *)lines->pdata[i]);
}

void warnings_add_all(Replay *replay)
{
    for (guint i = 0; i < replay->trial->variants->len; i++) {
        Variant *variant = replay->trial->variants->pdata[i];
        warn_of_answers(replay, variant, variant->unrecorded, CONCERN_UNRECORDED);
        warn_of_answers(replay, variant, variant->stubbed, CONCERN_STUB);
        warn_of_preflights(replay, variant);
        if (!replay->options.archive->is_blank)
            warn_of_final_url(replay, variant);
    }
    warn_of_lcp_element(replay, replay->trial->variants->pdata[0]);
    if (replay->options.calibrate)
        warn_of_calibration(replay);
    warn_of_cpu(replay);
    if (!replay->options.archive->is_blank)
        warn_of_archive(replay);
}
