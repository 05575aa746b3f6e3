/* Does a replay of the recorded build reproduce the field? A check, never a fit: nothing here reaches the model. */
#pragma once

#include "harness/replay/divergence.h"

enum { TOLERANCE_PERCENT = 15, TOLERANCE_MS = 150 };

/* A row may be off by the larger of the two. */
typedef struct {
    double percent, ms;
} Tolerance;

typedef enum {
    CALIBRATION_PASS,
    CALIBRATION_RECORD_AGAIN,
    CALIBRATION_MODEL_ERROR,
    CALIBRATION_INVALID,
} CalibrationVerdict;

typedef struct {
    Row row;
    double field_ms, replay_ms; /* replay_ms is NAN if the replay lacks the row */
    double error_ms, error_percent;
    double allowed_ms;
    bool ok;
} CalibrationRow;

typedef struct {
    CalibrationVerdict verdict;
    CalibrationRow rows[ROW_COUNT]; /* those that the field has */
    guint row_count;
    bool lacks_paints;      /* the field has no LCP, as that of a HAR has not: whatever its rows say, it cannot pass */
    Divergence *divergence; /* owned; NULL unless a row is off */
} Calibration;

/* Judges `runs` (Run *), which must outlive the result, as must `archive`. Runs that are not `valid` can neither pass
 * nor fault the model. */
Calibration *calibration_new(const Archive *archive, const GPtrArray *runs, Tolerance tolerance, bool valid);
void calibration_free(Calibration *calibration);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Calibration, calibration_free)

/* "pass", "record-again", "model-error" or "invalid". */
const char *calibration_verdict_name(CalibrationVerdict verdict);
