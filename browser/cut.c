#include "browser/cut.h"

#include <math.h>
#include <string.h>

const char *cut_key(Cut cut)
{
    return cut == CUT_GATE ? "gate" : cut == CUT_LCP ? "lcp" : "fcp";
}

const char *cut_phrase(Cut cut)
{
    return cut == CUT_GATE ? "the gate request" : cut == CUT_LCP ? "the LCP" : "the FCP";
}

double cut_time_ms(Cut cut, const Load *load, const char *gate)
{
    if (cut != CUT_GATE)
        return cut == CUT_LCP ? load->lcp_ms : load->fcp_ms;
    for (guint i = 0; gate && i < load->requests->len; i++) {
        const LoadRequest *request = load->requests->pdata[i];
        bool is_call = g_str_equal(request->type, "Fetch") || g_str_equal(request->type, "XHR");
        if (is_call && !request->blocked && strstr(request->url, gate))
            return request->start_ms;
    }
    return NAN;
}
