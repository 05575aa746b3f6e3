#include "harness/parity/run.h"

static const Tone tones[] = {[PARITY_CLEAR] = TONE_GOOD, [PARITY_DIFFERS] = TONE_BAD, [PARITY_UNKNOWN] = TONE_DOUBTFUL};

char *parity_page_name(const json_t *page)
{
    const json_t *viewport = json_object_get(page, "viewport");
    const char *name = json_text_at(page, "page");
    return g_strdup_printf("%s at %gx%g", name ? name : "?", json_number_at(viewport, "width", 0),
                           json_number_at(viewport, "height", 0));
}

static void print_lines(Text *text, Tone tone, const char *indent, const json_t *lines)
{
    for (size_t i = 0; i < json_array_size(lines); i++)
        if (json_is_string(json_array_get(lines, i)))
            text_line(text, tone, "%s%s", indent, json_string_value(json_array_get(lines, i)));
}

static void print_page(Text *text, const json_t *page)
{
    static const char indent[] = "         ";
    g_autofree char *name = parity_page_name(page);
    const char *state = json_text_at(page, "state"), *folder = json_text_at(page, "folder");
    text_add(text, tones[parity_state(page)], "%-9s", state ? state : "?");
    text_line(text, TONE_STRONG, "%s", name);
    print_lines(text, TONE_PLAIN, indent, json_object_get(page, "reasons"));
    print_lines(text, TONE_FAINT, indent, json_object_get(page, "notes"));
    if (folder && parity_state(page) != PARITY_CLEAR && json_object_size(json_object_get(page, "evidence")))
        text_line(text, TONE_FAINT, "%sPictures: %s", indent, folder);
}

void parity_print(Text *text, const json_t *result)
{
    const json_t *pages = json_object_get(result, "pages");
    bool is_identical = json_is_true(json_object_get(result, "identical"));
    size_t counts[G_N_ELEMENTS(tones)] = {0};
    for (size_t i = 0; i < json_array_size(pages); i++) {
        counts[parity_state(json_array_get(pages, i))]++;
        print_page(text, json_array_get(pages, i));
    }
    print_lines(text, TONE_DOUBTFUL, "", json_object_get(result, "notes"));
    text_break(text);
    static const char *const heads[] = {"No difference from the original", "It renders differently from the original",
                                        "Not every page could be judged"};
    text_add(text, tones[parity_state(result)], "%s", heads[parity_state(result)]);
    text_line(text, TONE_PLAIN, ": %zu differ%s, %zu UNKNOWN, %zu clear%s.", counts[PARITY_DIFFERS],
              counts[PARITY_DIFFERS] == 1 ? "s" : "", counts[PARITY_UNKNOWN], counts[PARITY_CLEAR],
              is_identical ? "; the files are the same, so nothing was loaded" : "");
}
