#include "harness/coverage/rows.h"

#include "base/url.h"
#include "modules/coverage/takes.h"

#include <math.h>

static const char *const timing_keys[] = {"ran-before", "fetched-before", "deferred"};

Cut rows_lead_cut(Cut cut)
{
    return cut == CUT_AUTO ? CUT_LCP : cut;
}

/* With no charset named, Chrome reads a classic script or a sheet as one character for each byte. */
uint32_t rows_byte_at(const Chunk *chunk, const CoverageFile *file, uint32_t offset_units)
{
    return file->size_units == chunk->size_units ? chunk_byte_at_offset(chunk, offset_units)
                                                 : MIN(offset_units, chunk->size_bytes);
}

static bool is_same_text(const Chunk *chunk, const CoverageFile *file)
{
    return !file->size_units || file->size_units == chunk->size_units || file->size_units == chunk->size_bytes;
}

void sizes_add(Sizes *sum, const Sizes *more)
{
    sum->total_bytes += more->total_bytes;
    sum->cold_bytes += more->cold_bytes;
    for (Moment moment = 0; moment < MOMENT_COUNT; moment++)
        sum->run_bytes[moment] += more->run_bytes[moment];
}

static void loaded_free(void *data)
{
    Loaded *loaded = data;
    g_free(loaded->name);
    g_ptr_array_unref(loaded->files);
    g_free(loaded);
}

static const Chunk *find_chunk(Rows *rows, const Study *study, const CoverageFile *file, Match *match)
{
    ChunkKind kind = file->is_sheet ? CHUNK_STYLE : CHUNK_SCRIPT;
    if (!file->is_inline && !study->is_served)
        return catalog_by_url(study->catalog, file->url, match);
    if (!file->text || g_bytes_get_size(file->text) > CHUNK_MAX_BYTES)
        return NULL;
    if (!file->is_inline)
        return catalog_by_text(study->catalog, file->url, kind, file->text, match);
    guint number = 1 + (file->is_sheet ? rows->inline_sheets++ : rows->inline_scripts++);
    g_autofree char *name = g_strdup_printf("(inline %s %u)", file->is_sheet ? "style" : "script", number);
    Chunk *chunk = chunk_new(name, kind, file->text, NULL, rows->inline_sources);
    g_ptr_array_add(rows->inline_chunks, chunk);
    return chunk;
}

char *rows_name_for_reader(const Study *study, const char *name)
{
    if (!g_str_has_prefix(name, "https://") && !g_str_has_prefix(name, "http://"))
        return g_strdup(name);
    g_autofree char *plain = url_for_message(name);
    return study->redact(study->data, plain);
}

/* A real site's own scripts count even where no local build explains them. */
static bool is_own(const Study *study, const Load *load, const CoverageFile *file, Match match)
{
    g_autofree char *origin = url_origin(file->url), *page_origin = url_origin(load->final_url);
    return file->is_inline || (match != MATCH_NONE && match != MATCH_RECORDED) ||
           (study->is_served && g_strcmp0(origin, page_origin) == 0);
}

static void gather(Rows *rows, const Study *study, const Coverage *coverage, const Load *load)
{
    g_autoptr(GHashTable) by_chunk = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < coverage->files->len; i++) {
        const CoverageFile *file = coverage->files->pdata[i];
        Match match = MATCH_NONE;
        const Chunk *chunk = find_chunk(rows, study, file, &match);
        if (!chunk || !is_same_text(chunk, file)) {
            if (file->size_units && !file->is_inline)
                g_ptr_array_add(rows->unread, rows_name_for_reader(study, file->url));
            rows->lacks_own |= chunk && is_own(study, load, file, match);
            continue;
        }
        Loaded *loaded = g_hash_table_lookup(by_chunk, chunk);
        if (!loaded) {
            loaded = g_new(Loaded, 1);
            *loaded = (Loaded){.chunk = chunk,
                               .name = rows_name_for_reader(study, chunk->name),
                               .match = match,
                               .is_own = is_own(study, load, file, match),
                               .is_inline = file->is_inline,
                               .files = g_ptr_array_new()};
            g_hash_table_insert(by_chunk, (void *)chunk, loaded);
            g_ptr_array_add(chunk->kind == CHUNK_STYLE ? rows->sheets : rows->scripts, loaded);
        }
        g_ptr_array_add(loaded->files, (void *)file);
    }
}

