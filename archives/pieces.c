#include "archives/pieces.h"

#include "archives/archive.h"
#include "base/log.h"
#include "base/outline.h"

#include <string.h>

enum { SMALL_VALUES = 1000, SMALL_BYTES = 1000 * 1000 };

/* The tree holds these bytes as a string. It starts with a NUL, which no parsed string has. */
typedef struct {
    size_t zero;
    const char *file;
    Span items;
} LongList;

typedef struct {
    const char *file;
    const char *whole_key;
    size_t values, bytes; /* that were made into trees */
} Piece;

static json_t *fail_at(const Piece *piece, const char *place, const char *cause, GError **error)
{
    size_t line = 1;
    const char *start = piece->file;
    for (const char *end; (end = memchr(start, '\n', (size_t)(place - start))); start = end + 1)
        line++;
    g_autofree char *printable = log_printable(cause);
    error_set(error, "line %zu, column %zu: %s", line, (size_t)(place - start), printable);
    return NULL;
}

static json_t *fail_outline(const Piece *piece, Span rest, OutlineStep step, GError **error)
{
    return fail_at(piece, rest.start,
                   step == OUTLINE_CUT_SHORT  ? "it is cut short"
                   : step == OUTLINE_TOO_DEEP ? "it is nested past the limit of 200 levels"
                                              : "it is not JSON",
                   error);
}

G_STATIC_ASSERT(OUTLINE_MAX_DEPTH == 200);

static json_t *parse_whole(Piece *piece, Span text, size_t values, GError **error)
{
    piece->values += values;
    piece->bytes += text.length;
    if (piece->values > PIECES_MAX_TREE_VALUES || piece->bytes > PIECES_MAX_TREE_BYTES) {
        g_autofree char *cause = g_strdup_printf("one item is past the limit of %d values or %d MB",
                                                 PIECES_MAX_TREE_VALUES, PIECES_MAX_TREE_BYTES / 1000000);
        return fail_at(piece, text.start, cause, error);
    }
    json_error_t fault;
    json_t *json = json_loadb(text.start, text.length, JSON_DECODE_ANY, &fault);
    return json ? json : fail_at(piece, text.start + MIN((size_t)fault.position, text.length), fault.text, error);
}

static json_t *defer_list(const Piece *piece, Span text)
{
    LongList list = {.file = piece->file, .items = outline_inside(text, '[')};
    return json_stringn_nocheck((const char *)&list, sizeof list);
}

static bool is_large(const Outlined *value, char bracket)
{
    return *value->text.start == bracket && (value->values > SMALL_VALUES || value->text.length > SMALL_BYTES);
}

typedef json_t *MemberParser(Piece *piece, const Outlined *member, GError **error);

static json_t *parse_members(Piece *piece, Span text, MemberParser *parse, GError **error)
{
    g_autoptr(json_t) object = json_object();
    Span rest = outline_inside(text, '{');
    Outlined member;
    OutlineStep step;
    while ((step = outline_member(&rest, &member)) == OUTLINE_VALUE) {
        g_autoptr(json_t) key = parse_whole(piece, (Span){member.key.start - 1, member.key.length + 2}, 1, error);
        json_t *value = key ? parse(piece, &member, error) : NULL;
        if (!value)
            return NULL;
        json_object_set_new(object, json_string_value(key), value);
    }
    return step == OUTLINE_END ? g_steal_pointer(&object) : fail_outline(piece, rest, step, error);
}

static json_t *parse_inner(Piece *piece, const Outlined *value, GError **error)
{
    return is_large(value, '[') ? defer_list(piece, value->text)
                                : parse_whole(piece, value->text, value->values, error);
}

static json_t *parse_item(Piece *piece, const Outlined *value, GError **error)
{
    return is_large(value, '{') ? parse_members(piece, value->text, parse_inner, error)
                                : parse_inner(piece, value, error);
}

static json_t *parse_top_member(Piece *piece, const Outlined *member, GError **error)
{
    return span_is(member->key, piece->whole_key) ? parse_whole(piece, member->text, member->values, error)
                                                  : parse_item(piece, member, error);
}

