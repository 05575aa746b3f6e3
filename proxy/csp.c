#include "proxy/csp.h"

#include "base/budget.h"

#include <string.h>

enum {
    MOST_HASH_BYTES = 100, /* SHA-512 takes 95 */
    MOST_PAIRS = 100000,   /* of a directive and a hash */
};

typedef enum { CODE_SCRIPT, CODE_STYLE, CODE_COUNT } Code;
static const char *const tags[CODE_COUNT] = {"script", "style"}, *const directives[CODE_COUNT] = {"script-src",
                                                                                                  "style-src"};

struct Csp {
    const Html *html;
    GPtrArray *warnings;
    GPtrArray *hashes[CODE_COUNT]; /* char *; made on first need */
    guint pairs;
};

Csp *csp_new(const Html *html, GPtrArray *warnings)
{
    return g_memdup2(&(Csp){.html = html, .warnings = warnings}, sizeof(Csp));
}

void csp_free(Csp *csp)
{
    for (Code code = 0; code < CODE_COUNT; code++)
        g_clear_pointer(&csp->hashes[code], g_ptr_array_unref);
    g_free(csp);
}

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

static GPtrArray *find_hashes(const Html *html, const char *tag)
{
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GRegex) form = g_regex_new("^sha\\d+-[\\w+/=-]+\\z", G_REGEX_RAW, 0, NULL);
    for (guint i = 0; html && i < html->nodes->len; i++) {
        const HtmlNode *node = html->nodes->pdata[i];
        if (!html_is(node, tag))
            continue;
        g_autofree char *hashes =
            html_is_inline(node) ? hash_inline(html, node) : g_strdup(html_value(node, "integrity"));
        for (char *rest = hashes, *hash; (hash = strsep(&rest, " "));)
            if (*hash && strlen(hash) <= MOST_HASH_BYTES && g_regex_match(form, hash, 0, NULL))
                g_ptr_array_add(found, g_strdup(hash));
    }
    return found;
}

static void append_hashes(Csp *csp, GString *policy, const char *directive, Code code)
{
    if (csp->pairs > MOST_PAIRS)
        return;
    if (!csp->hashes[code])
        csp->hashes[code] = find_hashes(csp->html, tags[code]);
    const GPtrArray *hashes = csp->hashes[code];
    csp->pairs += hashes->len;
    if (csp->pairs > MOST_PAIRS) {
        g_ptr_array_add(csp->warnings, g_strdup("the page's Content-Security-Policy would need too many hashes, so it "
                                                "may block the dist's inline code"));
        return;
    }
    g_autoptr(GHashTable) allowed = g_hash_table_new(text_hash, g_str_equal);
    g_autofree char *words = g_strdup(directive);
    for (char *rest = words; rest;)
        g_hash_table_add(allowed, strsep(&rest, "'"));
    for (guint i = 0; i < hashes->len; i++)
        if (g_hash_table_add(allowed, hashes->pdata[i]))
            g_string_append_printf(policy, " '%s'", (char *)hashes->pdata[i]);
}

static bool governs(const char *directive, const char *name)
{
    directive += strspn(directive, " \t\r\n");
    return g_ascii_strncasecmp(directive, name, strlen(name)) == 0 ||
           g_ascii_strncasecmp(directive, "default-src", strlen("default-src")) == 0;
}

char *csp_allow_hashes(Csp *csp, const char *policy)
{
    GString *result = g_string_new(NULL);
    while (*policy) {
        size_t length = strcspn(policy, ";,");
        g_autofree char *directive = g_strndup(policy, length);
        g_string_append(result, directive);
        /* Anywhere else, a first hash would switch 'unsafe-inline' off. */
        for (Code code = 0; code < CODE_COUNT; code++)
            if (governs(directive, directives[code]) && strcasestr(directive, "'sha"))
                append_hashes(csp, result, directive, code);
        policy += length;
        if (*policy)
            g_string_append_c(result, *policy++);
    }
    return g_string_free(result, false);
}
