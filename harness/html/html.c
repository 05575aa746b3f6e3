#include "harness/html/html.h"

#include "harness/html/evidence.h"

/* In the order of their evaluation: main.js runs the rest. */
#define MODULES(EACH)                                                                                               \
    EACH(dom), EACH(format), EACH(axis), EACH(summary), EACH(pairs), EACH(why), EACH(films), EACH(link),            \
        EACH(waterfall), EACH(calibration), EACH(numbers), EACH(run), EACH(shots), EACH(parity), EACH(trial),       \
        EACH(sweep), EACH(tiles), EACH(treemap), EACH(coverage), EACH(lab), EACH(calls), EACH(stacks), EACH(blaze), \
        EACH(overview), EACH(flames), EACH(trees), EACH(activities), EACH(profiles), EACH(interact), EACH(main)
#define SOURCE(name) harness_html_page_##name##_js
#define DECLARATOR(name) SOURCE(name)[]

extern const char MODULES(DECLARATOR);
extern const char harness_html_page_style_css[];

enum { SWEEP_MOST_FILM_BYTES = 20000000 };

/* Without their imports, the modules make one. */
static char *bundle_script(void)
{
    g_autofree char *joined = g_strjoin("\n", MODULES(SOURCE), NULL);
    g_autoptr(GRegex) imports = g_regex_new("^import [^;]*;\n", G_REGEX_MULTILINE, 0, NULL);
    return g_regex_replace_literal(imports, joined, -1, 0, "", 0, NULL);
}

static char *csp_hash(const char *text)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)text, -1);
    guint8 digest[32];
    gsize size = sizeof digest;
    g_checksum_get_digest(checksum, digest, &size);
    return g_base64_encode(digest, size);
}

/* With no `<` in it, no text can end the element that holds it. */
static int append_inert(const char *text, size_t size, void *page)
{
    for (size_t i = 0; i < size; i++)
        if (text[i] == '<')
            g_string_append(page, "\\u003c");
        else
            g_string_append_c((GString *)page, text[i]);
    return 0;
}

static void append_data(GString *page, const char *id, const json_t *json)
{
    g_string_append_printf(page, "<script type=\"application/json\" id=\"%s\">", id);
    json_dump_callback(json ? json : json_null(), append_inert, page,
                       JSON_COMPACT | JSON_ENCODE_ANY | JSON_PLAIN_NUMBERS);
    g_string_append(page, "</script>\n");
}

/* A replay's films have their own limit, but a sweep is many replays. */
static json_t *without_excess_films(const json_t *pictures)
{
    if (!json_object_get(pictures, "cells"))
        return json_incref((json_t *)pictures);
    json_t *copy = json_deep_copy(pictures);
    const json_t *cells = json_object_get(copy, "cells");
    size_t bytes = 0;
    for (size_t i = 0; i < json_array_size(cells); i++) {
        json_t *cell = json_array_get(cells, i);
        bytes += json_dumpb(json_object_get(cell, "films"), NULL, 0, JSON_COMPACT);
        if (bytes > SWEEP_MOST_FILM_BYTES && json_object_del(cell, "films") == 0)
            json_object_set_new(cell, "filmsLeftOut", json_true());
    }
    return copy;
}

char *html_report(const json_t *result, const json_t *pictures)
{
    const char *style = harness_html_page_style_css;
    g_autofree char *script = bundle_script(), *script_hash = csp_hash(script), *style_hash = csp_hash(style);
    GString *page = g_string_new(NULL);
    g_string_printf(page,
                    "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
                    "script-src 'sha256-%s'; style-src 'sha256-%s'; base-uri 'none'; form-action 'none'; "
                    "require-trusted-types-for 'script'\">\n"
                    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                    "<meta name=\"generator\" content=\"Reprise " REPRISE_VERSION "\">\n"
                    "<title>Reprise report</title>\n<link rel=\"icon\" href=\"data:,\">\n<style>%s</style>\n<body>\n"
                    "<noscript>This report draws itself with a script. Save it, and open it in a browser.</noscript>\n",
                    script_hash, style_hash, style);
    append_data(page, "result", result);
    g_autoptr(json_t) kept = without_excess_films(pictures);
    append_data(page, "pictures", kept);
    g_autoptr(json_t) evidence = evidence_gather(result);
    append_data(page, "evidence", evidence);
    g_string_append_printf(page, "<script type=\"module\">%s</script>\n</body>\n</html>\n", script);
    return g_string_free(page, FALSE);
}
