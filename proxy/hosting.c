#include "proxy/hosting.h"

#include "base/budget.h"
#include "base/samples.h"
#include "base/url.h"

#include <math.h>
#include <string.h>

enum {
    USUAL_LEAST_BYTES = 256,
    SMALL_BYTES = 1500,       /* many servers compress nothing that fits in a packet */
    TELLING_BYTES = 4096,     /* smaller files come out much the same at every level */
    SAMPLE_BYTES = 64 * 1024, /* tells levels apart, and is quick at the slowest */
    SAMPLES_BYTES = 256 * 1024,
};

typedef struct {
    const Entry *entry;
    FileKind kind;
    Encoding encoding;
    const Mount *mount;
} Evidence;

static bool has_type(const Entry *entry, const char *type)
{
    return g_strcmp0(entry->type, type) == 0;
}

static FileKind kind_of(const Entry *entry, const Place *place)
{
    if (has_type(entry, "Document"))
        return KIND_HTML;
    FileKind kind = mime_of_path(entry->build_path ? entry->build_path : place->path)->kind;
    if (kind != KIND_UNKNOWN)
        return kind;
    return has_type(entry, "Script") ? KIND_SCRIPT : has_type(entry, "Stylesheet") ? KIND_STYLE : KIND_UNKNOWN;
}

static GArray *gather(const Archive *archive, const Dist *dist, bool only_build)
{
    GArray *all = g_array_new(false, false, sizeof(Evidence));
    for (guint i = 0; i < archive->entries->len; i++) {
        const Entry *entry = archive->entries->pdata[i];
        if (entry->status != 200 || !entry->body || !g_str_equal(entry->method, "GET"))
            continue;
        Place place;
        dist_locate_url(dist, entry->url, &place);
        Evidence evidence = {entry, kind_of(entry, &place), encoding_from_name(entry->encoding), place.mount};
        bool is_call = has_type(entry, "Fetch") || has_type(entry, "XHR") || evidence.kind == KIND_UNKNOWN;
        bool is_static = entry->build_path || (!only_build && place.mount && (place.file || !is_call));
        if (is_static || entry->is_page)
            g_array_append_val(all, evidence);
    }
    return all;
}

static bool has_assets(const GArray *all)
{
    for (guint i = 0; i < all->len; i++)
        if (g_array_index(all, Evidence, i).kind != KIND_HTML)
            return true;
    return false;
}

/* One more than the largest file that went plain for no better reason than its size. */
static uint64_t learn_least_bytes(const GArray *all)
{
    uint64_t smallest_bytes = UINT64_MAX, least_bytes = 0;
    bool compresses[KIND_COUNT] = {false};
    for (guint i = 0; i < all->len; i++) {
        const Evidence *evidence = &g_array_index(all, Evidence, i);
        if (evidence->encoding != ENCODING_NONE && evidence->kind != KIND_HTML) {
            compresses[evidence->kind] = true;
            smallest_bytes = MIN(smallest_bytes, evidence->entry->body_bytes);
        }
    }
    for (guint i = 0; i < all->len && smallest_bytes != UINT64_MAX; i++) {
        const Evidence *evidence = &g_array_index(all, Evidence, i);
        uint64_t size_bytes = evidence->entry->body_bytes;
        if (evidence->encoding == ENCODING_NONE && evidence->kind < KIND_HTML && size_bytes < smallest_bytes &&
            (compresses[evidence->kind] || size_bytes < SMALL_BYTES))
            least_bytes = MAX(least_bytes, size_bytes + 1);
    }
    return least_bytes;
}

/* The encoding of most of a kind's bytes; ENCODING_COUNT if the recording does not show. */
static Encoding learn_encoding(const GArray *all, FileKind kind, uint64_t least_bytes)
{
    uint64_t bytes[ENCODING_COUNT + 1] = {0};
    Encoding commonest = ENCODING_COUNT;
    for (guint i = 0; i < all->len; i++) {
        const Evidence *evidence = &g_array_index(all, Evidence, i);
        if (evidence->kind != kind || evidence->entry->body_bytes < least_bytes)
            continue;
        bytes[evidence->encoding] += evidence->entry->body_bytes;
        if (bytes[evidence->encoding] > bytes[commonest])
            commonest = evidence->encoding;
    }
    return commonest;
}

