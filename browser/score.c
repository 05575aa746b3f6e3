#include "browser/tab.h"

extern const char browser_score_js[];

/* The round that scores 1000. Archives keep scores, so neither this nor the work in score.js may change. */
static const double standard_round_ms = 12.5;

bool browser_cpu_score(Browser *browser, double *score, GError **error)
{
    const LoadOptions blank = {0};
    g_autoptr(Context) context = context_open(browser, &blank, error);
    g_autoptr(Tab) tab = context ? tab_open(context, &blank, error) : NULL;
    if (!tab || !browser_await_quiet(browser, error))
        return false;
    g_autoptr(json_t) round_ms = tab_evaluate(tab, browser_score_js, NULL, error);
    if (round_ms)
        *score = 1000 * standard_round_ms / json_number_value(round_ms);
    return round_ms != NULL;
}
