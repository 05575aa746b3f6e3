#include "recorder/probe.h"

#include "base/log.h"
#include "base/samples.h"
#include "base/url.h"
#include "recorder/fit/observation.h"

#include <math.h>
#include <string.h>

extern const char recorder_probe_js[];

/* A smaller image may be a tracking pixel, which is a call in disguise. */
enum { LEAST_IMAGE_BYTES = 2000 };

/* `host` is the page's, or is beside or below it under a name of two labels or more. */
static bool is_of_site(const char *host, const char *page_host)
{
    if (g_str_equal(host, page_host) || g_hostname_is_ip_address(page_host))
        return g_str_equal(host, page_host);
    const char *parent = strchr(page_host, '.');
    /* A short parent, such as co.uk, belongs to no one site. */
    bool shared = parent && strchr(parent + 1, '.') && strlen(parent) > strlen(".com.au");
    g_autofree char *domain = shared ? g_strdup(parent) : g_strconcat(".", page_host, NULL);
    return g_str_has_suffix(host, domain) || g_str_equal(host, domain + 1);
}

/* What may not be stored, and has no date of its last change either, is computed for each request. */
static bool looks_computed(const LoadRequest *request)
{
    bool unstorable = false, dated = false;
    for (guint i = 0; i < request->headers->len; i++) {
        const LoadHeader *header = &g_array_index(request->headers, LoadHeader, i);
        dated |= g_str_equal(header->name, "last-modified");
        unstorable |= g_str_equal(header->name, "cache-control") &&
                      (strstr(header->value, "no-store") || strstr(header->value, "private"));
    }
    return unstorable && !dated;
}

/* A script or image can be computed too (JSONP, a resizer), so the path must end as a file's does. */
static bool is_own_file(const LoadRequest *request, const char *page_host)
{
    g_autoptr(GUri) uri = url_parse(request->url);
    return uri && request->on_network && request->status == 200 && !request->failure &&
           g_str_equal(request->method, "GET") && is_static_type(request->type) &&
           is_of_site(g_uri_get_host(uri), page_host) &&
           g_regex_match_simple("\\.(m?js|css|woff2?|ttf|otf|png|jpe?g|gif|webp|avif|svg)$", g_uri_get_path(uri),
                                G_REGEX_CASELESS, 0) &&
           !looks_computed(request) &&
           (request->transfer_bytes >= LEAST_IMAGE_BYTES || !g_str_equal(request->type, "Image")) &&
           request->transfer_bytes <= PROBE_BYTES / 2;
}

static const LoadRequest *largest_own_file(const Load *load)
{
    g_autofree char *page_host = url_host(load->final_url);
    const LoadRequest *largest = NULL;
    for (guint i = 0; page_host && i < load->requests->len; i++) {
        const LoadRequest *request = load->requests->pdata[i];
        if ((!largest || request->transfer_bytes > largest->transfer_bytes) && is_own_file(request, page_host))
            largest = request;
    }
    return largest;
}

static double shortest_wait_ms(const Load *load)
{
    g_autoptr(GArray) waits = samples_new();
    for (guint i = 0; i < load->requests->len; i++) {
        const LoadRequest *request = load->requests->pdata[i];
        if (request->on_network)
            samples_add(waits, request->first_byte_ms - request->sent_ms);
    }
    return fmax(samples_quantile(waits, 0), 1);
}

WireLog *probe_capacity(Browser *browser, const LoadOptions *options, const Load *load, GError **error)
{
    const LoadRequest *file = largest_own_file(load);
    if (!file)
        return NULL;
    g_autofree char *shown = url_for_message(file->url);
    log_line("Probing the link: fetching %s again and again, for at most %d s and %d MB (--no-probe skips this)", shown,
             PROBE_SECONDS, PROBE_BYTES / 1000000);

    g_autofree char *file_host = url_host(file->url), *cookie_host = url_host(options->url);
    g_autofree char *file_origin = url_origin(file->url), *own_origin = url_origin(options->url);
    LoadOptions on_file_origin = {.url = file->url,
                                  .timeout_ms = options->timeout_ms,
                                  .state = options->state,
                                  .headers = g_strcmp0(file_origin, own_origin) == 0 ? options->headers : NULL,
                                  .cookies = g_strcmp0(file_host, cookie_host) == 0 ? options->cookies : NULL};
    g_autoptr(json_t) argument =
        json_pack("{so sI si si sf}", "url", json_from_text(file->url), "fileBytes", (json_int_t)file->transfer_bytes,
                  "seconds", PROBE_SECONDS, "bytes", PROBE_BYTES, "rttMs", shortest_wait_ms(load));
    return load_script(browser, &on_file_origin, recorder_probe_js, argument, error);
}
