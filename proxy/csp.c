#include "proxy/csp.h"

#include <string.h>

/* A browser hashes the text as parsed, in which every line ends in a line feed. */
static char *hash_inline(const Html *html, const HtmlNode *node)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = node->inner_start; i < node->inner_end; i++) {
        char byte = html->source[i];
        if (byte != '\n' || html->source[i - 1] != '\r')
            g_string_append_c(text, byte == '\r' ? '\n' : byte);
    }
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)text->str, (gssize)text->len);
    guint8 digest[32];
    gsize length = sizeof digest;
    g_checksum_get_digest(checksum, digest, &length);
    g_autofree char *encoded = g_base64_encode(digest, length);
    return g_strconcat("sha256-", encoded, NULL);
}

static void append_hashes(GString *policy, const char *directive, const Html *html, const char *tag)
{
    for (guint i = 0; i < html->nodes->len; i++) {
        const HtmlNode *node = html->nodes->pdata[i];
        if (!html_is(node, tag))
            continue;
        g_autofree char *hashes =
            html_is_inline(node) ? hash_inline(html, node) : g_strdup(html_value(node, "integrity"));
        g_auto(GStrv) list = g_strsplit(hashes ? hashes : "", " ", -1);
        for (char **hash = list; *hash; hash++)
            if (g_regex_match_simple("^sha\\d+-[\\w+/=-]+\\z", *hash, G_REGEX_RAW, 0) && !strstr(directive, *hash))
                g_string_append_printf(policy, " '%s'", *hash);
    }
}

static bool governs(const char *directive, const char *name)
{
    directive += strspn(directive, " \t\r\n");
    return g_ascii_strncasecmp(directive, name, strlen(name)) == 0 ||
           g_ascii_strncasecmp(directive, "default-src", strlen("default-src")) == 0;
}

char *csp_allow_hashes(const char *policy, const Html *html)
{
    GString *result = g_string_new(NULL);
    while (*policy) {
        size_t length = strcspn(policy, ";,");
        g_autofree char *directive = g_strndup(policy, length);
        g_string_append(result, directive);
        /* Anywhere else, a first hash would switch 'unsafe-inline' off. */
        if (strcasestr(directive, "'sha")) {
            if (governs(directive, "script-src"))
                append_hashes(result, directive, html, "script");
            if (governs(directive, "style-src"))
                append_hashes(result, directive, html, "style");
        }
        policy += length;
        if (*policy)
            g_string_append_c(result, *policy++);
    }
    return g_string_free(result, false);
}
