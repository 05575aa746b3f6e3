/* From the events that were kept to the Trace. */
#pragma once

#include "modules/trace/intake.h"

/* Uses up the Intake's slices. An error is only the cause. */
Trace *summary_new(Intake *intake, GError **error);
