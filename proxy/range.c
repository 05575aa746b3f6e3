#include "proxy/range.h"

#include "proxy/amend.h"

#include <inttypes.h>
#include <string.h>

/* Moves `text` past a number and the blanks around it. One too large for any body reads as the greatest. */
static uint64_t take_number(const char **text)
{
    *text += strspn(*text, " \t");
    if (!g_ascii_isdigit(**text))
        return RANGE_UNKNOWN;
    uint64_t number = g_ascii_strtoull(*text, (char **)text, 10);
    *text += strspn(*text, " \t");
    return MIN(number, (uint64_t)INT64_MAX);
}

static bool take(const char **text, const char *word)
{
    if (!*text || g_ascii_strncasecmp(*text, word, strlen(word)) != 0)
        return false;
    *text += strlen(word);
    return true;
}

RangeKind range_asked(const SiteRequest *request, uint64_t total, Range *range)
{
    *range = (Range){0, total - 1, total};
    const char *text = request->range;
    if (!take(&text, "bytes=") || !g_str_equal(request->method, "GET"))
        return RANGE_WHOLE;
    uint64_t first = take_number(&text);
    if (!take(&text, "-"))
        return RANGE_WHOLE;
    uint64_t last = take_number(&text);
    bool is_suffix = first == RANGE_UNKNOWN;
    if (*text || (is_suffix ? last == RANGE_UNKNOWN || total == RANGE_UNKNOWN : last < first))
        return RANGE_WHOLE;
    range->first = is_suffix ? total - MIN(last, total) : first;
    range->last = is_suffix ? total - 1 : MIN(last, total - 1);
    return range->first >= total ? RANGE_BEYOND : last == RANGE_UNKNOWN ? RANGE_OPEN : RANGE_CLOSED;
}

bool range_given(const char *content_range, Range *range)
{
    const char *text = content_range;
    if (!take(&text, "bytes"))
        return false;
    range->first = take_number(&text);
    range->last = take(&text, "-") ? take_number(&text) : RANGE_UNKNOWN;
    if (!take(&text, "/"))
        return false;
    range->total = take_number(&text);
    return range->first <= range->last && range->last < range->total &&
           g_str_equal(text, range->total == RANGE_UNKNOWN ? "*" : "");
}

void range_send(SiteResponse *response, Range range, GBytes *part)
{
    g_autofree char *total = range.total == RANGE_UNKNOWN ? g_strdup("*") : g_strdup_printf("%" PRIu64, range.total);
    g_autofree char *header = g_strdup_printf("bytes %" PRIu64 "-%" PRIu64 "/%s", range.first, range.last, total);
    response->status = 206;
    /* A pause says when a byte was ready in a response that began at the start, and nothing of any other. */
    while (response->pause_count &&
           (range.first > 0 || response->pauses[response->pause_count - 1].offset_bytes > range.last))
        response->pause_count--;
    amend_header(response, "content-range", header);
    amend_body(response, part, ENCODING_NONE);
}

void range_refuse(SiteResponse *response, uint64_t total)
{
    g_autofree char *header = g_strdup_printf("bytes */%" PRIu64, total);
    g_autoptr(GBytes) nothing = g_bytes_new_static("", 0);
    response->status = 416;
    response->pause_count = 0;
    response->stays_open = false;
    amend_header(response, "content-range", header);
    amend_body(response, nothing, ENCODING_NONE);
}

void range_apply(SiteResponse *response, const SiteRequest *request)
{
    if (response->status != 200 || !response->body || response->stays_open ||
        response_header(response, "content-encoding"))
        return;
    Range range;
    RangeKind kind = range_asked(request, g_bytes_get_size(response->body), &range);
    if (kind == RANGE_BEYOND) {
        range_refuse(response, range.total);
    } else if (kind != RANGE_WHOLE) {
        g_autoptr(GBytes) part = g_bytes_new_from_bytes(response->body, range.first, range.last - range.first + 1);
        range_send(response, range, part);
    }
}
