#include "modules/maps/runs.h"

#include "modules/maps/positions.h"

#include <string.h>

enum {
    /* Tools that touch a chunk after its map was made leave a few mappings astray, and so do people. */
    MIN_MISFITS = 50,
    MAX_OUTSIDE_PERCENT = 2,
    MAX_MID_WORD_PERCENT = 20,
    /* Two mappings this close show that a source is mapped token by token. More than MAX_TAIL_BYTES after its last
     * token is then the code of a module that has no mappings, such as JSON. */
    TOKEN_UNITS = 8,
    MAX_TAIL_BYTES = 64,
};

typedef struct {
    guint outside, named, mid_word; /* the last is of those that are named */
    bool cuts_off_source;           /* the text ends in one source, and the map goes on to another */
} Misfits;

static bool is_word(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '$';
}

static int64_t offset_of(const Positions *positions, const Segment *segment)
{
    return positions_offset(positions, (uint32_t)segment->line, (uint32_t)segment->column);
}

static Misfits count_misfits(const Positions *positions, const SourceMap *map)
{
    Misfits misfits = {0};
    const char *text = positions->text.start;
    int64_t previous = 0, previous_step = 0;
    int32_t inside = MAP_NONE;
    for (guint i = 0; i < map->segments->len; i++) {
        const Segment *segment = &g_array_index(map->segments, Segment, i);
        if (segment->source == MAP_NONE)
            continue;
        int64_t offset = offset_of(positions, segment), step = offset - previous;
        if (offset < 0) {
            misfits.outside++;
            misfits.cuts_off_source |= inside != MAP_NONE && segment->source != inside;
            continue;
        }
        inside = segment->source;
        misfits.named += segment->name != MAP_NONE;
        /* Only a name promises the start of a word, and not in a map that has a mapping every so many characters. */
        if (segment->name != MAP_NONE && step > 1 && step != previous_step && offset < positions->size_units) {
            uint32_t byte = positions_byte(positions, (uint32_t)offset);
            misfits.mid_word += is_word(text[byte - 1]) && byte < positions->text.length && is_word(text[byte]);
        }
        previous = offset;
        previous_step = step;
    }
    return misfits;
}

static bool check_fit(Misfits misfits, guint count, GError **error)
{
    if ((misfits.outside >= MIN_MISFITS || misfits.cuts_off_source) &&
        misfits.outside * 100ULL > (uint64_t)count * MAX_OUTSIDE_PERCENT)
        return error_set(error, "%u of its %u mappings lie beyond the text", misfits.outside, count);
    if (misfits.mid_word >= MIN_MISFITS && misfits.mid_word * 100ULL > (uint64_t)misfits.named * MAX_MID_WORD_PERCENT)
        return error_set(error, "%u of its %u names start in the middle of a word", misfits.mid_word, misfits.named);
    return true;
}

typedef struct {
    Chunk *chunk;
    const Positions *positions;
    uint32_t code_end, done; /* bytes */
    const SourceMap *map;
    const char *map_path;
    Sources *sources;
    const SourceFile **files; /* for each of the map's sources, once it is needed */
    GHashTable *indexes;      /* a SourceFile to its index in the chunk */
} Cutter;

/* Gives `file`, or none, the bytes that are left before `end`. */
static void extend(Cutter *cutter, const SourceFile *file, uint32_t end)
{
    Chunk *chunk = cutter->chunk;
    if (end <= cutter->done)
        return;
    ChunkRun run = {cutter->done, end, CHUNK_UNMAPPED};
    cutter->done = end;
    if (file) {
        const guint *index = g_hash_table_lookup(cutter->indexes, file);
        run.source = (int32_t)(index ? *index : chunk->sources->len);
        if (!index) {
            g_hash_table_insert(cutter->indexes, (void *)file, g_memdup2(&chunk->sources->len, sizeof(guint)));
            g_array_append_vals(chunk->sources, &(ChunkSource){.source = file}, 1);
        }
        g_array_index(chunk->sources, ChunkSource, run.source).size_bytes += end - run.start;
    } else {
        chunk->unmapped_bytes += end - run.start;
    }
    ChunkRun *last = chunk->runs->len ? &g_array_index(chunk->runs, ChunkRun, chunk->runs->len - 1) : NULL;
    if (last && last->source == run.source)
        last->end = end;
    else
        g_array_append_val(chunk->runs, run);
}

static const SourceFile *file_of(Cutter *cutter, int32_t source)
{
    const char *url = source == MAP_NONE ? NULL : g_array_index(cutter->map->sources, MapSource, source).url;
    if (url && !cutter->files[source])
        cutter->files[source] = sources_add(cutter->sources, cutter->map_path, url);
    return url ? cutter->files[source] : NULL;
}

static uint32_t byte_of(const Cutter *cutter, int64_t offset_units)
{
    uint32_t byte = positions_byte(cutter->positions, (uint32_t)offset_units);
    return MIN(byte, cutter->code_end);
}

/* The end of the string, regular expression or word at `at`, within `end`. */
static uint32_t token_end(const char *text, uint32_t at, uint32_t end)
{
    char first = text[at++];
    if (first != '"' && first != '\'' && first != '`' && first != '/') {
        while (at < end && (is_word(text[at]) || text[at] & 0x80))
            at++;
        return at;
    }
    for (bool is_in_class = false; at < end && (is_in_class || text[at] != first); at += text[at] == '\\' ? 2 : 1)
        is_in_class = first == '/' && text[at] != ']' && (is_in_class || text[at] == '[');
    return MIN(at + 1, end);
}

