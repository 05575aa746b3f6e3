#include "recorder/pauses.h"

#include "browser/settle.h"

#include <math.h>
#include <string.h>

/* What ends a piece of each kind of text, the surest first. */
typedef struct {
    const char *type; /* a part of the content type */
    const char *ends[4];
} Kind;

static const Kind kinds[] = {
    {"event-stream", {"\n\n", "\r\n\r\n", "\r\r"}},
    {"html", {"</script>", ">"}},
    {"json", {"\n", "}"}},
    {"text/", {"\n"}},
};

typedef struct {
    const char *data;
    uint64_t size;
    GPtrArray *ends; /* char *: only those that it has, so that none is looked for in vain at every pause */
} Text;

static void add_end(Text *text, const char *end)
{
    if (memmem(text->data, text->size, end, strlen(end)))
        g_ptr_array_add(text->ends, g_strdup(end));
}

static void find_ends(Text *text, const char *content_type)
{
    g_autofree char *type = g_ascii_strdown(content_type, -1);
    const char *parameter = strstr(type, "boundary=");
    if (parameter) {
        const char *boundary = content_type + (parameter - type) + strlen("boundary=");
        boundary += *boundary == '"';
        g_autofree char *line = g_strdup_printf("--%.*s\r\n", (int)strcspn(boundary, "\";"), boundary);
        add_end(text, line);
    }
    const Kind *kind = kinds;
    while (kind < kinds + G_N_ELEMENTS(kinds) && !strstr(type, kind->type))
        kind++;
    for (size_t i = 0; kind < kinds + G_N_ELEMENTS(kinds) && kind->ends[i]; i++)
        add_end(text, kind->ends[i]);
}

static bool follows(const Text *text, uint64_t offset, const char *end)
{
    size_t length = strlen(end);
    return offset >= length && offset <= text->size && memcmp(text->data + offset - length, end, length) == 0;
}

/* The place after `end` that is nearest to `near`, within `reach` of it and past `after`; 0 if there is none. */
static uint64_t nearest(const Text *text, const char *end, uint64_t after, uint64_t near, uint64_t reach)
{
    for (uint64_t distance = 0; distance <= reach; distance++) {
        if (follows(text, near + distance, end))
            return near + distance;
        if (near > after + distance && follows(text, near - distance, end))
            return near - distance;
    }
    return 0;
}

/* Where a burst ends that starts at `from` and had `bytes` in the other copy. */
static uint64_t burst_end(const Text *text, uint64_t from, uint64_t bytes, uint64_t reach)
{
    uint64_t near = MIN(from + bytes, text->size);
    for (guint i = 0; near > from && i < text->ends->len; i++) {
        uint64_t found = nearest(text, text->ends->pdata[i], from, near, reach);
        if (found)
            return found;
    }
    return near;
}

/* How far a burst's end may have moved. Two copies of an open stream differ in how long they ran, so their sizes do not
 * tell. */
static uint64_t reach_of(SeenPauses seen, const Text *text, bool stays_open)
{
    if (stays_open || !seen.decoded_bytes)
        return text->size;
    return 2 * (MAX(seen.decoded_bytes, text->size) - MIN(seen.decoded_bytes, text->size));
}

static bool ends_a_piece(const Text *text, uint64_t offset)
{
    return text->ends->len && follows(text, offset, text->ends->pdata[0]);
}

/* Whether the copies agree in where their pieces end, as they do when only values of one length differ. */
static bool is_in_step(SeenPauses seen, const Text *text)
{
    for (guint i = 0; seen.pauses && i < seen.pauses->len; i++) {
        uint64_t offset = g_array_index(seen.pauses, Pause, i).offset_bytes;
        if (offset && offset <= text->size && !ends_a_piece(text, offset))
            return false;
    }
    return true;
}

static void add_pause(Entry *entry, uint64_t offset_bytes, double at_ms)
{
    Pause *last = entry->pauses->len ? &g_array_index(entry->pauses, Pause, entry->pauses->len - 1) : NULL;
    Pause pause = {offset_bytes, fmax(at_ms, last ? last->at_ms : 0)};
    if (last && last->offset_bytes == offset_bytes)
        *last = pause;
    else
        g_array_append_val(entry->pauses, pause);
}

/* The start of the last piece, or of the last byte. A body that ends cannot do so before its last pause is over. */
static uint64_t last_piece(const Text *text, uint64_t from)
{
    uint64_t offset = text->size - 1;
    while (offset > from && !ends_a_piece(text, offset))
        offset--;
    return ends_a_piece(text, offset) ? offset : text->size - 1;
}

void pauses_place(SeenPauses seen, GBytes *body, Entry *entry)
{
    g_autoptr(GPtrArray) ends = g_ptr_array_new_with_free_func(g_free);
    Text text = {g_bytes_get_data(body, NULL), g_bytes_get_size(body), ends};
    if (!text.size)
        return;
    const char *type = entry_header(entry, "content-type");
    find_ends(&text, type ? type : "text/plain");
    uint64_t reach = reach_of(seen, &text, entry->stays_open), seen_bytes = 0, placed_bytes = 0;
    bool in_step = is_in_step(seen, &text);
    double at_ms = 0;
    for (guint i = 0; seen.pauses && i < seen.pauses->len; i++) {
        Pause pause = g_array_index(seen.pauses, Pause, i);
        uint64_t bytes = pause.offset_bytes - MIN(seen_bytes, pause.offset_bytes);
        uint64_t end = burst_end(&text, placed_bytes, bytes, in_step ? 0 : reach);
        if (end == text.size && entry->stays_open)
            return;
        placed_bytes = end == text.size ? last_piece(&text, placed_bytes) : end;
        seen_bytes += bytes;
        add_pause(entry, placed_bytes, at_ms = pause.at_ms);
    }
    if (!entry->stays_open || seen.decoded_bytes <= seen_bytes)
        return;
    /* The body run listens for longer. What only it heard came after the timing run had settled. */
    uint64_t end = burst_end(&text, placed_bytes, seen.decoded_bytes - seen_bytes, reach);
    if (end < text.size)
        add_pause(entry, end, at_ms + SETTLE_LISTEN_MS);
}
