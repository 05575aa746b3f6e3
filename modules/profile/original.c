#include "modules/profile/original.h"

#include "base/outline.h"
#include "modules/profile/extent.h"
#include "modules/profile/owner.h"

#include <string.h>

enum {
    MAX_WORD_BYTES = 1000,    /* and white space */
    MAX_CLASS_BYTES = 100000, /* before its constructor */
    MAX_BODY_BYTES = 200,     /* before a function's first mapping */
    MAX_PARAMETER_BYTES = 2000,
    NEAR_BYTES = 150, /* to each side of a function's start */
    MIN_ASTRAY = 3,
    MIN_ASTRAY_PERCENT = 10,
};

typedef struct {
    const char *start, *end;
} Code;

static Code code_of(const Chunk *chunk)
{
    const char *text = chunk->size_bytes ? g_bytes_get_data(chunk->text, NULL) : "";
    return (Code){text, text + chunk->size_bytes};
}

static const char *skip_space(Code code, const char *at)
{
    for (int i = 0; i < MAX_WORD_BYTES && at < code.end && g_ascii_isspace(*at); i++)
        at++;
    return at;
}

/* A word, or one other character; empty at an end of the text. */
static Span token_after(Code code, const char *at)
{
    const char *start = skip_space(code, at), *end = start;
    while (end < code.end && end - start < MAX_WORD_BYTES && extent_is_word(*end))
        end++;
    return (Span){start, end == start ? start < code.end : (size_t)(end - start)};
}

static Span token_before(Code code, const char *at)
{
    for (int i = 0; i < MAX_WORD_BYTES && at > code.start && g_ascii_isspace(at[-1]); i++)
        at--;
    const char *start = at;
    while (start > code.start && at - start < MAX_WORD_BYTES && extent_is_word(start[-1]))
        start--;
    start -= start == at && at > code.start;
    return (Span){start, (size_t)(at - start)};
}

static Span next_token(Code code, Span token)
{
    return token_after(code, token.start + token.length);
}

static bool is_word(Span token)
{
    return token.length && extent_is_word(*token.start);
}

static bool is_arrow(Code code, Span token)
{
    return span_is(token, "=") && span_is(next_token(code, token), ">");
}

/* Whether it is the x of `x =>`. */
static bool is_parameter(Code code, Span token)
{
    return is_word(token) && is_arrow(code, next_token(code, token));
}

/* "b" of "a.b" and of "get b". */
static const char *last_word(const char *name)
{
    const char *word = name + strlen(name);
    while (word > name && extent_is_word(word[-1]))
        word--;
    return word;
}

/* The word that `function NAME(` declares, if `place` is its bracket. */
static Span declared_name(Code code, const char *place)
{
    Span name = token_before(code, place), keyword = token_before(code, name.start);
    if (span_is(keyword, "*"))
        keyword = token_before(code, keyword.start);
    return *place == '(' && is_word(name) && span_is(keyword, "function") ? name : (Span){0};
}

/* Whether the bracket at `place` opens the parameters of a function that V8 may call `name`. */
static bool opens_parameters(Code code, const char *place, const char *name)
{
    size_t most = MIN((size_t)(code.end - place), MAX_PARAMETER_BYTES), length = extent_of_parameters(place, most, 0);
    Span after = token_after(code, place + length), before = token_before(code, place);
    bool is_unknown = length == MAX_PARAMETER_BYTES || span_is(after, "/");
    if (!span_is(after, "{"))
        return is_unknown || is_arrow(code, after);
    if (!is_word(before) || span_is(before, "function") || span_is(before, "constructor"))
        return true;
    /* V8 spells out a name such as 1e3 or caf\u00e9. */
    return span_is(before, last_word(name)) || g_ascii_isdigit(*before.start) ||
           (before.start > code.start && before.start[-1] == '\\');
}

