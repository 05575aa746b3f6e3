#include "proxy/parts.h"

#include "archives/request.h"
#include "base/budget.h"
#include "proxy/amend.h"
#include "proxy/heap.h"
#include "proxy/range.h"
#include "proxy/reply.h"

#include <inttypes.h>

/* Bytes [start, end) of a resource, which an entry has. */
typedef struct {
    uint64_t start, end;
    guint index;
    Range declared; /* its body begins at declared.first */
} Piece;

typedef struct {
    uint64_t total;
    GArray *pieces; /* Piece, in order, and none over another */
} Resource;

struct Parts {
    const Archive *archive;
    Content *contents;
    GHashTable *resources; /* resource_name to Resource */
    Resource **by_entry;
};

static void resource_free(void *data)
{
    Resource *resource = data;
    g_array_unref(resource->pieces);
    g_free(resource);
}

static char *resource_name(const Archive *archive, const Entry *entry, uint64_t total)
{
    g_autofree char *key = request_key(archive, entry->method, entry->url);
    const char *validator = entry_header(entry, "etag");
    if (!validator)
        validator = entry_header(entry, "last-modified");
    return g_strdup_printf("%" PRIu64 " %s %s", total, validator ? validator : "", key);
}

static Resource *resource_of(Parts *parts, const Entry *entry, uint64_t total)
{
    g_autofree char *name = resource_name(parts->archive, entry, total);
    Resource *resource = g_hash_table_lookup(parts->resources, name);
    if (!resource) {
        resource = g_new(Resource, 1);
        *resource = (Resource){total, g_array_new(false, false, sizeof(Piece))};
        g_hash_table_insert(parts->resources, g_steal_pointer(&name), resource);
    }
    return resource;
}

static void add_piece(Resource *resource, const Entry *entry, guint index, Range range)
{
    Piece piece = {range.first, range.first + entry->body_bytes, index, range};
    if (entry->body && entry->body_bytes && piece.end <= range.last + 1)
        g_array_append_val(resource->pieces, piece);
}

static Resource *add_partial(Parts *parts, const Entry *entry, guint index, Range range)
{
    /* The range counts encoded bytes and the body is decoded, so only the whole is of use. */
    bool is_whole = range.first == 0 && range.last + 1 == range.total && !entry->stays_open;
    if (entry->encoding)
        range = (Range){0, entry->body_bytes - 1, is_whole ? entry->body_bytes : RANGE_UNKNOWN};
    Resource *resource = resource_of(parts, entry, range.total);
    if (!entry->encoding || is_whole)
        add_piece(resource, entry, index, range);
    return resource;
}

static int earlier_first(const void *left, const void *right)
{
    const Piece *a = left, *b = right;
    return a->start != b->start ? (a->start < b->start ? -1 : 1) : (a->end < b->end) - (a->end > b->end);
}

static void trim_overlaps(G_GNUC_UNUSED void *name, void *resource, G_GNUC_UNUSED void *context)
{
    GArray *pieces = ((Resource *)resource)->pieces;
    g_array_sort(pieces, earlier_first);
    guint kept = 0;
    uint64_t covered = 0;
    for (guint i = 0; i < pieces->len; i++) {
        Piece piece = g_array_index(pieces, Piece, i);
        if (piece.end <= covered)
            continue;
        piece.start = MAX(piece.start, covered);
        covered = piece.end;
        g_array_index(pieces, Piece, kept++) = piece;
    }
    g_array_set_size(pieces, kept);
}

/* A URL that was fetched by range may also have been fetched whole. */
static void add_relative(Parts *parts, GHashTable *by_url, guint index)
{
    const Entry *entry = parts->archive->entries->pdata[index];
    if (!g_str_equal(entry->method, "GET") || entry->status != 200)
        return;
    Resource *ranged = g_hash_table_lookup(by_url, entry->url);
    if (ranged && !entry->stays_open && entry->body_bytes == ranged->total)
        add_piece(resource_of(parts, entry, ranged->total), entry, index, (Range){0, ranged->total - 1, ranged->total});
}

Parts *parts_new(const Archive *archive, Content *contents)
{
    Parts *parts = g_new(Parts, 1);
    *parts = (Parts){archive, contents, g_hash_table_new_full(text_hash, g_str_equal, g_free, resource_free),
                     g_new0(Resource *, archive->entries->len)};
    g_autoptr(GHashTable) by_url = g_hash_table_new(text_hash, g_str_equal);
    for (guint i = 0; i < archive->entries->len; i++) {
        const Entry *entry = archive->entries->pdata[i];
        Range range;
        if (entry->status == 206 && g_str_equal(entry->method, "GET") &&
            range_given(entry_header(entry, "content-range"), &range)) {
            parts->by_entry[i] = add_partial(parts, entry, i, range);
            g_hash_table_insert(by_url, entry->url, parts->by_entry[i]);
        }
    }
    for (guint i = 0; i < archive->entries->len; i++)
        add_relative(parts, by_url, i);
    g_hash_table_foreach(parts->resources, trim_overlaps, NULL);
    return parts;
}

