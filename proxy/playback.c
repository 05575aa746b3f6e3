#include "proxy/playback.h"

#include "archives/echo.h"
#include "proxy/amend.h"
#include "proxy/heap.h"
#include "proxy/jsonp.h"
#include "proxy/matcher.h"
#include "proxy/parts.h"
#include "proxy/reply.h"

/* With the ids, with the callback and encoded, each in a buffer that doubles as it grows. */
enum { PERSONAL_COPIES = 6 };

struct Playback {
    const Archive *archive;
    BodyStore *store;
    Parts *parts;

    /* By entry. */
    Content *contents;
    Reply **replies; /* made on first use */
    const Document **documents;
};

Playback *playback_new(const Archive *archive, BodyStore *store)
{
    guint count = archive->entries->len;
    Playback *playback = g_new(Playback, 1);
    *playback = (Playback){
        archive, store, NULL, g_new0(Content, count), g_new0(Reply *, count), g_new0(const Document *, count)};
    for (guint i = 0; i < count; i++) {
        const Entry *entry = archive->entries->pdata[i];
        playback->contents[i] = (Content){.recorded = entry,
                                          .recipe = recipe_of_entry(entry),
                                          .pauses = entry->pauses,
                                          .stays_open = entry->stays_open};
    }
    playback->parts = parts_new(archive, playback->contents);
    return playback;
}

void playback_free(Playback *playback)
{
    for (guint i = 0; i < playback->archive->entries->len; i++)
        reply_free(playback->replies[i]);
    parts_free(playback->parts);
    g_free(playback->replies);
    g_free(playback->contents);
    g_free(playback->documents);
    g_free(playback);
}

void playback_replace(Playback *playback, guint index, const Document *document, Recipe recipe)
{
    playback->documents[index] = document;
    Content *content = &playback->contents[index];
    content->bytes = document->html;
    content->pauses = document->pauses;
    content->recipe = recipe;
}

Content *playback_content(Playback *playback, guint index)
{
    return &playback->contents[index];
}

static ReplyPlan plan_entry(Playback *playback, guint index)
{
    const Entry *entry = playback->archive->entries->pdata[index];
    const Document *document = playback->documents[index];
    ReplyPlan plan = {
        .source = entry->is_page                     ? SOURCE_DOCUMENT
                  : document && document->is_of_dist ? SOURCE_DIST
                                                     : SOURCE_RECORDED,
        .status = entry->status,
        .headers = document ? document->headers : entry->headers,
        .header_bytes = entry->header_bytes,
        .stays_open = entry->stays_open,
    };
    if (entry->status < 200 || entry->status == 204 || entry->status == 304 || parts_has(playback->parts, index)) {
        plan.length_bytes = -1;
        plan.stays_open &= entry->status == 0;
    } else if (entry->body || (document && entry->is_page)) {
        plan.content = &playback->contents[index];
    } else if (g_str_equal(entry->method, "HEAD")) {
        plan.length_bytes = entry->body_bytes ? (int64_t)entry->body_bytes : -1;
        plan.encoding = entry->encoding;
    }
    return plan;
}

static bool fill(Playback *playback, guint index, const SiteRequest *request, SiteResponse *response, GError **error)
{
    if (!playback->replies[index]) {
        ReplyPlan plan = plan_entry(playback, index);
        playback->replies[index] = reply_new(&plan);
    }
    return reply_fill(playback->replies[index], request, playback->store, playback->archive, response, error);
}

/* Gives the response, which is plain, the ids and the callback of this request, and then its encoding. */
static void personalise(const Archive *archive, const Entry *entry, const SiteRequest *request, const char *recorded,
                        const char *asked, SiteResponse *response)
{
    g_autoptr(GArray) pauses = g_array_new(false, false, sizeof(Pause));
    g_array_append_vals(pauses, response->pauses, (guint)response->pause_count);
    Question question = {request->content_type, request->body, 0};
    g_autoptr(GBytes) echoed = echoes_apply_paced(archive, &question, 1, response->body, entry->echoes, pauses);
    g_autoptr(GBytes) body = recorded && asked ? jsonp_rename(echoed, recorded, asked, pauses) : g_bytes_ref(echoed);
    response->pauses = (const Pause *)(void *)pauses->data;
    amend_body(response, body, encoding_negotiate(encoding_from_name(entry->encoding), request->accept_encoding));
}

static bool fill_personal(Playback *playback, guint index, const SiteRequest *request, SiteResponse *response,
                          GError **error)
{
    const Entry *entry = playback->archive->entries->pdata[index];
    g_autofree char *recorded = NULL, *asked = NULL;
    bool is_jsonp = entry->body && matcher_callback(playback->archive, entry, request, &recorded, &asked);
    if ((!is_jsonp && entry->echoes->len == 0) || playback->documents[index] || g_str_equal(request->method, "HEAD"))
        return fill(playback, index, request, response, error);
    /* Also when nothing changes: one load in a few would otherwise wait for the stored encoding, and be void. */
    SiteRequest plain = *request;
    plain.accept_encoding = NULL;
    if (!fill(playback, index, &plain, response, error))
        return false;
    if (!response->body)
        return true;
    if (!heap_check(g_bytes_get_size(response->body), PERSONAL_COPIES, error))
        return false;
    personalise(playback->archive, entry, request, recorded, asked, response);
    response->body = heap_count(response->body);
    return true;
}

bool playback_answer(Playback *playback, guint index, const SiteRequest *request, SiteResponse *response,
                     GError **error)
{
    const Entry *entry = playback->archive->entries->pdata[index];
    bool filled = parts_has(playback->parts, index)
                      ? fill(playback, index, request, response, error) &&
                            parts_answer(playback->parts, index, request, playback->store, response, error)
                      : fill_personal(playback, index, request, response, error);
    if (!filled || response->source == SOURCE_MISS)
        return filled;
    const GArray *hints = playback->documents[index] ? playback->documents[index]->hints : entry->hints;
    response->server_us = reply_us(entry->server_ms);
    response->hints = (const Header *)(void *)hints->data;
    response->hint_count = hints->len;
    response->hints_us = MIN(reply_us(entry->hints_ms), response->server_us);
    return true;
}
