/* How the computed styles of an element have changed, in words. */
#pragma once

#include "harness/parity/judge/findings.h"

/* Such as "color: red (was blue)", among the findings' words; NULL if no property has changed but those that its parent
 * handed down. */
const char *styles_changed(Findings *findings, const Capture *original, const CaptureElement *before,
                           const Capture *current, const CaptureElement *after);
