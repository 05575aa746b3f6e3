#include "harness/why/lcp_parts.h"

#include <math.h>

const char *lcp_part_key(LcpPart part)
{
    static const char *const keys[LCP_PART_COUNT] = {"firstByte", "loadDelay", "loadTime", "renderDelay"};
    return keys[part];
}

const char *lcp_part_label(LcpPart part)
{
    static const char *const labels[LCP_PART_COUNT] = {"first byte", "load delay", "load time", "render delay"};
    return labels[part];
}

double lcp_part_ms(const Sample *sample, guint part)
{
    const RunRequest *image = sample_lcp_request(sample);
    double lcp_ms = sample->metrics[METRIC_LCP];
    double edges_ms[LCP_PART_COUNT + 1] = {0, sample->metrics[METRIC_TTFB], 0, 0, lcp_ms};
    if (image) {
        edges_ms[LCP_LOAD_TIME] = isnan(image->sent_ms) ? image->start_ms : image->sent_ms;
        edges_ms[LCP_RENDER_DELAY] = isnan(image->end_ms) ? lcp_ms : image->end_ms;
    }
    /* Early hints fetch an image before the first byte, and a video is painted before its end. */
    for (guint i = 1; i < LCP_PART_COUNT; i++)
        edges_ms[i] = fmin(fmax(edges_ms[i], edges_ms[i - 1]), lcp_ms);
    return edges_ms[part + 1] - edges_ms[part];
}

double lcp_part_usual_ms(const Variant *variant, LcpPart part)
{
    const Sample *lower = variant_median_sample(variant), *upper = lower;
    double lower_ms = lower->metrics[METRIC_LCP], upper_ms = 2 * variant->metrics[METRIC_LCP] - lower_ms;
    for (guint i = 0; i < variant->samples->len; i++) {
        const Sample *sample = variant_sample(variant, i);
        if (fabs(sample->metrics[METRIC_LCP] - upper_ms) < fabs(upper->metrics[METRIC_LCP] - upper_ms))
            upper = sample;
    }
    return (lcp_part_ms(lower, part) + lcp_part_ms(upper, part)) / 2;
}