static Takes *takes_of(const Loaded *loaded)
{
    Takes *takes = takes_new();
    for (guint i = 0; i < loaded->files->len; i++) {
        const CoverageFile *file = loaded->files->pdata[i];
        for (guint j = 0; j < file->ranges->len; j++) {
            const CoverageRange *range = &g_array_index(file->ranges, CoverageRange, j);
            Stretch bytes = {rows_byte_at(loaded->chunk, file, range->start),
                             rows_byte_at(loaded->chunk, file, range->end)};
            if (range->is_function)
                takes_add_function(takes, bytes, range->is_named, range->has_run, range->taken_ms);
            else
                takes_add_block(takes, bytes, range->has_run);
        }
    }
    return takes;
}

/* An import() just before the paint costs it nothing. One that the markup asks for has shared the link from the start.
 */
bool rows_came_before(const Rows *rows, const Loaded *loaded)
{
    double lead_ms = rows->moments_ms[AT_LEAD];
    for (guint i = 0; i < loaded->files->len; i++) {
        const CoverageFile *file = loaded->files->pdata[i];
        if (file->is_inline ||
            (!file->is_prefetch && (file->is_in_markup ? file->asked_ms : file->arrived_ms) <= lead_ms))
            return true;
    }
    return false;
}

static void count_script(Rows *rows, Loaded *loaded)
{
    const Chunk *chunk = loaded->chunk;
    guint parts = chunk->sources->len + 1;
    g_autoptr(Takes) takes = takes_of(loaded);
    g_autofree uint64_t *run = g_new0(uint64_t, (size_t)parts * MOMENT_COUNT);
    loaded->timing = rows_came_before(rows, loaded) ? FETCHED_BEFORE : DEFERRED;
    for (Moment moment = 0; moment < MOMENT_COUNT; moment++) {
        g_autoptr(GArray) stretches = takes_until(takes, rows->moments_ms[moment]);
        for (guint i = 0; i < stretches->len; i++) {
            Stretch stretch = g_array_index(stretches, Stretch, i);
            chunk_count(chunk, stretch.start, stretch.end, run + (size_t)parts * moment);
        }
        if (moment == AT_LEAD && stretches->len)
            loaded->timing = RAN_BEFORE;
    }
    for (guint i = 0; i < parts; i++) {
        const ChunkSource *part = i + 1 < parts ? &g_array_index(chunk->sources, ChunkSource, i) : NULL;
        ModuleRow row = {
            loaded, part ? part->source : NULL, {.total_bytes = part ? part->size_bytes : chunk->unmapped_bytes}};
        for (Moment moment = 0; moment < MOMENT_COUNT; moment++)
            row.sizes.run_bytes[moment] = run[(size_t)parts * moment + i];
        row.sizes.cold_bytes = loaded->timing == DEFERRED ? 0 : row.sizes.total_bytes - row.sizes.run_bytes[AT_LEAD];
        sizes_add(&loaded->sizes, &row.sizes);
        if (loaded->is_own && (row.sizes.total_bytes || parts == 1))
            g_ptr_array_add(rows->rows, g_memdup2(&row, sizeof row));
    }
}

static int largest_first(const void *a, const void *b)
{
    uint64_t one = (*(ModuleRow *const *)a)->sizes.total_bytes, other = (*(ModuleRow *const *)b)->sizes.total_bytes;
    return (one < other) - (one > other);
}

static void free_chunk(void *chunk)
{
    chunk_free(chunk);
}