static bool maps_tokens(const Segment *first, const Segment *last)
{
    for (const Segment *at = first; at < last; at++)
        if (at[1].line == at->line && at[1].column > at->column && at[1].column - at->column <= TOKEN_UNITS)
            return true;
    return false;
}

/* Whether the text at `at` goes straight into a long bracket, as a library's wrapper does that has lost its mappings.
 */
static bool opens_body(const char *text, uint32_t at, uint32_t end)
{
    int depth = 0;
    for (uint32_t count = 0; at < end && count < MAX_TAIL_BYTES; count++) {
        char c = text[at];
        depth += (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}');
        if (depth < 0 || (!depth && (c == ',' || c == ';' || c == '}')))
            return false;
        at = c == '"' || c == '\'' || c == '`' ? token_end(text, at, end) : at + 1;
    }
    return depth > 0;
}

/* The mappings from `first` to `last` are of one source, and `next` is the one that follows, or NULL. All between them
 * is that source's, as are the indentation before them and the rest of the last one's line. */
static void add_stretch(Cutter *cutter, const Segment *first, const Segment *last, const Segment *next)
{
    const Positions *positions = cutter->positions;
    const char *text = positions->text.start;
    uint32_t start = byte_of(cutter, offset_of(positions, first)), tail = byte_of(cutter, offset_of(positions, last));
    while (start > cutter->done && (text[start - 1] == ' ' || text[start - 1] == '\t'))
        start--;
    int64_t end_units = positions_offset(positions, (uint32_t)last->line + 1, 0);
    if (next && next->line == last->line)
        end_units = offset_of(positions, next);
    uint32_t end = end_units < 0 ? cutter->code_end : byte_of(cutter, end_units);
    if (cutter->chunk->kind == CHUNK_SCRIPT && last->column && end - tail > MAX_TAIL_BYTES &&
        maps_tokens(first, last) && !opens_body(text, tail, end)) {
        uint32_t own_end = token_end(text, tail, end);
        end = end - own_end > MAX_TAIL_BYTES ? own_end : end;
    }
    extend(cutter, NULL, start);
    extend(cutter, file_of(cutter, first->source), end);
}

static void add_stretches(Cutter *cutter)
{
    const Segment *first = NULL, *last = NULL;
    for (guint i = 0; i < cutter->map->segments->len; i++) {
        const Segment *segment = &g_array_index(cutter->map->segments, Segment, i);
        if (offset_of(cutter->positions, segment) < 0)
            continue;
        if (first && segment->source != first->source) {
            add_stretch(cutter, first, last, segment);
            first = NULL;
        }
        first = first ? first : segment;
        last = segment;
    }
    if (first)
        add_stretch(cutter, first, last, NULL);
}

/* Of several mappings at one place the last counts, unless only an earlier one has a name. */
static void keep_origins(Cutter *cutter)
{
    const SourceMap *map = cutter->map;
    GArray *origins = g_array_sized_new(FALSE, FALSE, sizeof(ChunkOrigin), map->segments->len);
    for (guint i = 0; i < map->segments->len; i++) {
        const Segment *segment = &g_array_index(map->segments, Segment, i);
        int64_t offset = offset_of(cutter->positions, segment);
        if (offset < 0)
            continue;
        ChunkOrigin origin = {
            file_of(cutter, segment->source), segment->name == MAP_NONE ? NULL : map->names->pdata[segment->name],
            byte_of(cutter, offset),          segment->original_line,
            segment->original_column,         segment->source};
        ChunkOrigin *last = origins->len ? &g_array_index(origins, ChunkOrigin, origins->len - 1) : NULL;
        if (!last || last->byte != origin.byte)
            g_array_append_val(origins, origin);
        else if (origin.name || !last->name)
            *last = origin;
    }
    cutter->chunk->origins = origins;
    cutter->chunk->origin_names = g_ptr_array_ref(map->names);
}

bool runs_cut(Chunk *chunk, uint32_t code_end, const SourceMap *map, const char *map_path, Sources *sources,
              GError **error)
{
    g_autoptr(GHashTable) indexes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autofree const SourceFile **files = g_new0(const SourceFile *, map ? map->sources->len + 1 : 1);
    Cutter cutter = {chunk, chunk->positions, code_end, 0, map, map_path, sources, files, indexes};
    if (map) {
        Misfits misfits = count_misfits(chunk->positions, map);
        /* Bundlers differ on what ends a line. */
        g_autoptr(Positions) by_lf =
            chunk->positions->has_odd_breaks ? positions_new(chunk->positions->text, BREAKS_LF) : NULL;
        Misfits other = by_lf ? count_misfits(by_lf, map) : misfits;
        if (other.outside + other.mid_word < misfits.outside + misfits.mid_word) {
            cutter.positions = by_lf;
            misfits = other;
        }
        if (!check_fit(misfits, map->segments->len, error))
            return false;
        add_stretches(&cutter);
        if (sources_keeps_origins(sources))
            keep_origins(&cutter);
    }
    extend(&cutter, NULL, chunk->size_bytes);
    return true;
}
