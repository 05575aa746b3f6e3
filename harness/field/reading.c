#include "harness/field/reading.h"

#include "base/url.h"
#include "harness/field/gate.h"
#include "recorder/capture.h"

#include <string.h>

/* An error page, or a page whose data did not come, paints at a time that says nothing of the build. */
static bool check_status(const Redactor *redactor, const LoadRequest *request, GError **error)
{
    if (!request || (request->status > 0 && request->status < 400) ||
        (!request->status && capture_was_cancelled(request)))
        return true;
    g_autofree char *url = redactor_url(redactor, request->url);
    g_autofree char *outcome =
        request->status ? g_strdup_printf("answered HTTP %d", request->status) : g_strdup("failed");
    const char *cure = request->status == 401 || request->status == 403
                           ? "if it needs a login, give --attach, --storage-state, --cookie or --header"
                           : "check the URL, or try again when the site is well";
    g_set_error(error, REPRISE_ERROR, ERROR_INVALID_LOAD, "%s %s; %s", url, outcome, cure);
    return false;
}

static void redact(const Redactor *redactor, char **text)
{
    g_autofree char *before = *text;
    *text = redactor_url(redactor, before);
}

/* Redaction can give many images one URL, and the LCP's must still be found by its own. */
static void set_apart(Sample *sample, RunRequest *image)
{
    if (sample_lcp_request(sample) == image)
        return;
    g_free(image->url);
    image->url = g_strconcat(sample->lcp_url, "#lcp", NULL);
    g_free(sample->lcp_url);
    sample->lcp_url = g_strdup(image->url);
}

static void redact_sample(const Redactor *redactor, Sample *sample)
{
    Run *run = sample->run;
    RunRequest *image = (RunRequest *)sample_lcp_request(sample);
    redact(redactor, &run->gate_url);
    redact(redactor, &run->lcp_element);
    redact(redactor, &sample->lcp_url);
    for (guint i = 0; i < run->requests->len; i++) {
        redact(redactor, &g_array_index(run->requests, RunRequest, i).url);
        redact(redactor, &g_array_index(run->requests, RunRequest, i).initiator_url);
    }
    set_apart(sample, image);
    for (guint i = 0; i < sample->errors->len; i++) {
        g_autofree char *error = sample->errors->pdata[i];
        sample->errors->pdata[i] = redactor_page_error(redactor, error);
    }
    redact(redactor, &sample->final_url);
    /* A query selects a variant, so it cannot also tell pages apart. */
    g_free(sample->places[PLACE_WHOLE]);
    sample->places[PLACE_WHOLE] = g_strdup(sample->places[PLACE_ROUTE]);
}

static bool is_code(const LoadRequest *request)
{
    return g_strcmp0(request->type, "Script") == 0 || g_strcmp0(request->type, "Stylesheet") == 0;
}

static void note_failures(Sample *sample, const Load *load)
{
    for (guint i = 0; i < load->requests->len; i++) {
        const LoadRequest *request = load->requests->pdata[i];
        bool failed = request->status >= 400 || (request->failure && !capture_was_cancelled(request));
        if (failed && !request->blocked && (is_code(request) || capture_is_call(request)))
            g_array_append_val(sample->failed, i);
    }
}

Sample *reading_sample(Redactor *redactor, const char *gate, const Load *load, GError **error)
{
    for (guint i = 0; i < load->secrets->len; i++)
        redactor_add_secret(redactor, load->secrets->pdata[i]);
    redactor_add_items(redactor, load->state_before);
    redactor_add_items(redactor, load->state_after);
    const LoadRequest *named = gate_find(redactor, gate, load);
    if (!check_status(redactor, capture_document(load), error) || !check_status(redactor, named, error))
        return NULL;
    g_autoptr(Archive) how = archive_new();
    how->gate = g_strdup(named ? named->url : gate);
    Sample *sample = sample_new(how, load);
    note_failures(sample, load);
    redact_sample(redactor, sample);
    return sample;
}

/* What a third party's script fetches may differ on every load. */
static bool is_of_build(const LoadRequest *request, const char *page_origin)
{
    g_autofree char *origin = url_origin(request->url);
    return is_code(request) &&
           (g_strcmp0(request->initiator_type, "parser") == 0 || g_strcmp0(origin, page_origin) == 0);
}

/* Without the nonces, tokens and times that a server writes into each copy. */
static char *digest_of_page(GBytes *body)
{
    size_t size;
    const char *html = g_bytes_get_data(body, &size);
    g_autoptr(GRegex) fresh = g_regex_new("nonce=\\S+|[\\w+/=-]{16,}|\\d[\\d:.]{7,}", G_REGEX_RAW, 0, NULL);
    g_autofree char *steady = g_regex_replace_literal(fresh, size ? html : "", (gssize)size, 0, "", 0, NULL);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, steady ? steady : "", -1);
}

static int by_text(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

char *reading_fingerprint(const Load *load)
{
    g_autofree char *origin = url_origin(load->final_url);
    g_autoptr(GPtrArray) digests = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < load->requests->len; i++) {
        const LoadRequest *request = load->requests->pdata[i];
        if (request->is_page && request->body)
            g_ptr_array_add(digests, digest_of_page(request->body));
        else if (request->body && is_of_build(request, origin))
            g_ptr_array_add(digests, g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, request->body));
    }
    g_ptr_array_sort(digests, by_text);
    g_ptr_array_add(digests, NULL);
    return g_strjoinv(" ", (char **)digests->pdata);
}
