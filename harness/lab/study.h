/* What coverage and a profile need of their surroundings, whether a target's stage or a deployed site. */
#pragma once

#include "browser/cut.h"
#include "harness/lab/catalog.h"
#include "harness/lab/target.h"

/* It borrows all that it points to. */
typedef struct {
    LoadOptions options; /* `load` gets these, with an instrument added */
    Load *(*load)(void *data, const LoadOptions *options, GError **error);
    char *(*redact)(void *data, const char *url); /* a new string for each URL that is given out */
    void *data;
    Catalog *catalog; /* one of no build will do */
    bool is_served;   /* by a real server, so files are matched to the build by their text, not by their URL */
    Cut cut;
} Study;

/* One load, with no second try, to a new result. It fails with ERROR_INVALID_LOAD if another try may work. */
typedef json_t *StudyTaker(const Study *study, void *data, GError **error);

/* Studies the target, which is the first dist of `stage`, up to LOAD_ATTEMPTS times. `what` is for the log. */
json_t *study_target(const Target *target, Stage *stage, Cut cut, const char *what, StudyTaker *take, void *data,
                     GError **error);
