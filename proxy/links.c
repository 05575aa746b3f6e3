#include "proxy/links.h"

#include <string.h>

/* The length of the first item of a link header. Commas may be in its URL and in quoted parameters. */
static size_t link_length(const char *links)
{
    size_t length = 0;
    for (char closer = 0; links[length] && (closer || links[length] != ','); length++) {
        if (links[length] == closer)
            closer = 0;
        else if (!closer && strchr("<\"", links[length]))
            closer = links[length] == '<' ? '>' : '"';
    }
    return length;
}

/* The caller frees it. */
static char *follow(const LinkContext *context, const char *url)
{
    g_autofree char *successor = bundles_successor(context->bundles, url);
    const DistFile *file = successor ? bundles_file(context->bundles, successor) : NULL;
    /* A preload at another URL than the document's would be a second download. */
    const char *in_document = file ? g_hash_table_lookup(context->urls, file) : NULL;
    return g_strdup(in_document ? in_document : successor);
}

static void append_link(GString *links, const char *link, const LinkContext *context, const char *place)
{
    const char *close = *link == '<' ? strchr(link, '>') : NULL;
    g_autofree char *reference = close ? g_strndup(link + 1, (size_t)(close - link - 1)) : NULL;
    g_autofree char *url = reference ? bundles_resolve(context->page_url, reference) : NULL;
    bool loads = close && (strcasestr(close, "preload") || strcasestr(close, "prefetch") || strcasestr(close, "style"));
    const char *separator = links->len ? ", " : "";
    if (!url || !loads || !bundles_is_of_build(context->bundles, url)) {
        g_string_append_printf(links, "%s%s", separator, link);
        return;
    }
    g_autofree char *successor = follow(context, url);
    if (!successor || !header_is_well_formed("link", successor) || strchr(successor, '>')) {
        g_ptr_array_add(context->warnings, g_strdup_printf("the page's %s preloads %s, and the dist has no such file; "
                                                           "that preload is left out",
                                                           place, url));
        return;
    }
    static GRegex *integrity;
    if (g_once_init_enter(&integrity))
        g_once_init_leave(&integrity,
                          g_regex_new(";\\s*integrity=(\"[^\"]*\"|[^;]*)", G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL));
    g_autofree char *parameters = g_regex_replace_literal(integrity, close, -1, 0, "", 0, NULL);
    g_string_append_printf(links, "%s<%s%s", separator, g_str_equal(successor, url) ? reference : successor,
                           parameters ? parameters : close);
}

char *links_fit(const char *value, const LinkContext *context, const char *place)
{
    GString *links = g_string_new(NULL);
    while (*(value += strspn(value, ", \t"))) {
        g_autofree char *link = g_strndup(value, link_length(value));
        append_link(links, link, context, place);
        value += strlen(link);
    }
    return g_string_free(links, links->len == 0);
}