static int best_sample_first(const void *left, const void *right)
{
    double a = fabs(log((double)(((const Evidence *)left)->entry->body_bytes + 1) / SAMPLE_BYTES));
    double b = fabs(log((double)(((const Evidence *)right)->entry->body_bytes + 1) / SAMPLE_BYTES));
    return (a > b) - (a < b);
}

static void add_samples(Recipe *recipe, const GArray *all, guint kinds, uint64_t least_bytes)
{
    uint64_t total_bytes = 0;
    for (guint i = 0; i < all->len && recipe->sample_count < RECIPE_MAX_SAMPLES; i++) {
        const Evidence *evidence = &g_array_index(all, Evidence, i);
        const Entry *entry = evidence->entry;
        if (!(kinds & 1U << evidence->kind) || evidence->encoding != recipe->encoding || !entry->encoded_bytes ||
            entry->body_bytes < least_bytes || entry->body_bytes > RECIPE_MAX_SAMPLE_BYTES ||
            (total_bytes && total_bytes + entry->body_bytes > SAMPLES_BYTES))
            continue;
        recipe->samples[recipe->sample_count++] = entry;
        total_bytes += entry->body_bytes;
    }
}

static Recipe learn_recipe(const GArray *all, FileKind kind, Encoding encoding)
{
    const guint assets = ~(1U << KIND_HTML | 1U << KIND_PACKED);
    const struct {
        guint kinds;
        uint64_t least_bytes;
    } choices[] = {{1U << kind, TELLING_BYTES}, {assets, TELLING_BYTES}, {assets, 0}, {~0U, 0}};
    Recipe recipe = {.encoding = encoding};
    for (size_t i = 0; i < G_N_ELEMENTS(choices) && recipe.sample_count == 0; i++)
        add_samples(&recipe, all, choices[i].kinds, choices[i].least_bytes);
    return recipe;
}

static void learn_compression(Hosting *hosting, GArray *all)
{
    hosting->least_compressed_bytes = learn_least_bytes(all);
    Encoding encodings[KIND_COUNT], usual = ENCODING_COUNT;
    for (FileKind kind = 0; kind < KIND_COUNT; kind++) {
        encodings[kind] = learn_encoding(all, kind, hosting->least_compressed_bytes);
        if (usual == ENCODING_COUNT && kind < KIND_PACKED)
            usual = encodings[kind];
    }
    g_array_sort(all, best_sample_first);
    for (FileKind kind = 0; kind < KIND_COUNT; kind++) {
        Encoding encoding = encodings[kind] == ENCODING_COUNT && kind < KIND_PACKED ? usual : encodings[kind];
        hosting->recipes[kind] = learn_recipe(all, kind, encoding == ENCODING_COUNT ? ENCODING_NONE : encoding);
    }
}

/* The value that most of `entries` have, if at least `least_count` do. */
static const char *commonest_value(const GPtrArray *entries, const char *name, guint least_count)
{
    g_autoptr(GHashTable) counts = g_hash_table_new_full(text_hash, g_str_equal, NULL, g_free);
    const char *commonest = NULL;
    for (guint i = 0; i < entries->len; i++) {
        const char *value = entry_header(entries->pdata[i], name);
        if (!value)
            continue;
        guint *count = g_hash_table_lookup(counts, value);
        if (!count) {
            count = g_new0(guint, 1);
            g_hash_table_insert(counts, (char *)value, count);
        }
        if (++*count >= least_count) {
            commonest = value;
            least_count = *count + 1;
        }
    }
    return commonest;
}

/* A mount that served nothing in the recording is like the others of its host. */
static bool speaks_for(const Evidence *evidence, const Mount *mount, bool by_host)
{
    return evidence->kind != KIND_HTML && evidence->mount &&
           (by_host ? g_strcmp0(evidence->mount->authority, mount->authority) == 0 : evidence->mount == mount);
}

