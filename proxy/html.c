#include "proxy/html.h"

#include "base/url.h"
#include "proxy/html_engine.h"

#include <malloc.h>
#include <string.h>

enum {
    TRIMMED_BYTES = 1 << 20,
    MAX_DEPTH = 512,       /* Chrome's; what lies deeper is left as bytes */
    MAX_BASE_BYTES = 4096, /* every reference repeats it, and no path of a dist is longer */
};

static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

typedef struct {
    Html *html;
    const char *parsed; /* the copy that gumbo's pieces point into */
} Builder;

static void clear_attribute(void *data)
{
    HtmlAttribute *attribute = data;
    g_free(attribute->name);
    g_free(attribute->value);
}

static void node_free(void *data)
{
    HtmlNode *node = data;
    g_free(node->tag);
    g_array_unref(node->attributes);
    g_ptr_array_unref(node->children);
    g_free(node);
}

/* Takes `tag`. */
static HtmlNode *add_node(Html *html, char *tag, size_t start, size_t end)
{
    HtmlNode *node = g_new(HtmlNode, 1);
    *node = (HtmlNode){tag, start, end, end, end, g_array_new(false, false, sizeof(HtmlAttribute)), g_ptr_array_new(),
                       0,   0};
    g_array_set_clear_func(node->attributes, clear_attribute);
    g_ptr_array_add(html->nodes, node);
    return node;
}

/* FNV-1a, of all but white space. */
static uint64_t digest_text(uint64_t digest, const char *text, size_t size)
{
    const uint64_t prime = 0x100000001b3;
    for (size_t i = 0; i < size; i++)
        if (!g_ascii_isspace(text[i]))
            digest = (digest ^ (uint8_t)text[i]) * prime;
    return (digest ^ digest >> 29) * prime;
}

static void digest_node(HtmlNode *node)
{
    uint64_t digest = digest_text(0, node->tag, strlen(node->tag));
    for (guint i = 0; i < node->attributes->len; i++) {
        const HtmlAttribute *attribute = &g_array_index(node->attributes, HtmlAttribute, i);
        if (!g_str_equal(attribute->name, "nonce") && !g_str_equal(attribute->name, "integrity"))
            digest += digest_text(digest_text(1, attribute->name, strlen(attribute->name)), attribute->value,
                                  strlen(attribute->value));
    }
    node->own_digest = digest;
    for (guint i = 0; i < node->children->len; i++)
        digest = digest_text(digest, "/", 1) + ((HtmlNode *)node->children->pdata[i])->deep_digest;
    node->deep_digest = digest;
}

static size_t offset_of(const Builder *builder, const char *position)
{
    return MIN((size_t)(position - builder->parsed), builder->html->size);
}

static HtmlNode *build_text(const Builder *builder, const GumboNode *source)
{
    GumboStringPiece text = source->v.text.original_text;
    if (!text.data || !text.length)
        return NULL;
    size_t start = offset_of(builder, text.data), end = offset_of(builder, text.data + text.length);
    HtmlNode *node =
        add_node(builder->html, g_strdup(source->type == GUMBO_NODE_COMMENT ? "#comment" : "#text"), start, end);
    node->inner_start = start;
    node->own_digest = node->deep_digest = digest_text(0, builder->html->source + start, end - start);
    return node;
}

/* Gumbo counts an ignored "</>" as part of the tag after it. */
static GumboStringPiece trim_tag(GumboStringPiece tag)
{
    while (tag.length >= 3 && memcmp(tag.data, "</>", 3) == 0)
        tag = (GumboStringPiece){tag.data + 3, tag.length - 3};
    return tag;
}

static char *tag_of(const Builder *builder, GumboStringPiece open)
{
    const char *name = builder->html->source + offset_of(builder, open.data) + 1;
    size_t length = 0;
    while (length + 2 < open.length && !g_ascii_isspace(name[length]) && name[length] != '/')
        length++;
    return g_ascii_strdown(name, (gssize)length);
}

