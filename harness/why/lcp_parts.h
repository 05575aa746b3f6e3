/* The four parts of an LCP, which follow each other with no gap:
 *
 *   navigation --first byte--> | --load delay--> image sent for --load time--> image in --render delay--> LCP
 *
 * An LCP with no request of its own, such as text, has no load delay and no load time.
 */
#pragma once

#include "harness/pairing/variant.h"

typedef enum { LCP_FIRST_BYTE, LCP_LOAD_DELAY, LCP_LOAD_TIME, LCP_RENDER_DELAY, LCP_PART_COUNT } LcpPart;

/* Such as "loadDelay", and "load delay". */
const char *lcp_part_key(LcpPart part);
const char *lcp_part_label(LcpPart part);

/* `part` is an LcpPart. Never negative. */
double lcp_part_ms(const Sample *sample, guint part);

/* That of the load with the median LCP, or the mean of the two in the middle: the parts' own medians would not sum to
 * the LCP's. */
double lcp_part_usual_ms(const Variant *variant, LcpPart part);