void parts_free(Parts *parts)
{
    g_hash_table_unref(parts->resources);
    g_free(parts->by_entry);
    g_free(parts);
}

bool parts_has(const Parts *parts, guint index)
{
    return parts->by_entry[index] != NULL;
}

/* The pieces that hold the start of `range` with no hole; `count` is 0 if its first byte is not held. */
static const Piece *find_run(const Resource *resource, Range range, guint *count)
{
    const Piece *pieces = (const Piece *)(void *)resource->pieces->data;
    guint low = 0, high = resource->pieces->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (pieces[middle].end <= range.first)
            low = middle + 1;
        else
            high = middle;
    }
    *count = 0;
    for (uint64_t next = range.first;
         next <= range.last && low + *count < resource->pieces->len && pieces[low + *count].start <= next; ++*count)
        next = pieces[low + *count].end;
    return *count ? pieces + low : NULL;
}

static GBytes *read_piece(const Parts *parts, const Piece *piece, Range range, BodyStore *store, Job *job,
                          GError **error)
{
    Body *body = content_body(&parts->contents[piece->index], ENCODING_NONE, store, parts->archive, job, error);
    g_autoptr(GBytes) bytes = body ? body_store_read(store, body, error) : NULL;
    if (!bytes)
        return NULL;
    if (g_bytes_get_size(bytes) != piece->end - piece->declared.first) {
        error_set(error, "a recorded range is not of the size that the archive gives; record again");
        return NULL;
    }
    uint64_t start = MAX(piece->start, range.first), end = MIN(piece->end, range.last + 1);
    return g_bytes_new_from_bytes(bytes, start - piece->declared.first, end - start);
}

static GBytes *read_run(const Parts *parts, const Piece *run, guint count, Range range, BodyStore *store, Job *job,
                        GError **error)
{
    if (count == 1)
        return read_piece(parts, run, range, store, job, error);
    uint64_t size_bytes = MIN(run[count - 1].end, range.last + 1) - range.first;
    /* GLib rounds the size up to a power of two. */
    if (!heap_check(size_bytes, 2, error))
        return NULL;
    g_autoptr(GString) joined = g_string_sized_new(size_bytes);
    for (guint i = 0; i < count; i++) {
        g_autoptr(GBytes) bytes = read_piece(parts, &run[i], range, store, job, error);
        if (!bytes)
            return NULL;
        g_string_append_len(joined, g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));
    }
    return heap_count(g_string_free_to_bytes(g_steal_pointer(&joined)));
}

static bool miss(SiteResponse *response)
{
    site_response_clear(response);
    reply_bare(response, SOURCE_MISS, 404);
    return true;
}

static void describe_whole(SiteResponse *response, uint64_t total)
{
    g_autofree char *length = g_strdup_printf("%" PRIu64, total);
    response->status = 200;
    amend_header(response, "content-range", NULL);
    amend_header(response, "content-length", length);
}

bool parts_answer(const Parts *parts, guint index, const SiteRequest *request, BodyStore *store, SiteResponse *response,
                  GError **error)
{
    const Resource *resource = parts->by_entry[index];
    Range range;
    RangeKind kind = range_asked(request, resource->total, &range);
    if (kind == RANGE_BEYOND) {
        range_refuse(response, resource->total);
        return true;
    }
    if (g_str_equal(request->method, "HEAD") && resource->total != RANGE_UNKNOWN) {
        describe_whole(response, resource->total);
        return true;
    }
    guint count;
    const Piece *run = find_run(resource, range, &count);
    if (!run)
        return miss(response);
    const Entry *first = parts->archive->entries->pdata[run->index];
    uint64_t held_last = MIN(run[count - 1].end - 1, range.last);
    /* The very range that was still arriving when the recording ended. */
    response->stays_open = held_last < range.last && kind != RANGE_WHOLE && first->stays_open &&
                           run->declared.first == range.first && run->declared.last == range.last;
    if (held_last < range.last && !response->stays_open) {
        /* A server may cut an open range short, and the client then asks for the rest. */
        if (kind != RANGE_OPEN)
            return miss(response);
        range.last = held_last;
    }
    if (held_last - range.first >= HEAP_MAX_BYTES)
        return miss(response);
    Job job = {0};
    g_autoptr(GBytes) body = read_run(parts, run, count, range, store, &job, error);
    if (!body)
        return false;
    response->compressed_now = job.was_slow;
    response->pauses = (const Pause *)(void *)first->pauses->data;
    response->pause_count = first->pauses->len;
    range_send(response, range, body);
    if (kind == RANGE_WHOLE)
        describe_whole(response, resource->total);
    return true;
}
