/* Whether the current build renders one page as the original does. docs/differences.md has the rules. The answer is:
 *
 *   page        PageTask.page
 *   viewport    {width, height}
 *   state       "clear", "differs" or "UNKNOWN"
 *   reasons     sentences, the most telling first; none if it is clear
 *   findings    one {kind, reason} for each. The kinds: crash, url, blank, error, lcp, text, names, pixels, height; and
 *               for UNKNOWN: uncaptured, unstable
 *   notes       sentences that decide nothing, such as what was not judged
 *   unjudged    if it differs, those notes that would otherwise make it UNKNOWN
 *   regions     the largest changed areas: {shot ("first" or "full"), x, y, width, height, pixels, elements (names),
 *               why (a sentence, or null)}
 *   signature   if it differs, hex digits that are the same for the same difference and for no other; else null
 *   evidence    the names of the files written in PageTask.folder: {anchor, current, diff, anchorFull, currentFull,
 *               diffFull}. A picture that could not be had has no member
 *   loads, ms   what it cost
 *
 * It holds no real credential, but its texts are the page's own. */
#pragma once

#include "base/json.h"
#include "harness/replay/stage.h"

enum { PAGE_ORIGINAL, PAGE_CURRENT }; /* the stage's dists */

/* The LCP of one timed load, as in Load. */
typedef struct {
    const char *element, *url; /* either may be NULL */
    double size;
} TimedLcp;

typedef struct {
    const char *page; /* its name for people, such as "/about" */
    const char *url;
    int width, height;
    const char *const *masks; /* CSS selectors; NULL-terminated, or NULL */
    const char *folder;       /* for this page and viewport alone; it is made, and earlier evidence in it is replaced */

    /* Timed loads of this page at this size, by PAGE_ORIGINAL and PAGE_CURRENT. They count only if both have some. */
    const TimedLcp *timed[2];
    guint timed_count[2];
} PageTask;

/* A new object. A page that crashes or hangs is an answer: only Ctrl-C or a failure to write makes it fail. */
json_t *page_judge(Stage *stage, const PageTask *task, GError **error);
