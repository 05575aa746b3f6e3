#include "proxy/amend.h"

/* The server's thread waits for the encoder, so past this size its speed matters more than the result's size. */
enum { LEISURELY_BYTES = 128 * 1024 };

typedef struct {
    GArray *headers, *pauses;
    GStringChunk *strings;
    void *kept;
    GDestroyNotify release_kept;
} Amendments;

static void amendments_free(void *data)
{
    Amendments *amendments = data;
    g_array_unref(amendments->headers);
    g_array_unref(amendments->pauses);
    g_string_chunk_free(amendments->strings);
    if (amendments->kept)
        amendments->release_kept(amendments->kept);
    g_free(amendments);
}

static Amendments *amendments_of(SiteResponse *response)
{
    if (response->held)
        return response->held;
    Amendments *amendments = g_new0(Amendments, 1);
    amendments->headers = g_array_new(false, false, sizeof(Header));
    g_array_append_vals(amendments->headers, response->headers, (guint)response->header_count);
    amendments->pauses = g_array_new(false, false, sizeof(Pause));
    amendments->strings = g_string_chunk_new(128);
    response->release = amendments_free;
    return response->held = amendments;
}

const char *response_header(const SiteResponse *response, const char *name)
{
    for (size_t i = 0; i < response->header_count; i++)
        if (g_str_equal(response->headers[i].name, name))
            return response->headers[i].value;
    return NULL;
}

void amend_header(SiteResponse *response, const char *name, const char *value)
{
    Amendments *amendments = amendments_of(response);
    GArray *headers = amendments->headers;
    for (guint i = headers->len; i-- > 0;)
        if (g_str_equal(g_array_index(headers, Header, i).name, name))
            g_array_remove_index(headers, i);
    if (value && header_is_well_formed(name, value))
        g_array_append_vals(headers, &(Header){(char *)name, g_string_chunk_insert(amendments->strings, value)}, 1);
    response->headers = (const Header *)(void *)headers->data;
    response->header_count = headers->len;
}

/* Moves `pauses` to their places in the result. */
static GBytes *encode(GBytes *plain, Encoding encoding, GArray *pauses, bool stays_open)
{
    size_t size, done = 0;
    const uint8_t *data = g_bytes_get_data(plain, &size);
    Codec codec = {encoding, size > LEISURELY_BYTES ? 1 : encoding_traits[encoding].usual_level};
    g_autoptr(Encoder) encoder = encoder_new(codec, size);
    GByteArray *output = g_byte_array_new();
    for (guint i = 0; i < pauses->len; i++) {
        Pause *pause = &g_array_index(pauses, Pause, i);
        if (pause->offset_bytes > done) {
            encoder_write(encoder, data + done, pause->offset_bytes - done, ENCODER_FLUSH, output);
            done = pause->offset_bytes;
        }
        pause->offset_bytes = output->len;
    }
    encoder_write(encoder, data + done, size - done, stays_open ? ENCODER_FLUSH : ENCODER_FINISH, output);
    return g_byte_array_free_to_bytes(output);
}

void amend_body(SiteResponse *response, GBytes *plain, Encoding encoding)
{
    size_t size = g_bytes_get_size(plain);
    GArray *pauses = g_array_sized_new(false, false, sizeof(Pause), (guint)response->pause_count);
    for (size_t i = 0; i < response->pause_count; i++)
        g_array_append_vals(pauses, &(Pause){MIN(response->pauses[i].offset_bytes, size), response->pauses[i].at_ms},
                            1);
    bool is_plain = encoding == ENCODING_NONE || size == 0;
    GBytes *body = is_plain ? g_bytes_ref(plain) : encode(plain, encoding, pauses, response->stays_open);
    g_bytes_unref(response->body);
    response->body = body;

    Amendments *amendments = amendments_of(response);
    g_array_unref(amendments->pauses);
    amendments->pauses = pauses;
    response->pauses = (const Pause *)(void *)pauses->data;
    g_autofree char *length = g_strdup_printf("%zu", g_bytes_get_size(body));
    amend_header(response, "content-encoding", is_plain ? NULL : encoding_traits[encoding].name);
    amend_header(response, "content-length", response->stays_open ? NULL : length);
}

void amend_keep(SiteResponse *response, void *data, GDestroyNotify release)
{
    Amendments *amendments = amendments_of(response);
    amendments->kept = data;
    amendments->release_kept = release;
}
