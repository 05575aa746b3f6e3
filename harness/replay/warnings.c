#include "harness/replay/warnings.h"

#include "archives/request.h"

#include <math.h>
#include <sys/stat.h>

static const double cpu_margin = 0.15;

G_GNUC_PRINTF(2, 3) static void warn(Replay *replay, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_ptr_array_add(replay->warnings, g_strdup_vprintf(format, values));
    va_end(values);
}

static const char *plural(guint count)
{
    return count == 1 ? "" : "s";
}

static void warn_of_unrecorded(Replay *replay, const Variant *variant)
{
    guint count = variant->unrecorded->len;
    if (count == 0)
        return;
    const Unrecorded *worst = variant->unrecorded->pdata[0];
    for (guint i = 1; i < count && !worst->before_lcp; i++)
        if (((const Unrecorded *)variant->unrecorded->pdata[i])->before_lcp)
            worst = variant->unrecorded->pdata[i];
    warn(replay, "%s: %u unrecorded request%s got a 404; %s %s %s", variant->name, count, plural(count), worst->method,
         worst->url, worst->before_lcp ? "started before the LCP, so the result may not hold" : "came after the LCP");
}

static void warn_of_new_errors(Replay *replay, const Variant *base, const Variant *variant)
{
    g_autoptr(GPtrArray) errors = variant_added_errors(base, variant);
    if (errors->len)
        warn(replay, "%s: %u page error%s that %s lacks, so the page may be broken: %s", variant->name, errors->len,
             plural(errors->len), base->name, (const char *)errors->pdata[0]);
}

static void warn_of_final_url(Replay *replay, const Variant *variant)
{
    const Archive *archive = replay->options.archive;
    g_autofree char *recorded = request_key(archive, "GET", archive->final_url);
    for (guint i = 0; i < variant->samples->len; i++) {
        const char *url = ((const Sample *)variant->samples->pdata[i])->final_url;
        g_autofree char *key = request_key(archive, "GET", url);
        if (!g_str_equal(key, recorded)) {
            warn(replay, "%s: the page ended at %s, not at %s as recorded, so another page may have been measured",
                 variant->name, url, archive->final_url);
            return;
        }
    }
}

static void warn_of_lcp_element(Replay *replay, const Variant *variant, const char *other, const char *where)
{
    if (variant->lcp_element && other && !g_str_equal(variant->lcp_element, other))
        warn(replay, "%s: the LCP element is %s, but %s in %s, so the two LCPs may time different things",
             variant->name, variant->lcp_element, other, where);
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
        warn(replay,
             "this machine is %.0f%% faster than the recording one, so scripts cost less here; --cpu %.2f "
             "makes up for it",
             100 * (ratio - 1), ratio);
    else
        warn(replay, "this machine is %.0f%% slower than the recording one, so scripts cost more here",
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
            warn(replay,
                 "%s is not the recorded build (%s %s), so the calibration says little; give the recorded "
                 "build first",
                 variant->name, entry->build_path, missing ? "is missing" : "differs");
            return;
        }
    }
}

static void warn_of_calibration(Replay *replay)
{
    warn_of_other_build(replay, replay->variants->pdata[0]);
    if (replay_overrides_network(replay))
        warn(replay, "the calibration ran on an overridden network, so it does not check the recorded one");
    if (replay->options.cpu_slowdown > 1)
        warn(replay, "the calibration ran with --cpu %g, so it holds only with that flag",
             replay->options.cpu_slowdown);
}

static void warn_of_archive(Replay *replay)
{
    const Archive *archive = replay->options.archive;
    if (archive->gaps->len) {
        const Gap *gap = archive->gaps->pdata[0];
        warn(replay, "the archive has %u gap%s, such as %s %s (%s); record again", archive->gaps->len,
             plural(archive->gaps->len), gap->method, gap->url, gap->reason);
    }
    g_autoptr(GPtrArray) lines = archive_warnings(archive, g_get_real_time() / G_USEC_PER_SEC);
    for (guint i = 0; i < lines->len; i++)
        warn(replay, "%s", (const char *)lines->pdata[i]);
}

void warnings_add_all(Replay *replay)
{
    const Variant *base = replay->variants->pdata[0];
    for (guint i = 0; i < replay->variants->len; i++) {
        const Variant *variant = replay->variants->pdata[i];
        if (variant->breakage)
            warn(replay, "%s: inconclusive whatever its times, as it seems to show another page than %s: %s",
                 variant->name, base->name, variant->breakage);
        warn_of_unrecorded(replay, variant);
        warn_of_final_url(replay, variant);
        if (variant == base) {
            warn_of_lcp_element(replay, base, runs_lcp_element(replay->options.archive->runs), "the field");
        } else {
            warn_of_lcp_element(replay, variant, base->lcp_element, base->name);
            warn_of_new_errors(replay, base, variant);
        }
    }
    if (replay->options.allow_busy && replay->disturbed_loads)
        warn(replay, "--allow-busy kept %u disturbed load%s, so the times may be too long", replay->disturbed_loads,
             plural(replay->disturbed_loads));
    if (replay->options.calibrate)
        warn_of_calibration(replay);
    warn_of_cpu(replay);
    warn_of_archive(replay);
}
