#include "modules/maps/map.h"

#include "base/json.h"
#include "modules/maps/mappings.h"

#include <math.h>
#include <string.h>

enum { MAX_NESTED_INDEXES = 4 };

typedef enum {
    VERSION,
    FILE_NAME,
    SOURCE_ROOT,
    SOURCES,
    SOURCES_CONTENT,
    NAMES,
    MAPPINGS,
    IGNORE_LIST,
    DEBUG_ID,
    OLD_DEBUG_ID,
    SECTIONS,
    OFFSET,
    SECTION_MAP,
    LINE,
    COLUMN,
    KEY_COUNT
} Key;

static const char *const keys[KEY_COUNT] = {"version",  "file",     "sourceRoot", "sources", "sourcesContent",
                                            "names",    "mappings", "ignoreList", "debugId", "debug_id",
                                            "sections", "offset",   "map",        "line",    "column"};

/* The text of an object's members; empty for those that are absent or null. */
typedef struct {
    Span of[KEY_COUNT];
} Members;

typedef struct {
    SourceMap *map;
    int64_t last_mapped; /* the place() of the last mapping so far, or -1 */
    size_t url_bytes;
    const char *text;
    guint next_content; /* the source that it is of */
} Parser;

static int64_t place(int32_t line, int32_t column)
{
    return (int64_t)line << 32 | column;
}

static bool opens_with(Span value, char bracket)
{
    return value.length && *value.start == bracket;
}

static bool read_members(Span object, Members *members, GError **error)
{
    *members = (Members){0};
    Span rest = outline_inside(object, '{');
    Outlined member;
    OutlineStep step;
    while ((step = outline_member(&rest, &member)) == OUTLINE_VALUE)
        for (Key key = 0; key < KEY_COUNT; key++)
            if (span_is(member.key, keys[key]))
                members->of[key] = span_is(member.text, "null") ? (Span){0} : member.text;
    return step == OUTLINE_END || error_set(error, "it is not well-formed JSON");
}

/* `bracket` is how the value has to open. */
static bool check_member(const Members *members, Key key, char bracket, bool is_needed, GError **error)
{
    if (!members->of[key].length)
        return !is_needed || error_set(error, "\"%s\" is missing", keys[key]);
    const char *kind = bracket == '"' ? "a string" : bracket == '[' ? "a list" : "an object";
    return opens_with(members->of[key], bracket) || error_set(error, "\"%s\" is not %s", keys[key], kind);
}

json_t *map_read_string(Span value)
{
    if (!opens_with(value, '"'))
        return NULL;
    g_autofree char *valid = g_utf8_make_valid(value.start, (gssize)value.length);
    return json_parse_from_script(valid, JSON_DECODE_ANY, NULL);
}

/* NULL unless it is a string. The NUL with which bundlers mark a virtual module is left out. */
static char *read_string(Span value)
{
    if (!opens_with(value, '"'))
        return NULL;
    if (!memchr(value.start, '\\', value.length))
        return g_utf8_make_valid(value.start + 1, (gssize)value.length - 2);
    g_autoptr(json_t) string = map_read_string(value);
    if (!string)
        return NULL;
    const char *decoded = json_string_value(string);
    size_t length = json_string_length(string);
    char *text = g_malloc0(length + 1), *end = text;
    for (size_t i = 0; i < length; i++)
        if (decoded[i])
            *end++ = decoded[i];
    return text;
}

/* MAP_NONE unless it is a whole number from 0 up that fits. */
static int32_t read_index(Span value)
{
    if (!value.length || !g_ascii_isdigit(*value.start))
        return MAP_NONE;
    g_autoptr(json_t) json = json_loadb(value.start, value.length, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, NULL);
    double number = json_real_value(json);
    return json && number == floor(number) && number <= INT32_MAX ? (int32_t)number : MAP_NONE;
}

typedef struct {
    Parser *parser;
    const char *root;
    guint first_source;
} Listing;

/* NULL if it took the item; else what is wrong with it. */
typedef const char *ItemReader(const Listing *listing, Span item);

static const char *read_source(const Listing *listing, Span item)
{
    g_autofree char *url = read_string(item);
    if (!url && !span_is(item, "null"))
        return "is neither a string nor null";
    const char *root = listing->root, *slash = *root && !g_str_has_suffix(root, "/") ? "/" : "";
    listing->parser->url_bytes += strlen(root) + item.length;
    if (listing->parser->url_bytes > MAP_MAX_BYTES || listing->parser->map->sources->len == MAP_MAX_ITEMS)
        return "is past the limit on sources";
    MapSource source = {.url = url ? g_strconcat(root, slash, url, NULL) : NULL};
    g_array_append_val(listing->parser->map->sources, source);
    return NULL;
}