bool original_fits(const Chunk *chunk, const CallNode *frame)
{
    /* V8's own functions, such as <static_initializer>, start anywhere in a class. */
    if (frame->line < 0 || frame->column < 0 || (!frame->line && !frame->column) || *frame->name == '<')
        return true;
    Code code = code_of(chunk);
    const char *place = code.start + chunk_byte_at(chunk, (uint32_t)frame->line, (uint32_t)frame->column);
    Span token = token_after(code, place);
    if (!token.length || token.start != place)
        return false;
    if (span_is(token, "("))
        return opens_parameters(code, place, frame->name);
    if (!is_word(token) || (place > code.start && extent_is_word(place[-1])))
        return false;
    return span_is(token, "async") || span_is(token, "class") || span_is(token, "function") ||
           is_parameter(code, token);
}

/* No token starts in the middle of a word. Some maps have a mapping every so many characters, though. */
bool original_is_astray(const Chunk *chunk, const CallNode *frame)
{
    if (frame->line < 0 || frame->column < 0 || tree_is_top_level(frame))
        return false;
    const char *text = code_of(chunk).start;
    uint32_t byte = chunk_byte_at(chunk, (uint32_t)frame->line, (uint32_t)frame->column);
    uint32_t from = byte - MIN(byte, NEAR_BYTES), end = MIN(byte + NEAR_BYTES, chunk->size_bytes);
    uint32_t all = 0, astray = 0, last_step = 0;
    for (const ChunkOrigin *origin; (origin = chunk_origin_in(chunk, from + 1, end)); from = origin->byte) {
        uint32_t at = origin->byte, step = at - from;
        all++;
        astray += origin->source && step > 1 && step != last_step && g_ascii_isalpha(text[at - 1]) &&
                  g_ascii_isalpha(text[at]);
        last_step = step;
    }
    return astray >= MIN_ASTRAY && astray * 100 >= all * MIN_ASTRAY_PERCENT;
}

/* The word in `NAME =` or `NAME:` before `at`. */
static Span assigned_name(Code code, const char *at)
{
    Span sign = token_before(code, at);
    return span_is(sign, "=") || span_is(sign, ":") ? token_before(code, sign.start) : (Span){0};
}

/* The word that names the class whose keyword is at `keyword`. */
static Span class_name(Code code, Span keyword)
{
    Span name = next_token(code, keyword);
    return is_word(name) && !span_is(name, "extends") ? name : assigned_name(code, keyword.start);
}

static Span find_class(Code code, const char *place, const char *name)
{
    const char *first = place - MIN(place - code.start, MAX_CLASS_BYTES);
    for (const char *at = place; (at = memrchr(first, 'c', (size_t)(at - first)));) {
        if (at[1] != 'l' || (at > code.start && extent_is_word(at[-1])))
            continue;
        Span keyword = token_after(code, at);
        if (span_is(keyword, "class") && span_is(class_name(code, keyword), name))
            return class_name(code, keyword);
    }
    return (Span){0};
}

/* What stands before a function's parameters. */
typedef struct {
    const char *start;
    Span name; /* the word that it is named after; empty if there is none */
} Head;

static Head read_head(Code code, const char *place, const char *name)
{
    Span first = token_after(code, place), before = token_before(code, place);
    const char *word = last_word(name);
    Head head = {place, {0}};
    if (span_is(first, "class")) {
        head.name = class_name(code, first);
    } else if (*place == '(' && span_is(before, "constructor")) {
        head = (Head){before.start, find_class(code, before.start, word)};
    } else if (*place == '(' && *word && span_is(before, word)) {
        head = (Head){before.start, before};
    } else {
        static const char *const keywords[] = {"*", "function", "async"};
        for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++)
            if (span_is(before, keywords[i]))
                before = token_before(code, head.start = before.start);
        head.name = assigned_name(code, head.start);
    }
    if (!*word || !span_is(head.name, word))
        head.name = (Span){0};
    return head;
}

/* The name that the source declares for the function at an origin. A minifier drops that of a function which is used
 * only once. */
