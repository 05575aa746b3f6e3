/* What is judged: the renders of one page by two builds. The current build's Nth render had the clock and the random
 * numbers of the original's Nth. Nothing here owns what it points to. */
#pragma once

#include "browser/capture/capture.h"
#include "images/image.h"

typedef enum { SHOT_FIRST, SHOT_FULL, SHOT_COUNT } Shot;

enum { RENDERS_MAX = 4 };

typedef struct {
    const Capture *capture;
    const Image *shots[SHOT_COUNT];
} Render;

typedef struct {
    Render at[RENDERS_MAX];
    guint count;
} Renders;

static inline const CaptureElement *element_at(const Capture *capture, guint index)
{
    return &g_array_index(capture->elements, CaptureElement, index);
}

bool element_is_picture(const CaptureElement *element);

/* Whether it shows something of its own, and is not only a holder of others. */
bool element_draws(const Capture *capture, guint index);

/* A hash of the tag in a selector such as "h1.title" or "main > h1". */
guint selector_tag(const char *selector);
bool selector_same_tag(const char *one, const char *other);

ImageBox box_pixels(CaptureBox box);
CaptureBox box_grown(CaptureBox box, int margin);
double box_area(CaptureBox box);

/* The area that both cover. */
double box_overlap(CaptureBox one, CaptureBox other);
bool box_same_size(CaptureBox one, CaptureBox other);

/* Whether two things that may differ in size stand in one place. */
bool box_same_spot(CaptureBox one, CaptureBox other);
bool box_equal(CaptureBox one, CaptureBox other);

/* How many differ between two boxes of the first one's size, but for the edge, which a box shares with its neighbours.
 * -1 if a box is outside its picture. */
gssize pixels_differing(const Image *one, CaptureBox box, const Image *other, CaptureBox other_box);

/* Whether `box` differs only in fine detail, as a picture does that was compressed or scaled anew. */
bool pixels_resemble(const Image *one, const Image *other, CaptureBox box);
