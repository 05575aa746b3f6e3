#include "recorder/waterfall.h"

#include "archives/request.h"
#include "base/samples.h"
#include "recorder/capture.h"

#include <math.h>
#include <string.h>

static const LoadRequest *find_gate(const Archive *archive, const Load *load)
{
    const LoadRequest *last = NULL;
    for (guint i = 0; i < load->requests->len; i++) {
        const LoadRequest *request = load->requests->pdata[i];
        if (request->blocked || !capture_is_call(request))
            continue;
        if (archive->gate && strstr(request->url, archive->gate))
            return request;
        if (!archive->gate && request->status && request->end_ms <= load->lcp_ms &&
            (!last || request->end_ms >= last->end_ms))
            last = request;
    }
    return last;
}

static void add_request(const Archive *archive, Run *run, const LoadRequest *request)
{
    RunRequest kept = {
        .method = g_strdup(request->method),
        .url = request_scrub_url(archive, request->url),
        .type = g_strdup(request->type),
        .priority = g_strdup(request->priority),
        .status = request->status,
        .transfer_bytes = request->transfer_bytes,
        .start_ms = request->start_ms,
        .sent_ms = request->sent_ms,
        .first_byte_ms = request->first_byte_ms,
        .end_ms = request->end_ms,
        .server_ms = NAN,
    };
    /* A data: URL would bring a whole script along. */
    if (request->initiator_url && g_str_has_prefix(request->initiator_url, "http"))
        kept.initiator_url = request_scrub_url(archive, request->initiator_url);
    g_array_append_val(run->requests, kept);
}

Run *waterfall_from_load(const Archive *archive, const Load *load)
{
    Run *run = run_new();
    double *rows_ms = run->rows_ms;
    rows_ms[ROW_LCP] = load->lcp_ms;
    rows_ms[ROW_FCP] = load->fcp_ms;
    run->lcp_element = g_strdup(load->lcp_element);
    for (guint i = 0; i < load->requests->len; i++) {
        const LoadRequest *request = load->requests->pdata[i];
        add_request(archive, run, request);
        if (request->is_page)
            rows_ms[ROW_DOCUMENT_END] = request->end_ms;
    }
    /* The document's end and the four durations add up to the LCP. */
    const LoadRequest *gate = find_gate(archive, load);
    if (gate) {
        run->gate_url = request_scrub_url(archive, gate->url);
        rows_ms[ROW_GATE_START] = gate->start_ms;
        rows_ms[ROW_BEFORE_GATE] = gate->start_ms - rows_ms[ROW_DOCUMENT_END];
        rows_ms[ROW_GATE_TTFB] = gate->first_byte_ms - gate->start_ms;
        rows_ms[ROW_GATE_DOWNLOAD] = gate->end_ms - gate->first_byte_ms;
        rows_ms[ROW_AFTER_GATE] = load->lcp_ms - gate->end_ms;
    }
    return run;
}

void waterfall_medians(const GPtrArray *runs, double medians_ms[ROW_COUNT])
{
    for (Row row = 0; row < ROW_COUNT; row++) {
        g_autoptr(GArray) samples = samples_new();
        for (guint i = 0; i < runs->len; i++)
            samples_add(samples, ((const Run *)runs->pdata[i])->rows_ms[row]);
        medians_ms[row] = 2 * samples->len >= runs->len ? samples_median(samples) : NAN;
    }
}