Rows *rows_new(const Study *study, const Coverage *coverage, const Load *load)
{
    Rows *rows = g_new(Rows, 1);
    *rows = (Rows){.moments_ms = {[AT_PAINT] = coverage_cut_ms(coverage, study->cut),
                                  [AT_LCP] = coverage->lcp_ms,
                                  [AT_SETTLE] = INFINITY,
                                  [AT_LEAD] = coverage_cut_ms(coverage, rows_lead_cut(study->cut))},
                   .scripts = g_ptr_array_new_with_free_func(loaded_free),
                   .sheets = g_ptr_array_new_with_free_func(loaded_free),
                   .rows = g_ptr_array_new_with_free_func(g_free),
                   .unread = g_ptr_array_new_with_free_func(g_free),
                   .inline_chunks = g_ptr_array_new_with_free_func(free_chunk),
                   .inline_sources = sources_new()};
    gather(rows, study, coverage, load);
    for (guint i = 0; i < rows->scripts->len; i++)
        count_script(rows, rows->scripts->pdata[i]);
    g_ptr_array_sort(rows->rows, largest_first);
    return rows;
}

void rows_free(Rows *rows)
{
    g_ptr_array_unref(rows->scripts);
    g_ptr_array_unref(rows->sheets);
    g_ptr_array_unref(rows->rows);
    g_ptr_array_unref(rows->unread);
    g_ptr_array_unref(rows->inline_chunks);
    sources_free(rows->inline_sources);
    g_free(rows);
}

json_t *sizes_to_json(json_t *object, const Sizes *sizes)
{
    const uint64_t *run = sizes->run_bytes;
    double total = (double)MAX(sizes->total_bytes, 1);
    json_object_update_new(object, json_pack("{sI sI sI sI sI so so}", "totalBytes", (json_int_t)sizes->total_bytes,
                                             "paintBytes", (json_int_t)run[AT_PAINT], "lcpBytes",
                                             (json_int_t)run[AT_LCP], "settleBytes", (json_int_t)run[AT_SETTLE],
                                             "coldBytes", (json_int_t)sizes->cold_bytes, "paintRatio",
                                             json_from_number((double)run[AT_PAINT] / total), "settleRatio",
                                             json_from_number((double)run[AT_SETTLE] / total)));
    return object;
}

const char *rows_why_no_map(const Loaded *loaded)
{
    if (loaded->chunk->map_state == MAP_USED)
        return NULL;
    return loaded->is_inline                        ? "it is part of the page's HTML"
           : loaded->match == MATCH_DIFFERENT_BUILD ? "the local build has other content under this name"
           : loaded->match == MATCH_NONE || loaded->match == MATCH_RECORDED ? "it is not a file of the build"
                                                                            : loaded->chunk->map_problem;
}

json_t *rows_chunk_json(const Loaded *loaded)
{
    return sizes_to_json(json_pack("{so sb ss ss so ss}", "file", json_from_text(loaded->name), "inline",
                                   loaded->is_inline, "match", match_key(loaded->match), "map",
                                   map_state_key(loaded->chunk->map_state), "reason",
                                   json_from_text(rows_why_no_map(loaded)), "timing", timing_keys[loaded->timing]),
                         &loaded->sizes);
}

json_t *rows_row_json(const ModuleRow *row)
{
    const SourceFile *source = row->source;
    const char *chunk = row->loaded->name, *reason = rows_why_no_map(row->loaded);
    g_autofree char *name = source   ? g_strdup(source->name)
                            : reason ? g_strdup(chunk)
                                     : g_strdup_printf("(unmapped in %s)", chunk);
    const char *kind = source ? "module" : reason ? "chunk" : "unmapped";
    return sizes_to_json(json_pack("{so ss so so sb ss so*}", "source", json_from_text(name), "kind", kind, "chunk",
                                   json_from_text(chunk), "package", json_from_text(source ? source->package : NULL),
                                   "framework", source && source->is_runtime, "timing",
                                   timing_keys[row->loaded->timing], "reason", reason ? json_from_text(reason) : NULL),
                         &row->sizes);
}
