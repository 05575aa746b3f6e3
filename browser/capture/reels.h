/* Animated images. Chrome has no command that stops them, so they are found by their bytes and count as moving. */
#pragma once

#include "browser/devtools.h"

/* Keeps in `images`, by request id, the URL of each image that may be one and is worth fetching to see. */
void reels_note_event(json_t *images, const DevtoolsEvent *event);

/* Whether `image`, a GIF, PNG, WebP, AVIF or SVG, plays without end. */
bool reels_is_animated(GBytes *image);