static const char *read_content(const Listing *listing, Span item)
{
    Parser *parser = listing->parser;
    if (parser->next_content < parser->map->sources->len) {
        MapSource *source = &g_array_index(parser->map->sources, MapSource, parser->next_content++);
        source->content_start = (uint32_t)(item.start - parser->text);
        source->content_length = (uint32_t)item.length;
    }
    return opens_with(item, '"') || span_is(item, "null") ? NULL : "is neither a string nor null";
}

static const char *read_name(const Listing *listing, Span item)
{
    if (listing->parser->map->names->len == MAP_MAX_ITEMS)
        return "is past the limit on names";
    char *name = read_string(item);
    if (!name)
        return "is not a string";
    g_ptr_array_add(listing->parser->map->names, name);
    return NULL;
}

static const char *read_ignored(const Listing *listing, Span item)
{
    GArray *sources = listing->parser->map->sources;
    int32_t index = read_index(item);
    if (index == MAP_NONE)
        return "is not a whole number from 0 up";
    if ((guint)index >= sources->len - listing->first_source)
        return "is past the end of \"sources\"";
    g_array_index(sources, MapSource, listing->first_source + (guint)index).is_ignored = true;
    return NULL;
}

static bool read_list(const Listing *listing, const Members *members, Key key, ItemReader *read, GError **error)
{
    if (!check_member(members, key, '[', key == SOURCES, error))
        return false;
    Span rest = outline_inside(members->of[key], '[');
    Outlined item;
    OutlineStep step;
    for (size_t i = 0; (step = outline_item(&rest, &item)) == OUTLINE_VALUE; i++) {
        const char *fault = read(listing, item.text);
        if (fault)
            return error_set(error, "%s[%zu] %s", keys[key], i, fault);
    }
    return step == OUTLINE_END || error_set(error, "\"%s\" is not well-formed JSON", keys[key]);
}

static bool read_plain(Parser *parser, const Members *members, int32_t line, int32_t column, GError **error)
{
    SourceMap *map = parser->map;
    Origin origin = {line, column, map->sources->len, map->names->len};
    g_autofree char *root = read_string(members->of[SOURCE_ROOT]);
    Listing listing = {parser, root ? root : "", origin.first_source};
    parser->next_content = origin.first_source;
    if (!check_member(members, MAPPINGS, '"', true, error) || !check_member(members, SOURCE_ROOT, '"', false, error) ||
        !read_list(&listing, members, SOURCES, read_source, error) ||
        !read_list(&listing, members, SOURCES_CONTENT, read_content, error) ||
        !read_list(&listing, members, NAMES, read_name, error) ||
        !read_list(&listing, members, IGNORE_LIST, read_ignored, error))
        return false;
    Span text = outline_inside(members->of[MAPPINGS], '"');
    /* Some JSON writers escape '/' or '+'. */
    g_autofree char *unescaped = memchr(text.start, '\\', text.length) ? read_string(members->of[MAPPINGS]) : NULL;
    guint before = map->segments->len;
    if (!mappings_decode(map, unescaped ? (Span){unescaped, strlen(unescaped)} : text, &origin, error))
        return false;
    if (map->segments->len > before) {
        const Segment *last = &g_array_index(map->segments, Segment, map->segments->len - 1);
        parser->last_mapped = place(last->line, last->column);
    }
    return true;
}

/* Moves `start` from an index map's place to that of its section. */
static bool read_offset(const Members *section, Segment *start, GError **error)
{
    Members offset;
    if (!check_member(section, OFFSET, '{', true, error) || !read_members(section->of[OFFSET], &offset, error))
        return false;
    int64_t line = read_index(offset.of[LINE]), column = read_index(offset.of[COLUMN]);
    Key wrong = line == MAP_NONE ? LINE : COLUMN;
    if (line == MAP_NONE || column == MAP_NONE)
        return error_set(error, "the offset's \"%s\" is %s", keys[wrong],
                         offset.of[wrong].length ? "not a whole number from 0 up" : "missing");
    column += line ? 0 : start->column;
    line += start->line;
    if (line > INT32_MAX || column > INT32_MAX)
        return error_set(error, "the offset has more than 32 bits");
    start->line = (int32_t)line;
    start->column = (int32_t)column;
    return true;
}

/* Reads the section as far as its map's members, and ends the last mapping of the one before. */
static bool open_section(Parser *parser, Span text, Segment *start, Members *map, GError **error)
{
    Members section;
    if (!opens_with(text, '{'))
        return error_set(error, "it is not an object");
    if (!read_members(text, &section, error) || !read_offset(&section, start, error) ||
        !check_member(&section, SECTION_MAP, '{', true, error))
        return false;
    GArray *segments = parser->map->segments;
    const Segment *last = segments->len ? &g_array_index(segments, Segment, segments->len - 1) : NULL;
    int64_t at = place(start->line, start->column);
    if (at <= parser->last_mapped || (last && at < place(last->line, last->column)))
        return error_set(error, "it is out of order, or overlaps the section before");
    g_array_append_val(segments, *start);
    return read_members(section.of[SECTION_MAP], map, error);
}