static Span written_name(const Chunk *chunk, const ChunkOrigin *origin)
{
    Span whole;
    const char *place = chunk_original_at(chunk, origin, &whole);
    if (!place)
        return (Span){0};
    Code code = {whole.start, whole.start + whole.length};
    Span first = token_after(code, place), token = span_is(first, "async") ? next_token(code, first) : first;
    if (span_is(token, "(") && declared_name(code, token.start).length)
        return declared_name(code, token.start);
    if (span_is(token, "function")) {
        token = next_token(code, token);
        token = span_is(token, "*") ? next_token(code, token) : token;
        if (is_word(token))
            return token;
    } else if (!span_is(token, "(") && !is_parameter(code, token)) {
        return (Span){0};
    }
    Span name = first.length ? assigned_name(code, read_head(code, first.start, "").start) : (Span){0};
    Span keyword = is_word(name) ? token_before(code, name.start) : (Span){0};
    return span_is(keyword, "const") || span_is(keyword, "let") || span_is(keyword, "var") ? name : (Span){0};
}

/* `origin` is that of its head, or NULL. Of "a.b" only the last word is kept, as the others are a minifier's. */
static char *name_of(const Chunk *chunk, Head head, const ChunkOrigin *origin, const char *sampled)
{
    const char *own = last_word(sampled);
    bool is_path = own > sampled && own[-1] == '.', is_private = own > sampled && own[-1] == '#';
    if (!head.name.length) {
        Span written = origin ? written_name(chunk, origin) : (Span){0};
        if (written.length)
            return g_strndup(written.start, written.length);
        /* V8 has guessed it from minified code round about. Any other comes from a string. */
        return *sampled && (is_path || strlen(sampled) <= ORIGINAL_MINIFIED_BYTES) ? g_strdup("(anonymous)") : NULL;
    }
    uint32_t byte = (uint32_t)(head.name.start - code_of(chunk).start);
    const ChunkOrigin *word = chunk_origin_in(chunk, byte - (is_private && byte), byte + 1);
    const char *name = word && word->name && *word->name ? word->name : own;
    return g_strdup_printf("%.*s%.*s", is_path ? 0 : (int)(own - sampled), sampled, MAX_WORD_BYTES,
                           name + (is_private && *name == '#'));
}

/* For a function with no mapping in its head. A map of whole lines has one before it. */
static const ChunkOrigin *find_near(const Chunk *chunk, uint32_t line, uint32_t byte)
{
    const ChunkOrigin *first = chunk_origin_in(chunk, chunk_byte_at(chunk, line, 0), byte + 1);
    bool is_alone = first && !chunk_origin_in(chunk, first->byte + 1, byte + 1);
    return is_alone ? first : chunk_origin_in(chunk, byte, byte + MAX_BODY_BYTES);
}

Original original_of(const Chunk *chunk, const CallNode *frame)
{
    const ChunkSource *sources = (const ChunkSource *)chunk->sources->data;
    if (frame->line < 0 || frame->column < 0 || tree_is_top_level(frame))
        return (Original){chunk->sources->len == 1 ? sources->source : NULL, -1, -1, NULL};
    uint32_t byte = chunk_byte_at(chunk, (uint32_t)frame->line, (uint32_t)frame->column);
    if (byte >= chunk->size_bytes)
        return (Original){0};
    Code code = code_of(chunk);
    Head head = read_head(code, code.start + byte, frame->name);
    /* A mapping in its head says where it was written, whatever a minifier has moved into its body. */
    const ChunkOrigin *origin = chunk_origin_in(chunk, (uint32_t)(head.start - code.start), byte + 1);
    int32_t holder = chunk_source_at(chunk, byte);
    if (origin && holder >= 0 && origin->source == sources[holder].source)
        return (Original){origin->source, origin->line, origin->column,
                          name_of(chunk, head, *frame->name == '<' ? NULL : origin, frame->name)};
    int32_t owner = owner_of_function(chunk, byte);
    if (owner < 0)
        return (Original){0};
    origin = find_near(chunk, (uint32_t)frame->line, byte);
    bool is_own = origin && origin->source == sources[owner].source;
    return (Original){sources[owner].source, is_own ? origin->line : -1, is_own ? origin->column : -1,
                      name_of(chunk, head, NULL, frame->name)};
}
