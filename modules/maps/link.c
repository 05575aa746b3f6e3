#include "modules/maps/link.h"

#include <string.h>

/* Each may cost a pass over a long line. */
enum { MAX_COMMENTS = 100 };

static Span between(const char *start, const char *end)
{
    return (Span){start, (size_t)(end - start)};
}

static Span trim(Span text)
{
    while (text.length && g_ascii_isspace(text.start[text.length - 1]))
        text.length--;
    while (text.length && g_ascii_isspace(*text.start))
        text = (Span){text.start + 1, text.length - 1};
    return text;
}

static bool starts_with(Span text, const char *prefix)
{
    return text.length >= strlen(prefix) && memcmp(text.start, prefix, strlen(prefix)) == 0;
}

static bool has_any(Span text, const char *characters)
{
    for (; *characters; characters++)
        if (memchr(text.start, *characters, text.length))
            return true;
    return false;
}

/* The VALUE of a comment "# KEY=VALUE"; empty for any other. */
static Span annotation(Span comment, const char *key)
{
    if (!starts_with(comment, "#") && !starts_with(comment, "@"))
        return (Span){0};
    Span rest = trim((Span){comment.start + 1, comment.length - 1});
    if (!starts_with(rest, key))
        return (Span){0};
    Span value = {rest.start + strlen(key), rest.length - strlen(key)};
    return has_any(value, " \t\r\n") ? (Span){0} : value;
}

static const char *find_last(Span text, const char *word)
{
    for (const char *end = text.start + text.length, *at = end;
         (at = memrchr(text.start, *word, (size_t)(at - text.start)));)
        if (starts_with(between(at, end), word))
            return at;
    return NULL;
}

static bool ends_line(const char *start, const char *end)
{
    if (g_ascii_isprint(end[-1]))
        return false;
    Span last = between(end - MIN(end - start, 3), end);
    return end[-1] == '\n' || end[-1] == '\r' || span_is(last, "\u2028") || span_is(last, "\u2029");
}

static const char *line_start(Span text)
{
    const char *at = text.start + text.length;
    while (at > text.start && !ends_line(text.start, at))
        at--;
    return at;
}

/* Where the comment that ends `text` opens; NULL if there is none, or if it may be the end of a string. */
static const char *last_comment(Span text, ChunkKind kind, Span *comment)
{
    const char *end = text.start + text.length, *opening = NULL;
    if (text.length >= 4 && memcmp(end - 2, "*/", 2) == 0) {
        if ((opening = find_last(between(text.start, end - 2), "/*")))
            *comment = between(opening + 2, end - 2);
        return opening;
    }
    if (kind != CHUNK_SCRIPT)
        return NULL;
    Span line = trim(between(line_start(text), end));
    bool is_alone = starts_with(line, "//");
    if (!(opening = is_alone ? line.start : find_last(line, "//#")))
        return NULL;
    *comment = between(opening + 2, end);
    return has_any(*comment, is_alone ? "`" : "`'\"") ? NULL : opening;
}

MapLink map_link_find(Span text, ChunkKind kind)
{
    MapLink link = {.code_end = text.start + text.length};
    Span comment;
    const char *opening;
    for (int i = 0; i < MAX_COMMENTS && (opening = last_comment(text = trim(text), kind, &comment)); i++) {
        Span url = annotation(comment, "sourceMappingURL="), debug_id = annotation(comment, "debugId=");
        if (url.length || debug_id.length)
            link.code_end = opening;
        link.url = link.url.length ? link.url : url;
        link.debug_id = link.debug_id.length ? link.debug_id : debug_id;
        text = between(text.start, opening);
    }
    return link;
}

bool map_link_is_inline(Span url)
{
    return url.length >= strlen("data:") && g_ascii_strncasecmp(url.start, "data:", strlen("data:")) == 0;
}

GBytes *map_link_decode(Span url, GError **error)
{
    static const char base64[] = ";base64";
    const char *comma = memchr(url.start, ',', url.length);
    if (!comma) {
        error_put(error, "its data: URL has no comma");
        return NULL;
    }
    Span data = between(comma + 1, url.start + url.length);
    g_autoptr(GBytes) bytes = memchr(data.start, '%', data.length)
                                  ? g_uri_unescape_bytes(data.start, (gssize)data.length, NULL, NULL)
                                  : g_bytes_new_static(data.start, data.length);
    if (!bytes) {
        error_put(error, "its data: URL has a '%%' that starts no escape");
        return NULL;
    }
    size_t length;
    const char *text = g_bytes_get_data(bytes, &length);
    if (!length || (size_t)(comma - url.start) < strlen(base64) ||
        g_ascii_strncasecmp(comma - strlen(base64), base64, strlen(base64)) != 0)
        return g_bytes_new(text, length);
    guchar *decoded = g_malloc(length / 4 * 3 + 6);
    int state = 0;
    guint saved = 0;
    size_t size = g_base64_decode_step(text, length, decoded, &state, &saved);
    /* A URL may leave out the padding. */
    if (state % 4)
        size += g_base64_decode_step("==", 2, decoded + size, &state, &saved);
    return g_bytes_new_take(decoded, size);
}
