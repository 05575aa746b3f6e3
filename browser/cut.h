/* The moment of a load up to which an instrument counts work as done "before the paint". */
#pragma once

#include "browser/load.h"

typedef enum {
    CUT_FCP,
    CUT_LCP,
    CUT_GATE, /* when the request that LoadOptions.gate names is sent */
    CUT_AUTO, /* none was chosen: figures are at the FCP, and advice spares all that the LCP may need */
} Cut;

/* "fcp", "lcp" or "gate"; "fcp" for CUT_AUTO. */
const char *cut_key(Cut cut);

/* "the FCP", "the LCP" or "the gate request"; "the FCP" for CUT_AUTO. */
const char *cut_phrase(Cut cut);

/* Its time in `load`; NAN if the load never got there. `gate` may be NULL. */
double cut_time_ms(Cut cut, const Load *load, const char *gate);
