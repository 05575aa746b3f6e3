/* Fills a Capture's lists from what Chrome and facts.js tell. No I/O. */
#pragma once

#include "browser/capture/capture.h"
#include "browser/devtools.h"

/* From [x, y, width, height], rounded outwards. */
CaptureBox facts_box(const json_t *box);
void facts_add_boxes(GArray *boxes, const json_t *list);

/* Adds the error, if the event tells of one in a script. */
void facts_note_event(Capture *capture, const DevtoolsEvent *event);
void facts_add_failures(Capture *capture, const GPtrArray *requests);

/* `lcp` may be null. */
void facts_set_lcp(Capture *capture, const json_t *lcp);

/* `fonts` has a text for each of the page's font samples. Call it once `moving` is filled. */
void facts_add_page(Capture *capture, const json_t *page, const json_t *fonts);

/* From the results of Accessibility.getFullAXTree and DOMSnapshot.captureSnapshot. */
void facts_add_names(Capture *capture, const json_t *tree, const json_t *snapshot);
