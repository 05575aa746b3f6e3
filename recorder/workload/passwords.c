#include "recorder/workload/passwords.h"

#include "archives/spelling.h"
#include "browser/sockets.h"

#include <string.h>

/* Shorter texts recur by chance: as a whole value, and inside other text. */
enum { LEAST_BEGINNING_BYTES = 4, LEAST_DISTINCT_BYTES = 8 };

typedef struct {
    char *text, *stand_in;
    size_t length;
    bool is_common;
} Password;

/* Character for character of as many bytes. Digits stay digits, so that a number in JSON stays one. */
static char *draw_stand_in(const char *text)
{
    static const gunichar firsts[] = {[1] = 'a', [2] = 0x430, [3] = 0x4E00, [4] = 0x1F600};
    GString *drawn = g_string_new(NULL);
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar first = g_ascii_isdigit(*at) ? '1' : firsts[g_unichar_to_utf8(g_utf8_get_char(at), NULL)];
        g_string_append_unichar(drawn, first + (gunichar)g_random_int_range(0, first == '1' ? 9 : 26));
    }
    return g_string_free(drawn, FALSE);
}

/* How much of the password is at `at`. A form sends a space as a plus. */
static size_t count_equal(const Password *password, const char *at, size_t size)
{
    size_t count = 0;
    while (count < MIN(size, password->length) &&
           (at[count] == password->text[count] || (at[count] == '+' && password->text[count] == ' ')))
        count++;
    return count;
}

static bool is_among(char mark, const char *marks)
{
    return mark && strchr(marks, mark);
}

/* All of a value in a query, a form or JSON; not the name of one. */
static bool is_value(const char *data, size_t size, Extent span)
{
    static const char part_name[] = " name=\"";
    size_t name_bytes = strlen(part_name);
    bool is_name = (span.end + 1 < size && data[span.end] == '"' && data[span.end + 1] == ':') ||
                   (span.start >= name_bytes && memcmp(data + span.start - name_bytes, part_name, name_bytes) == 0);
    return !is_name && (span.start == 0 || is_among(data[span.start - 1], "=\"\n")) &&
           (span.end == size || is_among(data[span.end], "&#\"\r"));
}

static bool is_to_go(const Password *password, const char *data, size_t size, Extent span, bool was_sent)
{
    size_t length = span.end - span.start;
    bool is_whole = length == password->length;
    bool stands_apart = (span.start == 0 || !g_ascii_isalnum(data[span.start - 1])) &&
                        (span.end == size || !g_ascii_isalnum(data[span.end]));
    if (is_whole && !password->is_common &&
        (length >= LEAST_DISTINCT_BYTES || (length >= LEAST_BEGINNING_BYTES && stands_apart)))
        return true;
    return was_sent && (is_whole || length >= LEAST_BEGINNING_BYTES) && is_value(data, size, span);
}

static bool mask_layer(const Password *password, char *data, size_t size, bool was_sent, int layer)
{
    g_autoptr(GString) decoded = layer < SPELLING_MAX_LAYERS ? spelling_decode(data, size) : NULL;
    bool found = decoded && mask_layer(password, decoded->str, decoded->len, was_sent, layer + 1);
    if (found)
        spelling_write_back(data, size, decoded->str);
    for (size_t at = 0; at < size; at++) {
        size_t length = count_equal(password, data + at, size - at);
        if (!length || !is_to_go(password, data, size, (Extent){at, at + length}, was_sent))
            continue;
        memcpy(data + at, password->stand_in, length);
        at += length - 1;
        found = true;
    }
    return found;
}

static void mask_bytes(const Password *password, GBytes **bytes, bool was_sent)
{
    size_t size = *bytes ? g_bytes_get_size(*bytes) : 0;
    if (!size ||
        (!was_sent && password->length < LEAST_DISTINCT_BYTES && memchr(g_bytes_get_data(*bytes, NULL), 0, size)))
        return;
    char *data = g_bytes_unref_to_data(*bytes, &size);
    mask_layer(password, data, size, was_sent, 0);
    *bytes = g_bytes_new_take(data, size);
}

static void mask_url(const Password *password, char *url)
{
    const char *authority = strstr(url, "://");
    char *path = authority ? strchr(authority + strlen("://"), '/') : NULL;
    if (path)
        mask_layer(password, path, strlen(path), true, 0);
}

static bool is_static(const LoadRequest *request)
{
    static const char *const types[] = {"Script", "Stylesheet", "Font", "Image", "Media", NULL};
    return request->type && g_strv_contains(types, request->type);
}

static void mask_request(const Password *password, LoadRequest *request)
{
    bool has_query = strchr(request->url, '?');
    mask_url(password, request->url);
    mask_bytes(password, &request->request_body, true);
    /* A file knows nothing of what was typed, unless it was told, as for JSONP. */
    if (!is_static(request) || (has_query && strstr(request->url, password->stand_in)))
        mask_bytes(password, &request->body, false);
    for (guint i = 0; request->headers && i < request->headers->len; i++) {
        LoadHeader *header = &g_array_index(request->headers, LoadHeader, i);
        mask_layer(password, header->value, strlen(header->value), g_str_equal(header->name, "location"), 0);
    }
}

static void mask_socket(const Password *password, LoadSocket *socket)
{
    mask_url(password, socket->url);
    for (guint i = 0; i < socket->sent->len; i++)
        mask_bytes(password, &g_array_index(socket->sent, LoadMessage, i).payload, true);
    for (guint i = 0; i < socket->received->len; i++)
        mask_bytes(password, &g_array_index(socket->received, LoadMessage, i).payload, false);
}

static bool is_in_responses(const char *text, const Load *load)
{
    for (guint i = 0; i < load->requests->len; i++) {
        GBytes *body = ((const LoadRequest *)load->requests->pdata[i])->body;
        if (body && g_bytes_get_size(body) &&
            memmem(g_bytes_get_data(body, NULL), g_bytes_get_size(body), text, strlen(text)))
            return true;
    }
    return false;
}

void passwords_mask(const GPtrArray *passwords, const Load *before, Load *play)
{
    for (guint i = 0; i < passwords->len; i++) {
        char *text = passwords->pdata[i];
        g_autofree char *stand_in = draw_stand_in(text);
        Password password = {text, stand_in, strlen(text), is_in_responses(text, before)};
        for (guint k = 0; k < play->requests->len; k++)
            mask_request(&password, play->requests->pdata[k]);
        for (guint k = 0; k < play->sockets->len; k++)
            mask_socket(&password, play->sockets->pdata[k]);
    }
}
