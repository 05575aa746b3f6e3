#include "harness/parity/judge/findings.h"

#include "base/json.h"
#include "base/url.h"

#include <string.h>

enum { QUOTE_CHARACTERS = 60, SIGNATURE_DIGITS = 32 };

static const char *const kind_names[FINDING_KINDS] = {"crash", "url",   "blank",  "error",      "pixels",  "lcp",
                                                      "text",  "names", "height", "uncaptured", "unstable"};

Findings *findings_new(void)
{
    Findings *findings = g_new(Findings, 1);
    *findings = (Findings){.notes = g_ptr_array_new_with_free_func(g_free),
                           .regions = json_array(),
                           .signature = g_checksum_new(G_CHECKSUM_SHA256),
                           .words = g_string_chunk_new(1024)};
    for (int kind = 0; kind < FINDING_KINDS; kind++)
        findings->reasons[kind] = g_ptr_array_new_with_free_func(g_free);
    return findings;
}

void findings_free(Findings *findings)
{
    if (!findings)
        return;
    for (int kind = 0; kind < FINDING_KINDS; kind++)
        g_ptr_array_unref(findings->reasons[kind]);
    g_ptr_array_unref(findings->notes);
    json_decref(findings->regions);
    g_checksum_free(findings->signature);
    g_string_chunk_free(findings->words);
    g_free(findings);
}

static void add_once(GPtrArray *sentences, char *sentence)
{
    if (g_ptr_array_find_with_equal_func(sentences, sentence, g_str_equal, NULL))
        g_free(sentence);
    else
        g_ptr_array_add(sentences, sentence);
}

void findings_add(Findings *findings, FindingKind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_once(findings->reasons[kind], g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void findings_note(Findings *findings, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_once(findings->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void findings_sign(Findings *findings, const char *what, const char *fact)
{
    g_checksum_update(findings->signature, (const guchar *)what, (gssize)strlen(what) + 1);
    g_checksum_update(findings->signature, (const guchar *)fact, (gssize)strlen(fact) + 1);
}

bool findings_differ(const Findings *findings)
{
    for (int kind = 0; kind < FINDING_UNCAPTURED; kind++)
        if (findings->reasons[kind]->len)
            return true;
    return false;
}

json_t *findings_json(const Findings *findings)
{
    bool differs = findings_differ(findings);
    /* Another page, or none, differs in all else too. */
    bool is_other_page = findings->reasons[FINDING_URL]->len || findings->reasons[FINDING_BLANK]->len;
    json_t *reasons = json_array(), *typed = json_array(), *unjudged = json_array();
    json_t *notes = json_from_texts(findings->notes);
    for (int kind = 0; kind < FINDING_KINDS; kind++)
        for (guint i = 0; i < findings->reasons[kind]->len; i++) {
            g_autoptr(json_t) reason = json_from_text(findings->reasons[kind]->pdata[i]);
            if (differs && kind >= FINDING_UNCAPTURED) {
                json_array_append(notes, reason);
                json_array_append(unjudged, reason);
            } else if (!is_other_page || kind <= FINDING_ERROR) {
                json_array_append(reasons, reason);
                json_array_append_new(typed, json_pack("{ss sO}", "kind", kind_names[kind], "reason", reason));
            }
        }
    const char *state = json_array_size(reasons) ? "UNKNOWN" : "clear";
    g_autoptr(GChecksum) sum = g_checksum_copy(findings->signature);
    return json_pack("{ss so so so so sO so}", "state", differs ? "differs" : state, "reasons", reasons, "findings",
                     typed, "notes", notes, "unjudged", unjudged, "regions", findings->regions, "signature",
                     differs ? json_stringn(g_checksum_get_string(sum), SIGNATURE_DIGITS) : json_null());
}

const char *findings_format(Findings *findings, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert(findings->words, text);
}

const char *findings_quote(Findings *findings, const char *text)
{
    g_auto(GStrv) parts = g_regex_split_simple("[\\w+/=.-]{40,}", text, G_REGEX_RAW, 0);
    g_autofree char *plain = g_strjoinv("...", parts);
    g_autofree char *valid = g_utf8_make_valid(plain, -1);
    if (g_utf8_strlen(valid, -1) <= QUOTE_CHARACTERS)
        return findings_format(findings, "\"%s\"", valid);
    *g_utf8_offset_to_pointer(valid, QUOTE_CHARACTERS) = '\0';
    return findings_format(findings, "\"%s...\"", g_strchomp(valid));
}

const char *findings_element(Findings *findings, const char *selector, const char *text)
{
    const char *name = *selector ? selector : "an element";
    return *text ? findings_format(findings, "%s %s", name, findings_quote(findings, text)) : name;
}

const char *findings_file(Findings *findings, const char *url)
{
    if (g_str_has_prefix(url, "data:") || g_str_has_prefix(url, "blob:"))
        return "an inline image";
    g_autofree char *bare = url_for_message(url);
    g_autofree char *name = g_path_get_basename(bare);
    return findings_format(findings, "%.100s", name);
}

const char *findings_more(Findings *findings, guint count)
{
    return count > 1 ? findings_format(findings, " (and %u more)", count - 1) : "";
}
