#include "modules/profile/extent.h"

#include <glib.h>
#include <string.h>

bool extent_is_word(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '$' || (c & 0x80);
}

/* `before` is past the last byte of code, and `start` is the first that may be read. */
static bool expects_value(const char *start, const char *before)
{
    static const char *const keywords[] = {"return", "typeof", "case", "in",    "of",    "void",
                                           "else",   "do",     "new",  "throw", "yield", "await"};
    const char *word = before;
    while (word > start && extent_is_word(word[-1]))
        word--;
    if (word == before) {
        bool is_step = before - start >= 2 && before[-1] == before[-2] && (before[-1] == '+' || before[-1] == '-');
        return before == start || !(is_step || strchr(")]\"'`", before[-1]));
    }
    size_t length = (size_t)(before - word);
    for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++)
        if (strlen(keywords[i]) == length && memcmp(word, keywords[i], length) == 0)
            return word == start || word[-1] != '.';
    return false;
}

/* Past the string or regular expression that `quote` closes. Neither goes on past its line. */
static const char *skip_quoted(const char *at, const char *end, char quote)
{
    bool in_class = false;
    while (at < end) {
        char c = *at++;
        if (c == '\n' || (c == quote && !in_class))
            break;
        if (c == '\\' && at < end)
            at++;
        else if (quote == '/' && (c == '[' || c == ']'))
            in_class = c == '[';
    }
    return at;
}

/* Past the template's end, or past its next "${", which joins `open`. */
static const char *skip_template(const char *at, const char *end, GString *open)
{
    while (at < end) {
        char c = *at++;
        if (c == '`')
            break;
        if (c == '\\' && at < end) {
            at++;
        } else if (c == '$' && at < end && *at == '{') {
            g_string_append_c(open, '`');
            return at + 1;
        }
    }
    return at;
}

static const char *skip_past(const char *at, const char *end, const char *mark)
{
    const char *found = memmem(at, (size_t)(end - at), mark, strlen(mark));
    return found ? found + strlen(mark) : end;
}

/* It ends past the outermost bracket that `last_opener` opens. */
static size_t find_end(const char *text, size_t length, size_t start, char last_opener)
{
    g_autoptr(GString) open = g_string_new(NULL);
    const char *end = text + length, *at = text + start, *before = at;
    while (at < end) {
        char c = *at++;
        if (g_ascii_isspace(c))
            continue;
        if (c == '/' && at < end && (*at == '/' || *at == '*')) {
            at = skip_past(at + 1, end, *at == '/' ? "\n" : "*/");
            continue;
        }
        bool closes = c == ')' || c == ']' || c == '}';
        /* An arrow function without braces ends where the expression that it is part of goes on. */
        if (open->len == 0 && (closes || c == ',' || c == ';'))
            return (size_t)(at - 1 - text);
        if (closes) {
            char opener = open->str[open->len - 1];
            g_string_truncate(open, open->len - 1);
            if (opener == '`')
                at = skip_template(at, end, open);
            else if (opener == last_opener && open->len == 0)
                return (size_t)(at - text);
        } else if (c == '(' || c == '[' || c == '{') {
            g_string_append_c(open, c);
        } else if (c == '`') {
            at = skip_template(at, end, open);
        } else if (c == '"' || c == '\'' || (c == '/' && expects_value(text + start, before))) {
            at = skip_quoted(at, end, c);
        }
        before = at;
    }
    return length;
}

size_t extent_of_function(const char *text, size_t length, size_t start)
{
    return find_end(text, length, start, '{');
}

size_t extent_of_parameters(const char *text, size_t length, size_t start)
{
    return find_end(text, length, start, '(');
}