static void add_attributes(const Builder *builder, HtmlNode *node, const GumboVector *attributes)
{
    for (unsigned i = 0; i < attributes->length; i++) {
        const GumboAttribute *source = attributes->data[i];
        if (!source->original_name.data || !source->original_value.data)
            continue;
        size_t start = offset_of(builder, source->original_name.data);
        size_t end = offset_of(builder, source->original_value.data + source->original_value.length);
        /* A second <body> tag lends its attributes to the first. */
        if (start <= node->start || end < start || end >= node->inner_start)
            continue;
        HtmlAttribute attribute = {g_ascii_strdown(source->name, -1), g_strdup(source->value), start, end};
        g_array_append_val(node->attributes, attribute);
    }
}

/* `position` is where the node before it ended, which is where an empty implied element is. */
static HtmlNode *build(const Builder *builder, const GumboNode *source, size_t position, guint depth)
{
    if (source->type == GUMBO_NODE_WHITESPACE)
        return NULL;
    if (source->type != GUMBO_NODE_ELEMENT && source->type != GUMBO_NODE_TEMPLATE)
        return build_text(builder, source);

    const GumboElement *element = &source->v.element;
    GumboStringPiece open = trim_tag(element->original_tag), close = element->original_end_tag;
    bool is_written = open.length >= 3 && !(source->parse_flags & GUMBO_INSERTION_BY_PARSER);
    char *tag = is_written ? tag_of(builder, open) : g_strdup(gumbo_normalized_tagname(element->tag));
    HtmlNode *node = add_node(builder->html, tag, is_written ? offset_of(builder, open.data) : position,
                              is_written ? offset_of(builder, open.data + open.length) : position);
    add_attributes(builder, node, &element->attributes);
    /* In SVG these may nest, and each would have the text of the innermost read again. */
    if (html_is(node, "script") || html_is(node, "style"))
        depth = MAX(depth, MAX_DEPTH - 1);
    for (unsigned i = 0; i < element->children.length && depth < MAX_DEPTH; i++) {
        HtmlNode *child = build(builder, element->children.data[i], node->end, depth + 1);
        if (!child)
            continue;
        if (!is_written && node->children->len == 0)
            node->start = node->inner_start = child->start;
        g_ptr_array_add(node->children, child);
        node->inner_end = node->end = MAX(node->end, child->end);
    }
    if (close.length && offset_of(builder, close.data) >= node->end) {
        node->inner_end = offset_of(builder, close.data);
        node->end = offset_of(builder, close.data + close.length);
    }
    digest_node(node);
    return node;
}

/* A copy with the same offsets that gumbo reads as a browser reads the original. Gumbo knows no byte-order mark, and
 * parses as if scripts were off, when an image in a <noscript> ends the head; <noframes> is raw text either way. */
static char *copy_for_gumbo(const Html *html)
{
    char *copy = g_try_malloc0(html->size + 1);
    if (!copy)
        return NULL;
    memcpy(copy, html->source, html->size);
    if (g_str_has_prefix(copy, BYTE_ORDER_MARK))
        memset(copy, ' ', strlen(BYTE_ORDER_MARK));
    for (size_t i = 0; i < html->size; i++) {
        char *name = copy + i + 1 + (copy[i + 1] == '/');
        if (copy[i] == '<' && g_ascii_strncasecmp(name, "noscript", 8) == 0)
            memcpy(name, (char[8]){"noframes"}, 8);
    }
    return copy;
}

/* Nothing may be put ahead of a byte-order mark or the doctype. */
static size_t prologue_end(const Html *html, const char *parsed, const GumboNode *document)
{
    const char *doctype = document->v.document.has_doctype ? strcasestr(parsed, "<!doctype") : NULL;
    const char *end = doctype ? strchr(doctype, '>') : NULL;
    if (end)
        return (size_t)(end + 1 - parsed);
    size_t length = strlen(BYTE_ORDER_MARK);
    return html->size >= length && memcmp(html->source, BYTE_ORDER_MARK, length) == 0 ? length : 0;
}

static HtmlNode *section(Html *html, const char *tag)
{
    for (guint i = 0; i < html->root->children->len; i++)
        if (html_is(html->root->children->pdata[i], tag))
            return html->root->children->pdata[i];
    return add_node(html, g_strdup(tag), html->root->inner_end, html->root->inner_end);
}

