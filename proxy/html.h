/* An HTML document as the tree that a browser builds, where each node knows which bytes of the source it came from.
 * An Html owns all that it points to.
 *
 *   <div id=root>text</div>      <p>no end tag      (an implied tag has start == inner_start)
 *   ^start       ^inner_start
 *                    ^inner_end
 *                          ^end
 */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum { HTML_MAX_BYTES = 16 << 20 };

typedef struct {
    char *name;        /* lower case */
    char *value;       /* with character references resolved */
    size_t start, end; /* of name="value" */
} HtmlAttribute;

typedef struct {
    char *tag; /* lower case; "#text" or "#comment" for those. White space between tags is no node */
    size_t start, inner_start, inner_end, end;
    GArray *attributes;  /* HtmlAttribute */
    GPtrArray *children; /* HtmlNode * */
    /* Equal for nodes that differ only in spelling (case, quotes, order, white space), nonces and integrity. */
    uint64_t own_digest, deep_digest;
} HtmlNode;

typedef struct {
    GBytes *bytes;
    const char *source;
    size_t size;
    HtmlNode *root, *head, *body; /* never NULL */
    GPtrArray *nodes;             /* HtmlNode *: all, by start */
} Html;

/* Fails past HTML_MAX_BYTES, and on markup that is too much for the parser. The error is only the cause, to follow the
 * document's name. */
Html *html_parse(GBytes *bytes, GError **error);
void html_free(Html *html);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Html, html_free)

bool html_is(const HtmlNode *node, const char *tag);

/* NULL if the node has none. */
const HtmlAttribute *html_attribute(const HtmlNode *node, const char *name);
const char *html_value(const HtmlNode *node, const char *name);

/* The src of a script, or the href of a link that loads a style sheet or loads ahead; else NULL. */
const HtmlAttribute *html_load(const HtmlNode *node);

/* Whether a node with an html_load is one that the page needs: not a hint, a fallback or a library's own type. */
bool html_must_load(const HtmlNode *node);

/* A style, or a script with no src. */
bool html_is_inline(const HtmlNode *node);

/* What the URLs of a document served at `url` are relative to; for NULL, those of its headers. The caller frees it. */
char *html_base_url(const Html *html, const char *url);
