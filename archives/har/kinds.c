#include "archives/har/kinds.h"

#include <string.h>

static const char *by_statement(const char *stated)
{
    static const char *const types[] = {"Document", "Stylesheet", "Image",       "Media", "Font",
                                        "Script",   "TextTrack",  "XHR",         "Fetch", "Prefetch",
                                        "Manifest", "Ping",       "EventSource", "Other"};
    for (size_t i = 0; stated && i < G_N_ELEMENTS(types); i++)
        if (g_ascii_strcasecmp(stated, types[i]) == 0)
            return types[i];
    return NULL;
}

/* The type in the first row whose text is part of `text`, which may be NULL. */
static const char *look_up(const char *const rows[][2], const char *text)
{
    for (; text && (*rows)[0]; rows++)
        if (strcasestr(text, (*rows)[0]))
            return (*rows)[1];
    return NULL;
}

static const char *by_destination(const char *destination)
{
    static const char *const rows[][2] = {{"document", "Document"},
                                          {"frame", "Document"},
                                          {"script", "Script"},
                                          {"worker", "Script"},
                                          {"style", "Stylesheet"},
                                          {"image", "Image"},
                                          {"font", "Font"},
                                          {"audio", "Media"},
                                          {"video", "Media"},
                                          {"track", "TextTrack"},
                                          {"manifest", "Manifest"},
                                          {"empty", "Fetch"},
                                          {NULL, NULL}};
    return look_up(rows, destination);
}

static const char *by_content(const HarEntry *entry)
{
    static const char *const rows[][2] = {
        {"html", "Document"}, {"script", "Script"}, {"text/css", "Stylesheet"}, {"image/", "Image"},
        {"font", "Font"},     {"audio/", "Media"},  {"video/", "Media"},        {"event-stream", "EventSource"},
        {NULL, NULL}};
    const char *accepted = har_header(entry->request_headers, "accept");
    const char *type = look_up(rows, har_header(entry->headers, "content-type"));
    if (har_header(entry->request_headers, "x-requested-with"))
        return "XHR";
    return type ? type : accepted && g_str_has_prefix(accepted, "text/html") ? "Document" : "Fetch";
}

void kinds_classify(HarEntry *entry, const char *stated)
{
    const char *destination = har_header(entry->request_headers, "sec-fetch-dest");
    bool is_preflight =
        g_str_equal(entry->method, "OPTIONS") &&
        (har_header(entry->request_headers, "access-control-request-method") || g_strcmp0(stated, "preflight") == 0);
    entry->type = is_preflight ? "Preflight" : by_statement(stated);
    if (!entry->type)
        entry->type = by_destination(destination) ? by_destination(destination) : by_content(entry);
    entry->is_frame = destination && strstr(destination, "frame");
    entry->is_navigation = g_strcmp0(destination, "document") == 0;
}
