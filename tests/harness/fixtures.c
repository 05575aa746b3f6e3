#include "fixtures.h"

#include "harness/pairing/rounds.h"
#include "harness/replay/answers.h"

#include <math.h>

static void free_request(void *data)
{
    LoadRequest *request = data;
    g_free(request->url);
    g_free(request);
}

Load *fixture_load(void)
{
    Load *load = g_new(Load, 1);
    *load = (Load){.final_url = g_strdup(PAGE),
                   .ttfb_ms = 100,
                   .fcp_ms = 500,
                   .lcp_ms = 1000,
                   .load_ms = 1100,
                   .lcp_element = g_strdup("h1"),
                   .requests = g_ptr_array_new_with_free_func(free_request),
                   .long_tasks = g_array_new(FALSE, FALSE, sizeof(LoadSpan)),
                   .user_timing = g_array_new(FALSE, FALSE, sizeof(LoadSpan)),
                   .errors = g_ptr_array_new_with_free_func(g_free),
                   .cookie_names = g_ptr_array_new(),
                   .service_workers = g_ptr_array_new(),
                   .secrets = g_ptr_array_new(),
                   .state_before = site_state_new(),
                   .state_after = site_state_new(),
                   .spare_cores = 4};
    fixture_request(load, PAGE, "Document", 0)->is_page = true;
    return load;
}

LoadRequest *fixture_request(Load *load, const char *url, const char *type, double start_ms)
{
    LoadRequest *request = g_new(LoadRequest, 1);
    *request = (LoadRequest){.method = "GET",
                             .url = g_strdup(url),
                             .type = (char *)type,
                             .priority = "High",
                             .initial_priority = "High",
                             .status = 200,
                             .on_network = true,
                             .transfer_bytes = 1000,
                             .start_ms = start_ms,
                             .sent_ms = start_ms + 10,
                             .first_byte_ms = start_ms + 100,
                             .end_ms = start_ms + 150};
    g_ptr_array_add(load->requests, request);
    return request;
}

ServerLog *fixture_log(void)
{
    ServerLog *log = server_log_new();
    log->timers = 10;
    return log;
}

Miss *fixture_miss(ServerLog *log, const char *url)
{
    Miss miss = {.method = g_strdup("GET"), .url = g_strdup(url)};
    g_ptr_array_add(log->misses, g_memdup2(&miss, sizeof miss));
    return log->misses->pdata[log->misses->len - 1];
}

void fixture_end_at(Load *load, const char *url)
{
    g_free(load->final_url);
    load->final_url = g_strdup(url);
}

void fixture_gap(Archive *archive)
{
    archive_add_gap(archive, "GET", PAGE "late", "no response");
}

Play *play_new(guint dists)
{
    Archive *archive = archive_new();
    archive->folder = g_strdup("/archives/my site");
    archive->url = g_strdup(PAGE);
    archive->final_url = g_strdup(PAGE);
    archive->build_folder = g_strdup("/builds/old");
    archive->rating = g_strdup("4g");
    fitted_set(&archive->network->bandwidth_mbps, 9, BASIS_MEASURED, "the probe");
    HostGroup *group = network_add_group(archive->network);
    g_ptr_array_add(group->hosts, g_strdup("site.test"));
    fitted_set(&group->rtt_ms, 40, BASIS_MEASURED, "the handshakes");
    fitted_set(&group->order, group->order.value, BASIS_MEASURED, "the responses");
    for (Row row = 0; row < ROW_COUNT; row++)
        archive->field_ms[row] = NAN;
    archive->field_ms[ROW_FCP] = 500;
    archive->field_ms[ROW_LCP] = 1000;

    Play *play = g_new0(Play, 1);
    ReplayOptions options = replay_options_recorded(archive);
    play->archive = archive;
    options.rule.rounds = REPLAY_RUNS;
    play->replay = replay_new(&options);
    play->replay->trial->cores = 4;
    for (guint i = 0; i < dists; i++)
        trial_add_variant(play->replay->trial, (char[]){(char)('A' + i), '\0'}, TESTS_DIR "/harness");
    play->order = g_string_new(NULL);
    play->seeds = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    return play;
}

void play_free(Play *play)
{
    replay_free(play->replay);
    archive_free(play->archive);
    g_string_free(play->order, TRUE);
    g_array_unref(play->seeds);
    g_clear_error(&play->error);
    g_free(play);
}

static gint64 clock_us;

static gint64 read_clock(void)
{
    return clock_us;
}

static Sample *load_scripted(void *data, guint variant, uint64_t seed, bool warm_up, GError **error)
{
    Play *play = data;
    g_autoptr(Load) load = fixture_load();
    g_autoptr(ServerLog) log = fixture_log();
    g_string_append_c(play->order, (char)((warm_up ? 'a' : 'A') + variant));
    clock_us += (gint64)PLAY_LOAD_S * G_USEC_PER_SEC;
    if (warm_up) {
        load->lcp_ms = 9999;
        log->compressed = true;
    } else {
        g_array_append_val(play->seeds, seed);
        play->script(load, log, variant, play->count++);
    }
    Sample *sample = isnan(load->lcp_ms) ? NULL : answers_sample(play->archive, load, log);
    if (!sample)
        g_set_error_literal(error, REPRISE_ERROR, ERROR_INVALID_LOAD, "the page never painted");
    return sample;
}

bool play_run(Play *play, Script script)
{
    play->script = script;
    const ReplayOptions *options = &play->replay->options;
    const RoundsOptions rounds = {.seed = options->seed,
                                  .allow_busy = options->allow_busy,
                                  .loader = load_scripted,
                                  .data = play,
                                  .clock_us = read_clock};
    if (!rounds_play(play->replay->trial, &rounds, &play->error))
        return false;
    replay_conclude(play->replay);
    return true;
}

const Variant *play_variant(const Play *play, guint index)
{
    return play->replay->trial->variants->pdata[index];
}

char *play_warnings(const Play *play)
{
    GString *joined = g_string_new(NULL);
    for (guint i = 0; i < play->replay->trial->warnings->len; i++)
        g_string_append_printf(joined, "%s\n", (const char *)play->replay->trial->warnings->pdata[i]);
    return g_string_free(joined, FALSE);
}

void script_quiet(G_GNUC_UNUSED Load *load, G_GNUC_UNUSED ServerLog *log, G_GNUC_UNUSED guint variant,
                  G_GNUC_UNUSED guint count)
{
}

void script_b_slower(Load *load, G_GNUC_UNUSED ServerLog *log, guint variant, G_GNUC_UNUSED guint count)
{
    load->lcp_ms += variant == 1 ? 400 : 0;
}

void script_busy(Load *load, ServerLog *log, guint variant, guint count)
{
    script_b_slower(load, log, variant, count);
    load->spare_cores = 0.5;
}
