/* Why pixels changed, from the elements, computed styles, fonts and images of two captures. It decides nothing. */
#pragma once

#include "harness/parity/judge/findings.h"
#include "images/mask.h"

typedef struct Causes Causes;

/* `noise` is the full picture's: an element that lies in it is no cause. It borrows all of them. */
Causes *causes_find(Findings *findings, const Render *then, const Render *now, const Mask *noise);
void causes_free(Causes *causes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Causes, causes_free)

/* The likeliest cause of the pixels of `changed` in `region`, as a sentence of the findings' words; NULL if none is
 * known. For what has only moved, it is what pushed it. Elements that changed in one way get the sentence of the first.
 */
const char *causes_explain(Causes *causes, const Mask *changed, CaptureBox region);

/* A new list of the names of a few elements under those pixels, those that are mostly changed first. */
json_t *causes_elements(Causes *causes, const Mask *changed, CaptureBox region);