static int earlier_first(const void *left, const void *right)
{
    const HtmlNode *a = *(HtmlNode *const *)left, *b = *(HtmlNode *const *)right;
    return (a->start > b->start) - (a->start < b->start);
}

Html *html_parse(GBytes *bytes, GError **error)
{
    if (g_bytes_get_size(bytes) > HTML_MAX_BYTES) {
        error_set(error, "is over %d MB, too large to merge", HTML_MAX_BYTES >> 20);
        return NULL;
    }
    g_autoptr(Html) html = g_new0(Html, 1);
    html->bytes = g_bytes_ref(bytes);
    html->size = g_bytes_get_size(bytes);
    html->source = html->size ? g_bytes_get_data(bytes, NULL) : "";
    html->nodes = g_ptr_array_new_with_free_func(node_free);

    g_autofree char *parsed = copy_for_gumbo(html);
    g_autoptr(HtmlEngine) engine = html_engine_new();
    if (!parsed)
        error_set(error, "does not fit in memory");
    const GumboOutput *output = parsed ? html_engine_parse(engine, parsed, html->size, error) : NULL;
    if (!output)
        return NULL;
    html->root = build(&(Builder){html, parsed}, output->root, prologue_end(html, parsed, output->document), 0);
    html->head = section(html, "head");
    html->body = section(html, "body");
    g_ptr_array_sort(html->nodes, earlier_first);
    return g_steal_pointer(&html);
}

void html_free(Html *html)
{
    g_ptr_array_unref(html->nodes);
    g_bytes_unref(html->bytes);
    /* A tree is many times its text, in blocks too small for malloc to give back by itself. */
    if (html->size > TRIMMED_BYTES)
        malloc_trim(0);
    g_free(html);
}

bool html_is(const HtmlNode *node, const char *tag)
{
    return g_str_equal(node->tag, tag);
}

const HtmlAttribute *html_attribute(const HtmlNode *node, const char *name)
{
    for (guint i = 0; i < node->attributes->len; i++)
        if (g_str_equal(g_array_index(node->attributes, HtmlAttribute, i).name, name))
            return &g_array_index(node->attributes, HtmlAttribute, i);
    return NULL;
}

const char *html_value(const HtmlNode *node, const char *name)
{
    const HtmlAttribute *attribute = html_attribute(node, name);
    return attribute ? attribute->value : NULL;
}

const HtmlAttribute *html_load(const HtmlNode *node)
{
    if (html_is(node, "script"))
        return html_attribute(node, "src");
    const char *rel = html_is(node, "link") ? html_value(node, "rel") : NULL;
    bool loads = rel && (strcasestr(rel, "stylesheet") || strcasestr(rel, "preload") ||
                         g_ascii_strcasecmp(rel, "prefetch") == 0);
    return loads ? html_attribute(node, "href") : NULL;
}

bool html_must_load(const HtmlNode *node)
{
    if (!html_is(node, "script"))
        return g_ascii_strcasecmp(html_value(node, "rel"), "stylesheet") == 0 && !html_attribute(node, "disabled");
    const char *type = html_value(node, "type");
    return !html_attribute(node, "nomodule") &&
           (!type || !*type || g_ascii_strcasecmp(type, "module") == 0 || strcasestr(type, "javascript"));
}

bool html_is_inline(const HtmlNode *node)
{
    return html_is(node, "style") || (html_is(node, "script") && !html_load(node));
}

static char *find_base(const Html *html, const char *url)
{
    for (guint i = 0; html && i < html->head->children->len; i++) {
        const HtmlNode *node = html->head->children->pdata[i];
        const char *href = html_is(node, "base") ? html_value(node, "href") : NULL;
        char *base = href ? url_resolve(url, href) : NULL;
        if (base)
            return base;
    }
    return g_strdup(url);
}

char *html_base_url(const Html *html, const char *url)
{
    g_autofree char *page = g_strndup(url, MIN(strcspn(url, "?#"), MAX_BASE_BYTES));
    g_autofree char *base = find_base(html, page);
    return g_strndup(base, MIN(strlen(base), MAX_BASE_BYTES));
}
