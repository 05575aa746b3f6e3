/* Whether the pages are the same. The evidence is on another machine than the reader, so it is not named. */
#include "harness/report/comment/bodies.h"

enum { REASONS_SHOWN = 3 };

/* Worst first. A clear page is shown only for its notes, which say what was not judged. */
static const struct Kind {
    const char *state, *words, *lines;
} kinds[] = {{"differs", "differs", "reasons"},
             {"UNKNOWN", "could not be judged", "reasons"},
             {"clear", "is clear, with notes", "notes"}};

static void put_page(Comment *comment, const json_t *page, const struct Kind *kind)
{
    const json_t *viewport = at(page, "viewport"), *reasons = at(page, kind->lines);
    size_t count = json_array_size(reasons), most = MIN(REASONS_SHOWN, comment->most);
    comment_put(comment, "- %c", json_text_at(page, "page"));
    g_string_append_printf(comment->out, " at %g×%g %s\n", number_at(viewport, "width"), number_at(viewport, "height"),
                           kind->words);
    for (size_t i = 0; i < MIN(count, most); i++)
        comment_put(comment, "  - %p\n", json_string_value(json_array_get(reasons, i)));
    if (count > most)
        comment_put(comment, "  - and %z more\n", count - most);
}

void comment_parity(Comment *comment, const char *name, const json_t *comparison)
{
    const json_t *parity = at(comparison, "parity"), *pages = at(parity, "pages");
    if (!json_is_object(parity))
        return;
    comment_put(comment,
                says(parity, "state", "clear")     ? "🟢 **Parity:** %c renders the same as %c"
                : says(parity, "state", "differs") ? "🔴 **Parity:** %c renders differently from %c"
                                                   : "🟡 **Parity:** %c is not known to render the same as %c",
                name, json_text_at(comparison, "base"));
    if (json_is_true(at(parity, "identical")))
        comment_put(comment, " (they have the same files).\n\n");
    else
        comment_put(comment, " (views compared: %z).\n\n", json_array_size(pages));
    size_t shown = 0;
    for (const struct Kind *kind = kinds; kind < kinds + G_N_ELEMENTS(kinds); kind++)
        for (size_t i = 0; i < json_array_size(pages); i++) {
            const json_t *page = json_array_get(pages, i);
            if (says(page, "state", kind->state) && json_array_size(at(page, kind->lines)) && shown++ < comment->most)
                put_page(comment, page, kind);
        }
    comment_rest(comment, shown, comment->most, "views");
    comment_new_texts(comment, "Note:", at(parity, "notes"), NULL);
}
