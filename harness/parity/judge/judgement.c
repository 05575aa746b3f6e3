#include "harness/parity/judge/judgement.h"

#include "harness/parity/judge/faults.h"
#include "harness/parity/judge/paint.h"
#include "harness/parity/judge/phrases.h"
#include "harness/parity/judge/wording.h"

#include <string.h>

enum { FIRST_HTTP_ERROR = 400 };

static bool is_blank(const Render *render)
{
    const Image *image = render->shots[SHOT_FULL];
    size_t bytes = (size_t)image->width * (size_t)image->height * IMAGE_CHANNELS;
    return !render->capture->lines->len &&
           memcmp(image->pixels, image->pixels + IMAGE_CHANNELS, bytes - IMAGE_CHANNELS) == 0;
}

static bool is_refused(const Render *render)
{
    return render->capture->status >= FIRST_HTTP_ERROR;
}

static bool is_restless(const Render *render)
{
    return render->capture->unsettled != NULL;
}

static guint count_of(const Renders *renders, bool (*holds)(const Render *))
{
    guint count = 0;
    for (guint r = 0; r < renders->count; r++)
        count += holds(&renders->at[r]);
    return count;
}

static bool is_new(const Renders *originals, const Renders *currents, bool (*holds)(const Render *))
{
    return !count_of(originals, holds) && count_of(currents, holds) == currents->count;
}

static void judge_whole(Findings *findings, const Renders *originals, const Renders *currents)
{
    const Capture *original = originals->at[0].capture, *current = currents->at[0].capture;
    if (is_new(originals, currents, is_refused))
        findings_add(findings, FINDING_BLANK, "the page gets HTTP %d, and the original %d", current->status,
                     original->status);
    else if (is_new(originals, currents, is_blank))
        findings_add(findings, FINDING_BLANK, "the page is blank, and the original is not");
    if (findings_differ(findings))
        findings_sign(findings, "blank", findings_format(findings, "%d", current->status));

    if (count_of(originals, is_refused) == originals->count)
        findings_add(findings, FINDING_UNCAPTURED, "the original gets HTTP %d there, so no page was compared",
                     original->status);
    else if (count_of(originals, is_blank) == originals->count)
        findings_add(findings, FINDING_UNCAPTURED, "the original is blank; if it needs its API, give --archive");
    if (count_of(originals, is_restless) == originals->count)
        findings_add(findings, FINDING_UNSTABLE, "the original never comes to rest: %s", original->unsettled);
    else if (count_of(currents, is_restless) == currents->count)
        findings_add(findings, FINDING_UNSTABLE, "the current build never comes to rest: %s", current->unsettled);
}

static void note_limits(Findings *findings, const Render *original, const Capture *current)
{
    const Capture *capture = original->capture;
    if (capture->height > original->shots[SHOT_FULL]->height)
        findings_note(findings, "not judged: the pixels below %d px, of %d", original->shots[SHOT_FULL]->height,
                      capture->height);
    if (capture->truncated || current->truncated)
        findings_note(findings, "not judged: text and names past the first %d", CAPTURE_LINES_MAX);
    for (guint i = 0; i < capture->unmatched_masks->len; i++)
        findings_note(findings, "the mask %s matches nothing here", (const char *)capture->unmatched_masks->pdata[i]);
}

Findings *judgement_make(const Renders *originals, const Renders *currents, const PageTask *task, Pictures *pictures)
{
    Findings *findings = findings_new();
    pictures_clear(pictures);
    judge_whole(findings, originals, currents);
    faults_judge(findings, originals, currents);
    pictures_judge(findings, originals, currents, pictures);
    wording_judge(findings, originals, currents);
    phrases_judge(findings, originals, currents);
    paint_judge(findings, originals, currents, task);
    note_limits(findings, &originals->at[0], currents->at[0].capture);
    return findings;
}
