/* What each of Chrome's events is, by its name. */
#pragma once

#include "modules/trace/trace.h"

typedef enum {
    ROLE_NONE, /* its time is that of the event around it */
    ROLE_TASK, /* of an activity, and counted unless it is within another of them */
    ROLE_STEP, /* of an activity, and not counted */
    ROLE_WAIT, /* of no activity, whatever is around it */
} Role;

/* Sets `activity` for a task or a step. */
Role activity_classify(const char *name, Activity *activity);

/* The category without which a trace does not show it. */
const char *activity_category(Activity activity);
