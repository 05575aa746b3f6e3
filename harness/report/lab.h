/* The lab's results as text for people. */
#pragma once

#include "harness/lab/measurement.h"
#include "harness/report/text.h"

/* The numbers, the comparison, the warnings and the keep line, but not the checks. */
void lab_measurement_text(Text *text, const Measurement *measurement);

/* Of checklist_gather. A brief one only names the checks that are clear. */
void lab_checklist_text(Text *text, const json_t *list, bool is_brief);

/* The target and its conditions. */
void lab_target_text(Text *text, const Target *target);

/* What status_gather adds to that. */
void lab_status_text(Text *text, const json_t *status);
