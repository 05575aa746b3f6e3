/* The pixels that a build does not draw the same way twice. Two values of a clock do not touch every pixel that a third
 * does, so the mask takes in the smallest element round each one, but for the elements in it that held still. */
#pragma once

#include "harness/parity/judge/render.h"
#include "images/mask.h"

/* Of `renders`, which are at least one. Where `others` draw the same unsteady elements is in it too, and it is large
 * enough for their pictures. The caller owns it. */
Mask *noise_mask(const Renders *renders, const Renders *others, Shot shot);
