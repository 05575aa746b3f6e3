#include "harness/report/markdown_text.h"

#include "base/log.h"

#include <string.h>

enum { MOST_CODE_CHARACTERS = 120, MOST_PROSE_CHARACTERS = 600 };

/* On one line, with nothing that could end a code span. */
static char *tidy(const char *text, glong most)
{
    g_autofree char *line = g_strstrip(g_strdelimit(log_printable(text ? text : ""), "`", '\''));
    if (g_utf8_strlen(line, -1) <= most)
        return g_strdup(*line ? line : "?");
    *g_utf8_offset_to_pointer(line, most - 1) = '\0';
    return g_strconcat(line, "…", NULL);
}

void markdown_add_code(GString *out, const char *text, bool in_table)
{
    g_autofree char *line = tidy(text, MOST_CODE_CHARACTERS);
    g_string_append_c(out, '`');
    for (const char *at = line; *at; at++) {
        /* A bar ends a cell even inside a span, and a backslash of the text's own must not undo the escape. */
        if (in_table && *at == '|')
            g_string_append(out, at > line && at[-1] == '\\' ? " \\" : "\\");
        g_string_append_c(out, *at);
    }
    g_string_append_c(out, '`');
}

/* Seven hexadecimal digits may name a commit. */
static bool is_plain(const char *word)
{
    static GRegex *plain;
    if (g_once_init_enter(&plain)) {
        const char *pattern =
            "^(?![a-fA-F]{7}|.*-[a-fA-F]{7})([A-Za-z]+(['-][A-Za-z]+)*|[-+]?\\d{1,6}(\\.\\d{1,3})?[%x]?)$";
        g_once_init_leave(&plain, g_regex_new(pattern, G_REGEX_RAW, 0, NULL));
    }
    return g_regex_match(plain, word, 0, NULL);
}

void markdown_add_prose(GString *out, const char *text)
{
    g_autofree char *line = tidy(text, MOST_PROSE_CHARACTERS);
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    for (char **word = words; *word; word++) {
        if (!**word)
            continue;
        const char *start = *word + (**word == '(' && (*word)[1]), *end = start + strlen(start);
        while (end > start + 1 && strchr(".,;:)", end[-1]))
            end--;
        g_autofree char *core = g_strndup(start, (size_t)(end - start));
        bool may_open_list = word == words && g_ascii_isdigit(**word) && *end;
        const char *fence = is_plain(core) && !may_open_list ? "" : "`";
        g_string_append_printf(out, "%s%.*s%s%s%s%s", word == words ? "" : " ", (int)(start - *word), *word, fence,
                               core, fence, end);
    }
}
