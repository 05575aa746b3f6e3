#include "recorder/notes.h"

#include "archives/request.h"
#include "base/url.h"

static bool same_page(const Archive *archive, const char *one, const char *other)
{
    g_autoptr(RequestParts) a = request_parts_new(archive, one);
    g_autoptr(RequestParts) b = request_parts_new(archive, other);
    return g_str_equal(a->endpoint, b->endpoint);
}

static void note_landing(Archive *archive, const LoadOptions *options, const Capture *capture)
{
    g_autofree char *asked = url_host(archive->url), *reached = url_host(archive->final_url);
    if (options->cookies && *options->cookies && g_strcmp0(asked, reached) != 0)
        archive_add_note(archive,
                         "--cookie is sent only to %s, and the page ended on %s, so it may be logged out; "
                         "unless that is a login page, record the final URL, %s",
                         asked, reached, archive->final_url);
    else if (!capture_is_one_load(capture) && !same_page(archive, archive->url, archive->final_url))
        archive_add_note(archive,
                         "the page landed on %s, not on %s; if that is a login page, record with --attach, "
                         "--storage-state or --cookie",
                         archive->final_url, archive->url);
    guint elsewhere = 0;
    for (guint i = 0; i < capture->runs->len; i++)
        elsewhere += !same_page(archive, ((const Load *)capture->runs->pdata[i])->final_url, archive->final_url);
    if (elsewhere)
        archive_add_note(archive,
                         "%u of the %u timing runs landed on another page than the one that was kept; record a URL "
                         "that always gives the same page",
                         elsewhere, capture->runs->len);
}

void notes_add(Archive *archive, const LoadOptions *options, const Capture *capture)
{
    note_landing(archive, options, capture);
    bool last_paint_ignored = false, service_worker = false;
    g_autoptr(GPtrArray) loads = capture_loads(capture);
    for (guint i = 0; i < loads->len; i++) {
        const Load *load = loads->pdata[i];
        last_paint_ignored |= load->last_paint_ignored;
        service_worker |= load->has_service_worker;
    }
    if (last_paint_ignored)
        archive_add_note(archive,
                         "the largest paint is in --ignore-lcp, and Chrome times nothing smaller after it, so the "
                         "LCP is an earlier paint and may be too early; make the ignored element smaller than the "
                         "content, or leave --ignore-lcp out");
    if (service_worker)
        archive_add_note(archive, "the page registers a service worker, which a replay does not reproduce; every load "
                                  "bypasses it, so the times are those of a first visit");
}
