#include "recorder/capture.h"

#include "base/url.h"
#include "browser/requests.h"

#include <string.h>

bool capture_is_one_load(const Capture *capture)
{
    return capture->runs->len == 1 && capture->runs->pdata[0] == capture->bodies;
}

GPtrArray *capture_loads(const Capture *capture)
{
    GPtrArray *loads = g_ptr_array_new();
    g_ptr_array_extend(loads, capture->runs, NULL, NULL);
    if (!capture_is_one_load(capture))
        g_ptr_array_add(loads, capture->bodies);
    return loads;
}

GPtrArray *capture_loads_and_plays(const Capture *capture)
{
    GPtrArray *loads = capture_loads(capture);
    if (capture->played) {
        g_ptr_array_add(loads, capture->played);
        g_ptr_array_add(loads, capture->timed_play);
    }
    return loads;
}

bool capture_reaches_server(const LoadRequest *request)
{
    g_autoptr(GUri) uri = url_parse(request->url);
    return uri && request->on_network && !request->blocked;
}

bool capture_was_cancelled(const LoadRequest *request)
{
    return request->failure && strstr(request->failure, "ERR_ABORTED");
}

bool capture_is_beacon(const LoadRequest *request)
{
    return g_strcmp0(request->type, "Ping") == 0 || g_strcmp0(request->type, "CSPViolationReport") == 0;
}

bool capture_is_call(const LoadRequest *request)
{
    return g_strcmp0(request->type, "Fetch") == 0 || g_strcmp0(request->type, "XHR") == 0;
}

bool capture_is_media(const LoadRequest *request)
{
    return g_strcmp0(request->type, "Media") == 0;
}

const char *capture_header(const LoadRequest *request, const char *name)
{
    return requests_header(request, name);
}

bool capture_is_event_stream(const LoadRequest *request)
{
    static const char wanted[] = "text/event-stream";
    const char *type = capture_header(request, "content-type");
    return type && g_ascii_strncasecmp(type, wanted, sizeof wanted - 1) == 0;
}

const LoadRequest *capture_document(const Load *load)
{
    for (guint i = 0; i < load->requests->len; i++) {
        const LoadRequest *request = load->requests->pdata[i];
        if (request->is_page)
            return request;
    }
    return NULL;
}

char *capture_root(const Load *load)
{
    g_autofree char *origin = url_origin(load->final_url);
    return g_strconcat(origin, "/", NULL);
}
