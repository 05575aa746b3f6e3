#include "harness/discovery/discovery.h"
#include "harness/report/next.h"
#include "harness/report/parity.h"
#include "harness/report/parts.h"
#include "harness/report/report.h"
#include "harness/report/trial.h"
#include "harness/report/why.h"

#include <math.h>

enum { UNRECORDED_SHOWN = 10 };

static void show_heading(Text *text, const Replay *replay)
{
    const ReplayOptions *options = &replay->options;
    text_line(text, TONE_STRONG, "%s", options->archive->url);
    text_add(text, TONE_PLAIN, "  ");
    conditions_to_text(text, &options->conditions, options->archive, options->rating);
    if (options->cpu_slowdown > 1)
        text_add(text, TONE_PLAIN, ", CPU slowed %gx", options->cpu_slowdown);
    text_line(text, TONE_PLAIN, "; %s storage; medians of %u, seed %u", options->warm_storage ? "warm" : "empty",
              trial_rounds(replay->trial), options->seed);

    const Disturbance *disturbance = &replay->trial->disturbance;
    text_add(text, TONE_FAINT, "  late timers: %u of %u (worst %.1f ms); ", disturbance->late_timers,
             disturbance->timers, (double)disturbance->worst_late_us / 1000);
    if (!isnan(disturbance->spare_cores))
        text_add(text, TONE_FAINT, "spare cores: %.1f of %u; ", disturbance->spare_cores, replay->trial->cores);
    text_line(text, TONE_FAINT, "void loads: %u", replay->trial->void_loads->len);
}

static void show_unrecorded(Text *text, const char *title, const Variant *variant, const GPtrArray *requests)
{
    if (requests->len == 0)
        return;
    text_break(text);
    text_line(text, TONE_STRONG, "%s of %s", title, variant->name);
    for (guint i = 0; i < MIN(requests->len, UNRECORDED_SHOWN); i++) {
        const Unrecorded *request = requests->pdata[i];
        g_autofree char *name = unrecorded_name(request);
        text_line(text, TONE_PLAIN, "  %s%s", name, request->before_lcp ? " (before the LCP)" : "");
        if (request->nearest_url)
            text_line(text, TONE_FAINT, "    nearest: %s %s; %s", request->nearest_method, request->nearest_url,
                      request->difference);
    }
    if (requests->len > UNRECORDED_SHOWN)
        text_line(text, TONE_PLAIN, "  and %u more, which --json lists", requests->len - UNRECORDED_SHOWN);
}

static void show_calibration_rows(Text *text, const Calibration *calibration)
{
    g_autoptr(Table) table = table_new("lrrrrrl");
    table_headings(table, "calibration", "field", "replay", "error", "", "allowed", "", NULL);
    for (guint i = 0; i < calibration->row_count; i++) {
        const CalibrationRow *row = &calibration->rows[i];
        table_cell(table, TONE_PLAIN, "%s", row_label(row->row));
        table_number(table, TONE_PLAIN, row->field_ms, 0, false, " ms");
        table_number(table, TONE_PLAIN, row->replay_ms, 0, false, " ms");
        table_number(table, TONE_PLAIN, row->error_ms, 0, true, " ms");
        table_number(table, TONE_PLAIN, row->error_percent, 1, true, "%");
        table_number(table, TONE_PLAIN, row->allowed_ms, 0, false, " ms");
        table_cell(table, row->ok ? TONE_GOOD : TONE_BAD, "%s", row->ok ? "ok" : "off");
    }
    text_break(text);
    text_table(text, table);
}

static void show_calibration_verdict(Text *text, const Calibration *calibration)
{
    static const char *const meanings[] = {
        [CALIBRATION_PASS] = "the replay reproduces the field",
        [CALIBRATION_RECORD_AGAIN] = "the archive is not complete",
        [CALIBRATION_MODEL_ERROR] = "the archive is complete, but the replay does not reproduce the field",
        [CALIBRATION_INVALID] = "the loads were disturbed, so they show nothing of the model",
    };
    text_add(text, TONE_STRONG, "Calibration: ");
    text_add(text, calibration->verdict == CALIBRATION_PASS ? TONE_GOOD : TONE_BAD, "%s",
             calibration_verdict_name(calibration->verdict));
    text_line(text, TONE_PLAIN, " (%s)",
              calibration->lacks_paints ? "a HAR has no paint times to check the replay against"
                                        : meanings[calibration->verdict]);
    if (calibration->divergence)
        text_line(text, TONE_PLAIN, "  Where they part: %s", calibration->divergence->summary);
}

void report_replay_text(Text *text, const Replay *replay, json_t *next)
{
    const Variant *base = replay->trial->variants->pdata[0];
    guint count = replay->trial->variants->len;
    show_heading(text, replay);
    trial_tables_to_text(text, replay->trial);
    if (replay->calibration && replay->calibration->row_count)
        show_calibration_rows(text, replay->calibration);
    for (guint i = 0; i < count; i++) {
        const Variant *variant = replay->trial->variants->pdata[i];
        show_unrecorded(text, "Unrecorded requests", variant, variant->unrecorded);
        show_unrecorded(text, "Stubbed requests", variant, variant->stubbed);
        show_unrecorded(text, "Synthesised preflights", variant, variant->synthesised);
        discovery_text(text, json_object_get(replay->discoveries, variant->name), variant->name);
    }

    bool has_verdict = replay->calibration || count > 1;
    if (has_verdict)
        text_break(text);
    if (replay->calibration) {
        show_calibration_verdict(text, replay->calibration);
        concerns_to_text(text, base);
    }
    for (guint i = 1; i < count; i++) {
        verdict_to_text(text, replay->trial, replay->trial->variants->pdata[i]);
        why_to_text(text, replay->trial, replay->trial->variants->pdata[i]);
    }
    for (guint i = 1; i < count; i++)
        parity_beside_verdict(text, replay, replay->trial->variants->pdata[i]);
    trial_warnings_to_text(text, replay->trial, has_verdict);
    next_to_text(text, next);
}