// NOLINTNEXTLINE(misc-no-recursion): to MAX_NESTED_INDEXES
static bool read_map(Parser *parser, const Members *members, Segment start, int depth, GError **error)
{
    if (read_index(members->of[VERSION]) != 3)
        return error_set(error, "\"version\" is %s", members->of[VERSION].length ? "not the number 3" : "missing");
    if (!check_member(members, FILE_NAME, '"', false, error) || !check_member(members, SECTIONS, '[', false, error))
        return false;
    if (!members->of[SECTIONS].length)
        return read_plain(parser, members, start.line, start.column, error);
    if (members->of[MAPPINGS].length)
        return error_set(error, "it has both \"sections\" and \"mappings\"");
    if (depth == MAX_NESTED_INDEXES)
        return error_set(error, "index maps are nested more than %d deep", MAX_NESTED_INDEXES);
    Span rest = outline_inside(members->of[SECTIONS], '[');
    Outlined item;
    OutlineStep step;
    for (size_t i = 0; (step = outline_item(&rest, &item)) == OUTLINE_VALUE; i++) {
        Members inner;
        Segment inner_start = start;
        if (!open_section(parser, item.text, &inner_start, &inner, error) ||
            !read_map(parser, &inner, inner_start, depth + 1, error)) {
            g_prefix_error(error, "sections[%zu]: ", i);
            return false;
        }
    }
    return step == OUTLINE_END || error_set(error, "\"sections\" is not well-formed JSON");
}

static bool skip_prefix(Span *text, const char *prefix)
{
    size_t length = strlen(prefix);
    if (text->length < length || memcmp(text->start, prefix, length) != 0)
        return false;
    *text = (Span){text->start + length, text->length - length};
    return true;
}

static bool read_top(Span text, Members *members, GError **error)
{
    if (text.length > MAP_MAX_BYTES)
        return error_set(error, "it is larger than %d MB, which is the limit", MAP_MAX_BYTES / 1000000);
    skip_prefix(&text, "\xef\xbb\xbf");
    /* A line that keeps other sites from running the map as a script. */
    if (skip_prefix(&text, ")]}"))
        while (text.length && *text.start != '\n' && *text.start != '\r')
            text = (Span){text.start + 1, text.length - 1};
    if (!text.length)
        return error_set(error, "it is empty");
    const char *end = text.start + text.length;
    Outlined top;
    OutlineStep step = outline_value(&text, &top);
    if (top.text.start == end || *top.text.start != '{')
        return error_set(error, "it is not a JSON object");
    if (step == OUTLINE_CUT_SHORT)
        return error_set(error, "its JSON is cut short");
    if (step != OUTLINE_VALUE || outline_item(&text, &(Outlined){0}) != OUTLINE_END)
        return error_set(error, "it is not well-formed JSON");
    return read_members(top.text, members, error);
}

static void clear_source(void *source)
{
    g_free(((MapSource *)source)->url);
}

SourceMap *map_parse(const char *text, size_t length, GError **error)
{
    g_autoptr(SourceMap) map = g_new0(SourceMap, 1);
    map->sources = g_array_new(FALSE, FALSE, sizeof(MapSource));
    g_array_set_clear_func(map->sources, clear_source);
    map->names = g_ptr_array_new_with_free_func(g_free);
    map->segments = g_array_new(FALSE, FALSE, sizeof(Segment));
    Members members;
    Parser parser = {.map = map, .last_mapped = -1, .text = text};
    if (!read_top((Span){text, length}, &members, error) ||
        !read_map(&parser, &members, (Segment){.source = MAP_NONE, .name = MAP_NONE}, 0, error))
        return NULL;
    g_autofree char *id = read_string(members.of[members.of[DEBUG_ID].length ? DEBUG_ID : OLD_DEBUG_ID]);
    map->debug_id = id && *id ? g_ascii_strdown(id, -1) : NULL;
    return g_steal_pointer(&map);
}

void map_free(SourceMap *map)
{
    if (!map)
        return;
    g_array_unref(map->sources);
    g_ptr_array_unref(map->names);
    g_array_unref(map->segments);
    g_free(map->debug_id);
    g_free(map);
}

const Segment *map_find(const SourceMap *map, int32_t line, int32_t column)
{
    const Segment *segments = (const Segment *)map->segments->data;
    guint low = 0, high = map->segments->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (segments[middle].line < line || (segments[middle].line == line && segments[middle].column <= column))
            low = middle + 1;
        else
            high = middle;
    }
    return low && segments[low - 1].line == line ? &segments[low - 1] : NULL;
}
