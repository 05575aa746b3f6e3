#include "proxy/content.h"

#include <math.h>

/* Framing makes a recorded size this unsure, so a level within it is as good as any. */
static const double CLOSE_ENOUGH = 0.002;

Recipe recipe_of_entry(const Entry *entry)
{
    return (Recipe){encoding_from_name(entry->encoding),
                    {entry},
                    entry->body && entry->encoded_bytes && entry->body_bytes <= RECIPE_MAX_SAMPLE_BYTES};
}

/* By what share the samples at `level` exceed their recorded size; NAN on failure. */
static double excess_at(const Recipe *recipe, int level, BodyStore *store, const Archive *archive, Job *job,
                        GError **error)
{
    uint64_t size_bytes = 0, recorded_bytes = 0;
    for (guint i = 0; i < recipe->sample_count; i++) {
        const Entry *sample = recipe->samples[i];
        Codec codec = {recipe->encoding, level};
        const Body *plain = body_store_add_recorded(store, archive, sample, job, error);
        const Body *encoded = plain ? body_store_encode(store, plain, codec, sample->pauses, job, error) : NULL;
        if (!encoded)
            return NAN;
        size_bytes += encoded->size_bytes;
        recorded_bytes += sample->encoded_bytes;
    }
    return (double)size_bytes / (double)recorded_bytes - 1;
}

/* Bisects from the usual level. The store keeps each trial, so fitting again, for any site, is a few lookups. */
static bool fit_level(const Recipe *recipe, BodyStore *store, const Archive *archive, Job *job, int *best_level,
                      GError **error)
{
    const EncodingTraits *traits = &encoding_traits[recipe->encoding];
    int low = traits->least_level, high = traits->most_level;
    double best_miss = recipe->sample_count ? INFINITY : 0;
    for (int level = traits->usual_level; low <= high && best_miss > CLOSE_ENOUGH; level = (low + high + 1) / 2) {
        double excess = excess_at(recipe, level, store, archive, job, error);
        if (isnan(excess))
            return false;
        if (fabs(excess) < best_miss) {
            best_miss = fabs(excess);
            *best_level = level;
        }
        if (excess > 0)
            low = level + 1;
        else
            high = level - 1;
    }
    return true;
}

uint64_t content_size_bytes(const Content *content)
{
    return content->file    ? content->file->size_bytes
           : content->bytes ? g_bytes_get_size(content->bytes)
                            : content->recorded->body_bytes;
}

static Body *add_plain(const Content *content, BodyStore *store, const Archive *archive, Job *job, GError **error)
{
    if (content->file)
        return body_store_add_file(store, content->file, job, error);
    if (content->bytes)
        return body_store_add_bytes(store, content->bytes, job, error);
    return body_store_add_recorded(store, archive, content->recorded, job, error);
}

static Body *add_encoded(Content *content, Encoding encoding, BodyStore *store, const Archive *archive, Job *job,
                         GError **error)
{
    Codec codec = {encoding, encoding_traits[encoding].usual_level};
    if (encoding == content->recipe.encoding && !fit_level(&content->recipe, store, archive, job, &codec.level, error))
        return NULL;
    const Body *plain = content_body(content, ENCODING_NONE, store, archive, job, error);
    if (!plain)
        return NULL;
    g_autoptr(GArray) pauses = g_array_new(false, false, sizeof(Pause));
    if (content->pauses)
        g_array_append_vals(pauses, content->pauses->data, content->pauses->len);
    if (content->stays_open)
        g_array_append_vals(pauses, &(Pause){.offset_bytes = plain->size_bytes}, 1);
    return body_store_encode(store, plain, codec, pauses, job, error);
}

Body *content_body(Content *content, Encoding encoding, BodyStore *store, const Archive *archive, Job *job,
                   GError **error)
{
    Body *body = g_atomic_pointer_get(&content->bodies[encoding]);
    if (body)
        return body;
    body = encoding == ENCODING_NONE ? add_plain(content, store, archive, job, error)
                                     : add_encoded(content, encoding, store, archive, job, error);
    if (body)
        g_atomic_pointer_set(&content->bodies[encoding], body);
    return body;
}