/* Each object becomes a struct, which is large even if the object is empty. A brace within a string counts too. */
static bool has_too_many_objects(Span text)
{
    size_t count = 0;
    for (const char *at = text.start, *end = at + text.length; (at = memchr(at, '{', (size_t)(end - at))); at++)
        if (++count > PIECES_MAX_OBJECTS)
            return true;
    return false;
}

/* A file of tiny values is the slowest to outline, and shows in its first part that it has too many. */
static bool starts_with_too_many_values(Span text)
{
    Span first = {text.start, 4 * (size_t)PIECES_MAX_VALUES};
    Outlined part;
    return text.length > first.length && outline_value(&first, &part) == OUTLINE_CUT_SHORT &&
           part.values > PIECES_MAX_VALUES;
}

static bool check_limits(const Piece *piece, Span rest, Outlined *whole, GError **error)
{
    if (has_too_many_objects(rest))
        return error_set(error, "it is past the limit of %d objects", PIECES_MAX_OBJECTS);
    bool is_dense = starts_with_too_many_values(rest);
    OutlineStep step = is_dense ? OUTLINE_VALUE : outline_value(&rest, whole);
    if (is_dense || whole->values > PIECES_MAX_VALUES)
        return error_set(error, "it is past the limit of %d values", PIECES_MAX_VALUES);
    if (step != OUTLINE_VALUE)
        return fail_outline(piece, rest, step, error);
    if (whole->longest_list > ARCHIVE_MAX_ENTRIES)
        return error_set(error, "it has a list of %zu items, past the limit of %d", whole->longest_list,
                         ARCHIVE_MAX_ENTRIES);
    Span after = rest;
    if (outline_item(&after, &(Outlined){0}) != OUTLINE_END)
        return fail_outline(piece, rest, OUTLINE_MALFORMED, error);
    return *whole->text.start == '{' || error_set(error, "it is not a JSON object");
}

json_t *pieces_parse(GBytes *file, const char *whole_key, GError **error)
{
    size_t size = g_bytes_get_size(file);
    const char *text = size ? g_bytes_get_data(file, NULL) : "";
    size_t mark = size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    Piece piece = {.file = text, .whole_key = whole_key};
    Outlined whole;
    return check_limits(&piece, (Span){text + mark, size - mark}, &whole, error)
               ? parse_members(&piece, whole.text, parse_top_member, error)
               : NULL;
}

static bool as_long_list(const json_t *json, LongList *list)
{
    if (json_string_length(json) != sizeof *list || *json_string_value(json))
        return false;
    memcpy(list, json_string_value(json), sizeof *list);
    return true;
}

bool pieces_is_list(const json_t *json)
{
    return json_is_array(json) || as_long_list(json, &(LongList){0});
}

/* NULL with no error at the end. */
static json_t *take_item(LongList *list, GError **error)
{
    Piece piece = {.file = list->file};
    Outlined item;
    OutlineStep step = outline_item(&list->items, &item);
    json_t *json = step == OUTLINE_END     ? NULL
                   : step == OUTLINE_VALUE ? parse_item(&piece, &item, error)
                                           : fail_outline(&piece, list->items, step, error);
    g_prefix_error(error, ": ");
    return json;
}

static bool fail_list(size_t most_items, GError **error)
{
    return error_set(error, " must be a list of at most %zu items", most_items);
}

bool pieces_read_list(const json_t *list, size_t most_items, ItemReader *read, void *data, GError **error)
{
    LongList deferred;
    bool is_long = as_long_list(list, &deferred);
    if (!is_long && (!json_is_array(list) || json_array_size(list) > most_items))
        return fail_list(most_items, error);
    for (size_t i = 0;; i++) {
        g_autoptr(GError) cause = NULL;
        g_autoptr(json_t) item = is_long ? take_item(&deferred, &cause) : json_incref(json_array_get(list, i));
        if (!item && !cause)
            return true;
        if (i == most_items)
            return fail_list(most_items, error);
        if (!item || !read(item, data, &cause)) {
            g_propagate_prefixed_error(error, g_steal_pointer(&cause), "[%zu]", i);
            return false;
        }
    }
}
