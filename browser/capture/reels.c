#include "browser/capture/reels.h"

#include <string.h>

/* A large picture that is not a GIF is nearly always a still one. */
enum { IMAGES_MAX = 200, GIF_BYTES_MAX = 16 << 20, OTHER_BYTES_MAX = 256 << 10 };

/* How a format starts, and what says that it moves within so many bytes of the start. */
static const struct {
    const char *start, *mark;
    gsize within;
} signs[] = {
    {"GIF89a", "NETSCAPE2.0", 4096}, {"\x89PNG", "acTL", 4096},    {"RIFF", "ANIM", 64}, {"", "ftypavis", 12},
    {"<", "indefinite", G_MAXSIZE},  {"<", "infinite", G_MAXSIZE},
};

void reels_note_event(json_t *images, const DevtoolsEvent *event)
{
    const json_t *response = json_object_get(event->params, "response");
    if (!devtools_event_is(event, "Network.responseReceived") || !message_says(event->params, "type", "Image") ||
        message_says(response, "mimeType", "image/jpeg") || json_object_size(images) >= IMAGES_MAX)
        return;
    const char *length = message_header(json_object_get(response, "headers"), "content-length");
    if (!length || g_ascii_strtoull(length, NULL, 10) <=
                       (message_says(response, "mimeType", "image/gif") ? GIF_BYTES_MAX : OTHER_BYTES_MAX))
        json_object_set(images, message_text(event->params, "requestId"), json_object_get(response, "url"));
}

/* Programs write the loop block into still GIFs too. Each frame has a control block. */
static bool has_second_frame(const char *data, gsize size)
{
    const char *first = memmem(data, size, "\x21\xf9\x04", 3);
    return first && memmem(first + 1, size - (gsize)(first + 1 - data), "\x00\x21\xf9\x04", 4);
}

bool reels_is_animated(GBytes *image)
{
    gsize size = 0;
    const char *data = g_bytes_get_data(image, &size);
    for (; size && g_ascii_isspace(*data); size--)
        data++;
    for (size_t i = 0; size && i < G_N_ELEMENTS(signs); i++) {
        size_t length = strlen(signs[i].start);
        if (size >= length && memcmp(data, signs[i].start, length) == 0 &&
            memmem(data, MIN(size, signs[i].within), signs[i].mark, strlen(signs[i].mark)))
            return *data != 'G' || has_second_frame(data, size);
    }
    return false;
}