static void learn_headers(MountHeaders *learned, const GArray *all, const Mount *mount)
{
    /* Servers send the permissions only to requests that need them, so one response is proof enough. */
    static const struct {
        const char *name;
        bool needs_majority;
    } carried[] = {
        {"access-control-allow-origin", false},
        {"access-control-allow-credentials", false},
        {"access-control-expose-headers", false},
        {"timing-allow-origin", false},
        {"cross-origin-resource-policy", false},
        {"cross-origin-embedder-policy", false},
        {"service-worker-allowed", false},
        {"content-security-policy", true},
        {"cache-control", true},
        {"vary", true},
    };
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    g_autoptr(GArray) sizes = samples_new();
    bool by_host = true;
    for (guint i = 0; i < all->len; i++)
        by_host &= !speaks_for(&g_array_index(all, Evidence, i), mount, false);
    for (guint i = 0; i < all->len; i++) {
        const Evidence *evidence = &g_array_index(all, Evidence, i);
        if (!speaks_for(evidence, mount, by_host))
            continue;
        g_ptr_array_add(entries, (Entry *)evidence->entry);
        if (evidence->entry->header_bytes)
            samples_add(sizes, evidence->entry->header_bytes);
    }
    learned->header_bytes = sizes->len ? (uint32_t)samples_median(sizes) : 0;
    for (size_t i = 0; i < G_N_ELEMENTS(carried); i++) {
        guint least_count = carried[i].needs_majority ? (entries->len + 1) / 2 : 1;
        Header header = {(char *)carried[i].name, (char *)commonest_value(entries, carried[i].name, least_count)};
        if (header.value)
            g_array_append_val(learned->headers, header);
    }
}

Hosting *hosting_learn(const Archive *archive, const Dist *dist)
{
    Hosting *hosting = g_new0(Hosting, 1);
    hosting->mount_count = dist->mounts->len;
    hosting->mounts = g_new0(MountHeaders, hosting->mount_count);
    for (guint i = 0; i < hosting->mount_count; i++)
        hosting->mounts[i].headers = g_array_new(false, false, sizeof(Header));
    if (!archive) {
        hosting->least_compressed_bytes = USUAL_LEAST_BYTES;
        for (FileKind kind = 0; kind < KIND_PACKED; kind++)
            hosting->recipes[kind].encoding = ENCODING_BROTLI;
        return hosting;
    }
    g_autoptr(GArray) of_build = gather(archive, dist, true);
    g_autoptr(GArray) all = has_assets(of_build) ? g_array_ref(of_build) : gather(archive, dist, false);
    hosting->is_guess = !has_assets(all);
    for (guint i = 0; i < hosting->mount_count; i++)
        learn_headers(&hosting->mounts[i], all, dist->mounts->pdata[i]);
    learn_compression(hosting, all);
    return hosting;
}

void hosting_free(Hosting *hosting)
{
    for (guint i = 0; i < hosting->mount_count; i++)
        g_array_unref(hosting->mounts[i].headers);
    g_free(hosting->mounts);
    g_free(hosting);
}

Recipe hosting_recipe(const Hosting *hosting, const DistFile *file)
{
    if (file->size_bytes < MAX(hosting->least_compressed_bytes, 1))
        return (Recipe){.encoding = ENCODING_NONE};
    return hosting->recipes[file->mime->kind];
}

Recipe hosting_page_recipe(const Hosting *hosting, const Entry *page, uint64_t size_bytes)
{
    Recipe recorded = recipe_of_entry(page);
    uint64_t least_bytes = MAX(hosting->least_compressed_bytes, SMALL_BYTES);
    bool outgrew = page->body_bytes < least_bytes && size_bytes >= least_bytes;
    return recorded.encoding == ENCODING_NONE && outgrew ? hosting->recipes[KIND_SCRIPT] : recorded;
}

static bool is_version_stamp(const char *query)
{
    return g_regex_match_simple("^(?:(?:(?:v|ver|version|rev|hash|build|t|ts|cb|_)=[^&]*|[0-9a-f.]+)(?:&|\\z))*+\\z",
                                query, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

bool hosting_derives_image(const Archive *archive, const Entry *entry, const DistFile *file)
{
    const char *query = strchr(entry->url, '?');
    if (!query || !query[1] || entry->build_path || !mime_is_image(file->mime))
        return false;
    bool has_other_body = entry->status == 200 && entry->body && entry->body_bytes != file->size_bytes;
    bool redirects = entry->status / 100 == 3 && entry_header(entry, "location");
    /* With no build to compare, other bytes under a mere stamp most likely mean that the dist changed the image. */
    return (has_other_body || redirects) && (archive->build_folder || !is_version_stamp(query + 1));
}
