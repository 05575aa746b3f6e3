/* The pixels of the first screen and of the whole page, and the page's height. */
#pragma once

#include "harness/parity/judge/findings.h"
#include "images/mask.h"

enum { PICTURES_LEAST_PIXELS = 20, PICTURES_MOST_NOISE_PERCENT = 30 };

/* It owns them. */
typedef struct {
    Mask *changed[SHOT_COUNT]; /* in every render of the current build, and outside the noise */
    Mask *noise[SHOT_COUNT];
} Pictures;

void pictures_clear(Pictures *pictures);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pictures, pictures_clear)

/* Fills `pictures`, which starts as zeros. */
void pictures_judge(Findings *findings, const Renders *originals, const Renders *currents, Pictures *pictures);
