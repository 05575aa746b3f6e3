#include "archives/har/split.h"

#include "archives/har/har.h"

#include <string.h>

#define SAVE_AGAIN "save or copy the HAR again"

typedef struct {
    Span whole, rest;
    Span creator;
    GArray *entries;
    bool has_list, in_list;
} Splitter;

typedef bool Taker(Splitter *splitter, Span key, GError **error);

size_t har_line_of(Span text, const char *at)
{
    size_t line = 1;
    for (const char *next = text.start; next < at && (next = memchr(next, '\n', (size_t)(at - next))); next++)
        line++;
    return line;
}

static void skip(Span *rest, size_t bytes)
{
    *rest = (Span){rest->start + bytes, rest->length - bytes};
}

/* The next byte that is no white space, or -1. */
static int peek(Span *rest)
{
    while (rest->length && g_ascii_isspace(*rest->start))
        skip(rest, 1);
    return rest->length ? (guchar)*rest->start : -1;
}

static bool take(Span *rest, char wanted)
{
    bool is_next = peek(rest) == wanted;
    if (is_next)
        skip(rest, 1);
    return is_next;
}

static bool fail_here(const Splitter *splitter, const char *problem, GError **error)
{
    size_t line = har_line_of(splitter->whole, splitter->rest.start);
    if (splitter->in_list)
        return error_set(error, "entry %u, line %zu: %s", splitter->entries->len + 1, line, problem);
    return error_set(error, "line %zu: %s", line, problem);
}

static bool fail_by(const Splitter *splitter, OutlineStep step, GError **error)
{
    g_autofree char *deep =
        g_strdup_printf("it is nested past the limit of %d levels, which no HAR is; " SAVE_AGAIN, OUTLINE_MAX_DEPTH);
    return fail_here(splitter,
                     step == OUTLINE_CUT_SHORT  ? "the file is cut short; " SAVE_AGAIN
                     : step == OUTLINE_TOO_DEEP ? deep
                                                : "it is not valid JSON; " SAVE_AGAIN,
                     error);
}

static bool fail_unexpected(Splitter *splitter, GError **error)
{
    return fail_by(splitter, peek(&splitter->rest) < 0 ? OUTLINE_CUT_SHORT : OUTLINE_MALFORMED, error);
}

/* Looks at ever more of the text, so that a value with too many parts is refused without being read to its end. */
static bool take_value(Splitter *splitter, Outlined *value, GError **error)
{
    for (size_t most_bytes = 1 << 22;; most_bytes = MIN(4 * most_bytes, HAR_MAX_ENTRY_BYTES)) {
        Span window = {splitter->rest.start, MIN(splitter->rest.length, most_bytes)};
        bool is_all = window.length == splitter->rest.length;
        OutlineStep step = outline_value(&window, value);
        bool goes_on = step == OUTLINE_CUT_SHORT && !is_all;
        if (value->values > HAR_MAX_ENTRY_VALUES || (goes_on && most_bytes == HAR_MAX_ENTRY_BYTES)) {
            g_autofree char *problem =
                g_strdup_printf("it is past the limit of %d values or %d MB; save the HAR without it",
                                HAR_MAX_ENTRY_VALUES, HAR_MAX_ENTRY_BYTES / 1000000);
            return fail_here(splitter, problem, error);
        }
        if (goes_on)
            continue;
        skip(&splitter->rest, (size_t)(window.start - splitter->rest.start));
        return step == OUTLINE_VALUE || fail_by(splitter, step, error);
    }
}

/* From just after its opening brace. */
static bool take_object(Splitter *splitter, Taker *take_member, GError **error)
{
    enum { MOST_MEMBERS = 1000 };
    if (take(&splitter->rest, '}'))
        return true;
    for (int count = 0; count < MOST_MEMBERS; count++) {
        Outlined key;
        if (peek(&splitter->rest) != '"')
            return fail_unexpected(splitter, error);
        if (!take_value(splitter, &key, error))
            return false;
        if (!take(&splitter->rest, ':'))
            return fail_unexpected(splitter, error);
        if (!take_member(splitter, outline_inside(key.text, '"'), error))
            return false;
        if (!take(&splitter->rest, ','))
            return take(&splitter->rest, '}') || fail_unexpected(splitter, error);
    }
    return fail_here(splitter, "it has far more members than a HAR; name a file that was saved as HAR", error);
}

static bool take_entries(Splitter *splitter, GError **error)
{
    splitter->has_list = true;
    if (take(&splitter->rest, ']'))
        return true;
    splitter->in_list = true;
    do {
        Outlined entry;
        if (splitter->entries->len == ARCHIVE_MAX_ENTRIES)
            return error_set(error, "it is past the limit of %d entries; save a HAR of fewer requests",
                             ARCHIVE_MAX_ENTRIES);
        if (!take_value(splitter, &entry, error))
            return false;
        g_array_append_val(splitter->entries, entry);
    } while (take(&splitter->rest, ','));
    splitter->in_list = false;
    return take(&splitter->rest, ']') || fail_unexpected(splitter, error);
}

static bool take_log_member(Splitter *splitter, Span key, GError **error)
{
    Outlined value;
    if (span_is(key, "entries") && take(&splitter->rest, '['))
        return take_entries(splitter, error);
    if (!take_value(splitter, &value, error))
        return false;
    if (span_is(key, "creator"))
        splitter->creator = value.text;
    return true;
}

static bool take_top_member(Splitter *splitter, Span key, GError **error)
{
    if (span_is(key, "log") && take(&splitter->rest, '{'))
        return take_object(splitter, take_log_member, error);
    return take_value(splitter, &(Outlined){0}, error);
}

static bool take_file(Splitter *splitter, GError **error)
{
    static const char mark[] = "\xef\xbb\xbf";
    if (span_is((Span){splitter->rest.start, MIN(splitter->rest.length, strlen(mark))}, mark))
        skip(&splitter->rest, strlen(mark));
    if (peek(&splitter->rest) < 0)
        return error_set(error, "the file is empty; " SAVE_AGAIN);
    if (!take(&splitter->rest, '{') || peek(&splitter->rest) == '\0')
        return fail_here(splitter,
                         "it is not a HAR, which is a JSON object in UTF-8 (not UTF-16); name the file as the browser "
                         "or proxy saved it",
                         error);
    if (!take_object(splitter, take_top_member, error))
        return false;
    if (peek(&splitter->rest) >= 0)
        return fail_here(splitter, "more text follows the end of the JSON; keep one HAR in a file", error);
    return splitter->has_list ||
           error_set(error, "it is JSON, but not a HAR: it has no list log.entries; name a file that was saved as HAR");
}

GArray *har_split(Span text, Span *creator, GError **error)
{
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Outlined));
    Splitter splitter = {.whole = text, .rest = text, .entries = entries};
    if (!take_file(&splitter, error))
        return NULL;
    *creator = splitter.creator;
    return g_steal_pointer(&entries);
}
