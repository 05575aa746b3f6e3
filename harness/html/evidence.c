#include "harness/html/evidence.h"

#include "images/image.h"

enum { SHOT_PICTURES = 3 };

typedef struct {
    const char *name, *members[SHOT_PICTURES];
} Shot;

static const Shot shots[] = {{"first", {"anchor", "current", "diff"}},
                             {"full", {"anchorFull", "currentFull", "diffFull"}}};

typedef struct {
    json_t *pngs;
    GHashTable *indexes; /* GBytes * -> its place in `pngs` */
    size_t bytes;
} Album;

static void find_pages(GPtrArray *pages, const json_t *result)
{
    if (!result)
        return;
    const json_t *own = json_object_get(result, "pages");
    const json_t *cells = json_object_get(json_object_get(result, "sweep"), "cells");
    json_t *comparisons = json_object_get(result, "comparisons");
    for (size_t i = 0; i < json_array_size(own); i++)
        g_ptr_array_add(pages, json_array_get(own, i));
    find_pages(pages, json_object_get(result, "parity"));
    for (void *each = json_object_iter(comparisons); each; each = json_object_iter_next(comparisons, each))
        find_pages(pages, json_object_iter_value(each));
    for (size_t i = 0; i < json_array_size(cells); i++)
        find_pages(pages, json_object_get(json_array_get(cells, i), "result"));
}

static int rank_of(const json_t *page)
{
    const char *state = json_text_at(page, "state");
    return g_strcmp0(state, "differs") == 0                                     ? 0
           : g_strcmp0(state, "clear") == 0 && !json_text_at(page, "signature") ? 2
                                                                                : 1;
}

/* NULL unless it is a PNG. */
static GBytes *read_picture(const json_t *page, const char *member)
{
    const char *name = json_text_at(json_object_get(page, "evidence"), member);
    g_autofree char *path = name ? g_build_filename(json_text_at(page, "folder"), name, NULL) : NULL;
    g_autoptr(GMappedFile) file =
        path && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    bool is_png = file && g_mapped_file_get_length(file) > 4 && !memcmp(g_mapped_file_get_contents(file), "\x89PNG", 4);
    return is_png ? g_mapped_file_get_bytes(file) : NULL;
}

static bool has_room(const Album *album, GBytes *const *files)
{
    size_t bytes = 0;
    for (int i = 0; i < SHOT_PICTURES; i++) {
        bool is_repeat = i > 0 && files[i] && files[0] && g_bytes_equal(files[i], files[0]);
        if (files[i] && !is_repeat && !g_hash_table_contains(album->indexes, files[i]))
            bytes += g_bytes_get_size(files[i]);
    }
    return bytes <= EVIDENCE_MOST_SHOT_BYTES && album->bytes + bytes <= EVIDENCE_MOST_BYTES;
}

static json_t *add_picture(Album *album, GBytes *file)
{
    if (!file)
        return json_null();
    void *index;
    if (!g_hash_table_lookup_extended(album->indexes, file, NULL, &index)) {
        index = GSIZE_TO_POINTER(json_array_size(album->pngs));
        g_autofree char *text = g_base64_encode(g_bytes_get_data(file, NULL), g_bytes_get_size(file));
        json_array_append_new(album->pngs, json_string_nocheck(text));
        g_hash_table_insert(album->indexes, g_bytes_ref(file), index);
        album->bytes += g_bytes_get_size(file);
    }
    return json_integer((json_int_t)GPOINTER_TO_SIZE(index));
}

/* Where a band that shows the shot's first region starts; -1 if it has none. */
static int band_top(const json_t *page, const Shot *shot)
{
    const json_t *regions = json_object_get(page, "regions");
    for (size_t i = 0; i < json_array_size(regions); i++) {
        const json_t *region = json_array_get(regions, i);
        if (g_strcmp0(json_text_at(region, "shot"), shot->name) == 0)
            return (int)CLAMP(json_number_at(region, "y", 0) - EVIDENCE_BAND_HEIGHT / 4.0, 0, IMAGE_MAX_SIDE);
    }
    return -1;
}

static void cut_to_band(GBytes **file, int top)
{
    g_autoptr(GBytes) whole = g_steal_pointer(file);
    g_autoptr(Image) image = whole ? image_decode(whole, NULL) : NULL;
    g_autoptr(Image) band = image ? image_crop(image, (ImageBox){0, top, image->width, EVIDENCE_BAND_HEIGHT}) : NULL;
    *file = band ? image_encode(band, NULL) : NULL;
}

static json_t *add_shot(Album *album, const json_t *page, const Shot *shot)
{
    GBytes *files[SHOT_PICTURES];
    for (int i = 0; i < SHOT_PICTURES; i++)
        files[i] = read_picture(page, shot->members[i]);
    /* Cutting takes time, so it is not tried for the last of the room. */
    bool may_cut = album->bytes + EVIDENCE_MOST_SHOT_BYTES / 2 <= EVIDENCE_MOST_BYTES;
    int top = may_cut && !has_room(album, files) ? band_top(page, shot) : -1;
    for (int i = 0; top >= 0 && i < SHOT_PICTURES; i++)
        cut_to_band(&files[i], top);
    json_t *indexes = has_room(album, files) ? json_array() : NULL;
    for (int i = 0; i < SHOT_PICTURES; i++) {
        if (indexes)
            json_array_append_new(indexes, add_picture(album, files[i]));
        g_bytes_unref(files[i]);
    }
    return json_pack("{so? so}", "pngs", indexes, "top", top < 0 ? json_null() : json_integer(top));
}

json_t *evidence_gather(const json_t *result)
{
    g_autoptr(GPtrArray) pages = g_ptr_array_new();
    g_autoptr(GHashTable) indexes =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    Album album = {json_array(), indexes, 0};
    json_t *evidence = json_pack("{so s{} s{}}", "pngs", album.pngs, shots[0].name, shots[1].name);
    find_pages(pages, result);
    /* What matters most gets room first. */
    for (int rank = 0; rank < 3; rank++)
        for (const Shot *shot = shots; shot < shots + G_N_ELEMENTS(shots); shot++)
            for (guint i = 0; i < pages->len; i++) {
                json_t *folders = json_object_get(evidence, shot->name);
                const char *folder = json_text_at(pages->pdata[i], "folder");
                if (folder && rank_of(pages->pdata[i]) == rank && !json_object_get(folders, folder))
                    json_object_set_new(folders, folder, add_shot(&album, pages->pdata[i], shot));
            }
    return evidence;
}
