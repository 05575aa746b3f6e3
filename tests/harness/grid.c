#include "grid.h"

#include "base/samples.h"
#include "harness/pairing/rounds.h"
#include "harness/replay/answers.h"
#include "harness/report/next.h"
#include "harness/report/report.h"
#include "harness/report/sweep.h"

Sweep *grid_new(const ReplayOptions *options, const char *networks)
{
    Axes *axes = networks ? axes_new() : NULL;
    g_auto(GStrv) names = g_strsplit(networks ? networks : "", ",", -1);
    for (char **name = names; *name; name++)
        axes_add_network(axes, *name, NULL);
    if (axes) {
        axes_add_cpu(axes, 1, NULL);
        axes_add_cpu(axes, 4, NULL);
    }
    Sweep *sweep = sweep_new(options, axes);
    sweep_add_variant(sweep, "A", "/builds/a");
    sweep_add_variant(sweep, "B", "/builds/b");
    return sweep;
}

static Sample *load_made_up(void *data, guint variant, uint64_t seed, G_GNUC_UNUSED bool warm_up, GError **error)
{
    const ReplayOptions *options = &((const Replay *)data)->options;
    if (options->conditions.bandwidth_mbps == 300) {
        g_set_error(error, REPRISE_ERROR, ERROR_INVALID_LOAD, "no paint");
        return NULL;
    }
    guint round = (guint)(seed >> 32);
    g_autoptr(Load) load = fixture_load();
    g_autoptr(ServerLog) log = fixture_log();
    load->lcp_ms += (round * 7 + variant * 3) % 5 + 0.25;
    if (variant && options->conditions.bandwidth_mbps == 30)
        load->lcp_ms += round % 2 ? 450 : -450;
    else if (variant)
        load->lcp_ms += options->conditions.bandwidth_mbps < 5 ? -400 : options->cpu_slowdown > 1 ? 300 : 0;
    if (variant && options->seed == GRID_SEED_EARLY_FCP)
        load->fcp_ms -= 200;
    if (options->conditions.rtt_ms == 300)
        load->spare_cores = 0.5;
    fixture_request(load, PAGE "app.js", "Script", 160);
    fixture_request(load, PAGE "api", "Fetch", 320 + round);
    if (variant && round == 3 && options->seed == 7) {
        fixture_request(load, PAGE "new", "Fetch", 330);
        fixture_miss(log, PAGE "new");
        g_ptr_array_add(load->errors, g_strdup("TypeError: <b>"));
    }
    Sample *sample = answers_sample(options->archive, load, log);
    samples_add(sample->traffic, 1500.0 * round);
    return sample;
}

bool grid_measure(Replay *replay, GError **error)
{
    replay->trial->cores = 4;
    replay->cpu_score = 1000;
    replay->chrome_version = g_strdup("Chrome/150");
    replay->renderer = g_strdup("SwiftShader");
    replay->films = replay->options.films ? json_pack("[f]", replay->options.cpu_slowdown) : NULL;
    trial_warn(replay->trial, "A: a doubt about the dist");
    return rounds_play(replay->trial,
                       &(RoundsOptions){.seed = replay->options.seed, .loader = load_made_up, .data = replay}, error);
}

Provenance *grid_provenance(const Archive *archive)
{
    Provenance *provenance = provenance_take("a label", archive);
    g_ptr_array_add(provenance->dist_digests, g_strnfill(64, 'a'));
    g_ptr_array_add(provenance->dist_digests, g_strnfill(64, 'b'));
    return provenance;
}

json_t *grid_json(const Sweep *sweep)
{
    if (sweep->axes)
        return report_sweep_json(sweep, "reprise replay");
    g_autoptr(json_t) next = next_for_replay(sweep->cells[0].replay, "reprise replay");
    return report_replay_json(sweep->cells[0].replay, next);
}
