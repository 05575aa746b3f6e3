#include "harness/parity/judge/paint.h"

#include <math.h>
#include <string.h>

static const double EQUAL_SIZE = 0.85; /* two candidates are equal if the smaller has this share of the larger */
static const double MUCH_SMALLER = 0.6;

static bool is_near(double one, double other, double share)
{
    return fmin(one, other) >= share * fmax(one, other);
}

static const char *picture_of(const CaptureLook *look)
{
    return *look->image ? look->image : look->background_image;
}

static bool is_same_thing(const CaptureLcp *one, const CaptureLcp *other)
{
    const CaptureLook *first = &one->painted, *second = &other->painted;
    if (*picture_of(first) || *picture_of(second))
        return box_same_spot(first->box, second->box) && *picture_of(first) && *picture_of(second);
    return (*first->text && g_str_equal(first->text, second->text)) || box_same_spot(first->box, second->box);
}

/* A framework may put an equal node in the place of one that the server drew. */
static bool is_drawn_again(const Capture *capture, const CaptureLook *look)
{
    for (guint i = 0; *look->image && i < capture->images->len; i++) {
        const CaptureImage *image = &g_array_index(capture->images, CaptureImage, i);
        if (box_same_spot(image->box, look->box) && g_str_equal(image->url, look->image))
            return true;
    }
    for (guint i = 0; !*look->image && i < capture->lines->len; i++) {
        const CaptureLine *line = &g_array_index(capture->lines, CaptureLine, i);
        if (box_same_spot(line->box, look->box) && *look->text &&
            (g_str_has_prefix(line->text, look->text) || g_str_has_prefix(look->text, line->text)))
            return true;
    }
    return false;
}

static bool has_placeholder(const Capture *capture)
{
    const CaptureLcp *lcp = capture->lcp;
    return lcp && lcp->replaced && !(g_str_equal(lcp->replaced, "removed") && is_drawn_again(capture, &lcp->painted));
}

static const char *name_of(Findings *findings, const CaptureLcp *lcp)
{
    if (*lcp->painted.image)
        return findings_format(findings, "%s (%s)", lcp->selector, findings_file(findings, lcp->painted.image));
    return findings_element(findings, lcp->selector, lcp->painted.text);
}

static const char *placeholder_reason(Findings *findings, const CaptureLcp *lcp)
{
    const char *fate = "is removed";
    if (g_str_equal(lcp->replaced, "text"))
        fate = findings_format(findings, "becomes %s", findings_quote(findings, lcp->settled.text));
    else if (g_str_equal(lcp->replaced, "image"))
        fate = findings_format(findings, "is swapped for %s", findings_file(findings, lcp->settled.image));
    else if (g_str_equal(lcp->replaced, "background"))
        fate = "gets another background image";
    return findings_format(findings, "the LCP is a placeholder: %s, which then %s", name_of(findings, lcp), fate);
}

/* A clock or a ticker rewrites itself, and a capture may or may not see that. */
static bool has_varying_text(const Renders *originals)
{
    const CaptureLcp *first = originals->at[0].capture->lcp;
    for (guint r = 1; first && r < originals->count; r++) {
        const CaptureLcp *other = originals->at[r].capture->lcp;
        if (other && other->settled.text && first->settled.text &&
            !g_str_equal(first->settled.text, other->settled.text))
            return true;
    }
    return false;
}

typedef enum { PAINT_SAME, PAINT_NONE, PAINT_PLACEHOLDER, PAINT_OTHER, PAINT_SMALLER } Change;

static Change change_between(const Capture *original, const Capture *current)
{
    const CaptureLcp *before = original->lcp, *after = current->lcp;
    /* The original's LCP then timed nothing that the current build has to keep. */
    if (!before || has_placeholder(original))
        return PAINT_SAME;
    if (!after)
        return current->masked->len ? PAINT_SAME : PAINT_NONE;
    if (has_placeholder(current))
        return PAINT_PLACEHOLDER;
    if (is_same_thing(before, after) || !*before->tag || !*after->tag)
        return after->size < MUCH_SMALLER * before->size ? PAINT_SMALLER : PAINT_SAME;
    return is_near(before->size, after->size, EQUAL_SIZE) ? PAINT_SAME : PAINT_OTHER;
}

static bool original_varies(const Renders *originals)
{
    for (guint r = 1; r < originals->count; r++) {
        const Capture *first = originals->at[0].capture, *other = originals->at[r].capture;
        if (change_between(first, other) != PAINT_SAME || change_between(other, first) != PAINT_SAME)
            return true;
    }
    return false;
}

/* Whether a placeholder gets painted is a race, so one capture without it does not show that it is gone. */
static void judge_fleeting(Findings *findings, const Renders *originals, const Renders *currents)
{
    const CaptureLcp *placeholder = NULL;
    for (guint o = 0; o < originals->count; o++)
        if (!originals->at[o].capture->lcp || has_placeholder(originals->at[o].capture))
            return;
    for (guint c = 0; c < currents->count; c++)
        if (has_placeholder(currents->at[c].capture))
            placeholder = currents->at[c].capture->lcp;
    if (!placeholder || findings->reasons[FINDING_LCP]->len || has_varying_text(originals))
        return;
    findings_add(findings, FINDING_UNSTABLE, "in some loads of the current build, and in none of the original, %s",
                 placeholder_reason(findings, placeholder));
    findings->is_in_doubt = true;
}

