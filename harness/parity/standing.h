/* How the target's present build stands beside its original, from the state alone. Checks are known by the build that
 * they were of, so what is known of one build outlasts the checks of others, as in a bisection. */
#pragma once

#include "harness/lab/check.h"
#include "harness/parity/anchor.h"
#include "harness/parity/logbook.h"

/* It owns all that it points to, but for its target. */
typedef struct {
    const Target *target;
    Anchor anchor;
    Logbook logbook;

    /* From standing_update. */
    CheckState state; /* OPEN if a page is known to differ; PENDING until one check has had every page */
    char *summary;
    bool is_recovering;
    json_t *differing;   /* those pages, as the logbook has them */
    json_t *withdrawn;   /* by its name, why a page of this build differed in one check and was clear in a later */
    char *basis, *scope; /* hashes of what else a page's result holds for, and of which pages there are */
} ParityStanding;

ParityStanding *standing_read(const Target *target, GError **error);
void standing_free(ParityStanding *standing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ParityStanding, standing_free)

/* Call it after a change to the anchor or the logbook. */
void standing_update(ParityStanding *standing);

/* That, and it starts or ends recover mode and saves the logbook. */
bool standing_save(ParityStanding *standing, GError **error);

/* Timed loads of this build had another LCP element: its checks that saw no timed load no longer clear it. */
void standing_doubt_untimed(ParityStanding *standing);

/* Accepts the differences that this build is known to have on that page. */
bool standing_approve(ParityStanding *standing, const char *page, const char *reason, GError **error);

/* `state` ("clear", "differs", "UNKNOWN" or "PENDING"), `summary`, `recovering`, `strategy`, `anchor` (the manifest, or
 * null) and `notices`: a sentence for each late mask, approval and replacement. The caller owns it. */
json_t *standing_to_json(const ParityStanding *standing);

/* Why this build's times do not count; NULL if they do. `json` is from standing_to_json. The caller frees it. */
char *standing_objection(const json_t *json);

/* The next step, as a constant; NULL if there is none. */
const char *standing_next(const ParityStanding *standing);
