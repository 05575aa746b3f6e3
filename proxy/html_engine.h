/* Gumbo on a leash. Left alone, it takes quadratic time and memory on some markup, overflows the stack as it frees a
 * deep tree, and aborts on a few orders of tags. Private to html.c. */
#pragma once

#include "base/error.h"

#include <gumbo.h>

typedef struct HtmlEngine HtmlEngine;

HtmlEngine *html_engine_new(void);
void html_engine_free(HtmlEngine *engine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HtmlEngine, html_engine_free)

/* For one call. The engine owns the tree, which points into `text`. An error is only the cause. */
const GumboOutput *html_engine_parse(HtmlEngine *engine, const char *text, size_t size, GError **error);