static void judge_captures(Findings *findings, const Renders *originals, const Renders *currents)
{
    Change change = change_between(originals->at[0].capture, currents->at[0].capture);
    if (original_varies(originals)) {
        findings_note(findings, "not judged: the LCP element, which varies between renders of the original");
        return;
    }
    for (guint o = 0; o < originals->count; o++)
        for (guint c = 0; c < currents->count; c++)
            if (change == PAINT_SAME || change_between(originals->at[o].capture, currents->at[c].capture) != change)
                return;
    const CaptureLcp *before = originals->at[0].capture->lcp, *after = currents->at[0].capture->lcp;
    const char *then = name_of(findings, before);
    if (change == PAINT_NONE) {
        findings_add(findings, FINDING_LCP, "the page has no LCP, and the original's is %s", then);
    } else if (change == PAINT_PLACEHOLDER) {
        bool is_same_size = is_near(before->size, after->size, EQUAL_SIZE);
        if (g_str_equal(after->replaced, "text") && is_same_size && has_varying_text(originals))
            return;
        findings_add(findings, FINDING_LCP, "%s", placeholder_reason(findings, after));
    } else if (change == PAINT_SMALLER) {
        findings_add(findings, FINDING_LCP, "the LCP element, %s, is much smaller: %.0f square px, and was %.0f",
                     name_of(findings, after), after->size, before->size);
    } else {
        findings_add(findings, FINDING_LCP, "the LCP element is %s, and was %s", name_of(findings, after), then);
    }
    findings->may_be_noise |= !findings->reasons[FINDING_PIXELS]->len;
    findings_sign(findings, "lcp", findings_format(findings, "%d %s", change, after ? after->tag : ""));
}

/* Whether the picture that a timed load painted is one that the page keeps. */
static bool is_kept(const TimedLcp *timed, const Capture *capture)
{
    const CaptureLcp *lcp = capture->lcp;
    if (!lcp || lcp->replaced || !g_str_has_prefix(lcp->settled.image, "http") ||
        !is_near(timed->size, lcp->size, EQUAL_SIZE) || !timed->element || !selector_same_tag(timed->element, lcp->tag))
        return true;
    for (guint i = 0; i < capture->images->len; i++) {
        const CaptureImage *image = &g_array_index(capture->images, CaptureImage, i);
        bool is_same_file = timed->url ? strncmp(image->url, timed->url, strcspn(timed->url, "?") + 1) == 0
                                       : !g_str_has_prefix(image->url, "http");
        if (is_same_file && is_near(box_area(image->box), box_area(lcp->settled.box), EQUAL_SIZE))
            return true;
    }
    return timed->url && g_str_equal(timed->url, lcp->settled.image);
}

static Change timed_change(const TimedLcp *before, const TimedLcp *after)
{
    if (is_near(before->size, after->size, EQUAL_SIZE))
        return PAINT_SAME;
    /* Class names may be made up anew, and a late font changes the size of a text. */
    if (!before->element || !after->element || g_str_equal(before->element, after->element) ||
        (selector_same_tag(before->element, after->element) && is_near(before->size, after->size, MUCH_SMALLER)))
        return after->size < MUCH_SMALLER * before->size ? PAINT_SMALLER : PAINT_SAME;
    return PAINT_OTHER;
}

/* A slow link shows a placeholder that a capture is too quick to see. NULL unless every pair of loads agrees. */
static const char *timed_reason(Findings *findings, const Renders *originals, const Renders *currents,
                                const PageTask *task)
{
    const TimedLcp *before = task->timed[PAGE_ORIGINAL], *after = task->timed[PAGE_CURRENT];
    const Capture *original = originals->at[0].capture, *current = currents->at[0].capture;
    Change change = timed_change(before, after);
    bool is_swapped = true;
    for (guint o = 0; o < task->timed_count[PAGE_ORIGINAL]; o++)
        for (guint c = 0; c < task->timed_count[PAGE_CURRENT]; c++) {
            if (timed_change(&before[o], &after[c]) != change || timed_change(before, &before[o]) != PAINT_SAME)
                change = PAINT_SAME;
            is_swapped &= is_kept(&before[o], original) && !is_kept(&after[c], current);
        }
    const char *now = after->element ? after->element : "an element";
    if (is_swapped)
        return findings_format(findings, "in the timed loads the LCP is a placeholder: %s (%s), later swapped for %s",
                               now, findings_file(findings, after->url ? after->url : "data:"),
                               findings_file(findings, current->lcp->settled.image));
    if (change == PAINT_SMALLER)
        return findings_format(findings,
                               "in the timed loads the LCP element, %s, is much smaller: %.0f square px, and was %.0f",
                               now, after->size, before->size);
    if (change == PAINT_OTHER && !has_placeholder(original))
        return findings_format(findings, "in the timed loads the LCP element is %s, and was %s", now, before->element);
    return NULL;
}

void paint_judge(Findings *findings, const Renders *originals, const Renders *currents, const PageTask *task)
{
    judge_captures(findings, originals, currents);
    judge_fleeting(findings, originals, currents);
    if (findings->reasons[FINDING_LCP]->len || !task->timed_count[PAGE_ORIGINAL] || !task->timed_count[PAGE_CURRENT])
        return;
    const char *reason = timed_reason(findings, originals, currents, task);
    if (reason && !findings_differ(findings))
        findings_sign(findings, "timed lcp", reason);
    if (reason)
        findings_add(findings, FINDING_LCP, "%s", reason);
}
