#include "harness/replay/calibration.h"

#include "recorder/waterfall.h"

#include <math.h>

static CalibrationRow judge_row(Row row, double field_ms, double replay_ms, Tolerance tolerance)
{
    double error_ms = replay_ms - field_ms;
    double allowed_ms = fmax(tolerance.ms, fabs(field_ms) * tolerance.percent / 100);
    return (CalibrationRow){.row = row,
                            .field_ms = field_ms,
                            .replay_ms = replay_ms,
                            .error_ms = error_ms,
                            .error_percent = field_ms == 0 ? NAN : 100 * error_ms / fabs(field_ms),
                            .allowed_ms = allowed_ms,
                            .ok = fabs(error_ms) <= allowed_ms};
}

Calibration *calibration_new(const Archive *archive, const GPtrArray *runs, Tolerance tolerance, bool valid)
{
    Calibration *calibration = g_new0(Calibration, 1);
    double replay_ms[ROW_COUNT];
    waterfall_medians(runs, replay_ms);
    double tightest_missed_ms = INFINITY;
    for (Row row = 0; row < ROW_COUNT; row++) {
        /* The gate's download is what the other rows leave of the LCP. */
        if (row == ROW_GATE_DOWNLOAD || isnan(archive->field_ms[row]))
            continue;
        CalibrationRow judged = judge_row(row, archive->field_ms[row], replay_ms[row], tolerance);
        calibration->rows[calibration->row_count++] = judged;
        if (!judged.ok)
            tightest_missed_ms = fmin(tightest_missed_ms, judged.allowed_ms);
    }
    bool off = isfinite(tightest_missed_ms);
    /* A row is the difference of two moments at most, so one of them has moved by half of what it missed. */
    if (off)
        calibration->divergence = divergence_find(archive, runs, tightest_missed_ms / 2);

    calibration->lacks_paints = isnan(archive->field_ms[ROW_LCP]);
    if (archive->gaps->len || calibration->lacks_paints)
        calibration->verdict = CALIBRATION_RECORD_AGAIN;
    else if (!valid)
        calibration->verdict = CALIBRATION_INVALID;
    else
        calibration->verdict = off ? CALIBRATION_MODEL_ERROR : CALIBRATION_PASS;
    return calibration;
}

void calibration_free(Calibration *calibration)
{
    if (!calibration)
        return;
    divergence_free(calibration->divergence);
    g_free(calibration);
}

const char *calibration_verdict_name(CalibrationVerdict verdict)
{
    static const char *const names[] = {"pass", "record-again", "model-error", "invalid"};
    return names[verdict];
}
