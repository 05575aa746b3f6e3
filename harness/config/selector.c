#include "harness/config/selector.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

enum { MAX_ESCAPE_DIGITS = 6 };

#define SPACES " \t\r\n\f"

static const char unbalanced[] = "has a bracket without its partner; pair them";
static const char foreign[] = "is not CSS but another tool's selector; write a CSS selector, such as \"button.save\"";

/* Past the escape whose backslash is at `at`. */
static const char *skip_escape(const char *at)
{
    const char *digits = ++at;
    while (at - digits < MAX_ESCAPE_DIGITS && g_ascii_isxdigit(*at))
        at++;
    if (at[0] == '\r' && at[1] == '\n')
        return at + 2;
    return at + (*at && (at == digits || strchr(SPACES, *at)));
}

/* NULL if it does not end. */
static const char *skip_string(const char *at)
{
    char quote = *at++;
    while (*at && *at != quote)
        at = *at == '\\' ? skip_escape(at) : at + 1;
    return *at ? at + 1 : NULL;
}

/* Writes the outline of the selector: with no comments, a letter for each escape, and its brackets and quotes empty.
 * What is in brackets cannot be judged, as :is() forgives anything. */
static const char *write_outline(const char *at, GString *outline)
{
    g_autoptr(GString) closers = g_string_new(NULL);
    while (*at) {
        bool is_outside = !closers->len;
        char mark = *at;
        if (g_str_has_prefix(at, "/*")) {
            const char *end = strstr(at + 2, "*/");
            at = end ? end + 2 : at + strlen(at);
            continue;
        }
        at = mark == '\\' ? skip_escape(at) : mark == '"' || mark == '\'' ? skip_string(at) : at + 1;
        if (!at)
            return "has a quote that is not closed; close it";
        if (mark == '(' || mark == '[')
            g_string_append_c(closers, mark == '(' ? ')' : ']');
        if ((mark == ')' || mark == ']') && (is_outside || closers->str[closers->len - 1] != mark))
            return unbalanced;
        if (mark == ')' || mark == ']')
            g_string_truncate(closers, closers->len - 1);
        if (is_outside || !closers->len)
            g_string_append_c(outline, mark == '\\' || (guchar)mark >= 0x80 ? '_' : mark);
    }
    return closers->len ? unbalanced : NULL;
}

const char *selector_fault(const char *selector)
{
    static const struct {
        const char *pattern, *fault;
    } faults[] = {
        {"^\\s*$", "is empty; write a CSS selector, such as \"#menu\""},
        {"^\\s*(\\.{0,2}/|\\(|xpath[=/])", "is XPath; write a CSS selector, such as \"main > button\""},
        {"^\\s*([\\w:-]+=[^=]|(text|aria|pierce)/|[\"']|(page\\.)?(getBy\\w+|locator)\\()|>>|::-p-", foreign},
        {":(has-text|text|text-is|text-matches|contains|eq|nth-match)\\(|:(visible|first|last)(?![\\w-])", foreign},
        {"[^\\w\\s#.:,>+~*&|()\\[\\]-]|(^|[^\\w-])\\(",
         "has a sign that CSS has not there; if it is part of a name, put a backslash (\\\\ in JSON) before it"},
        {"(^|[\\s#.,>+~])-?\\d", "has a name that starts with a digit; write it as [id='1a'] or [class~='1a']"},
        {"[#.](?![\\w-])|:(?![\\w:-])", "has a #, a dot or a colon with no name after it; add the name"},
        {"(^|[,>+~])\\s*([,>+~]|$)", "has a comma, >, + or ~ with nothing on one side; remove it"},
    };
    g_autoptr(GString) outline = g_string_new(NULL);
    const char *fault = write_outline(selector, outline);
    for (size_t i = 0; !fault && i < G_N_ELEMENTS(faults); i++)
        if (g_regex_match_simple(faults[i].pattern, outline->str, G_REGEX_CASELESS, 0))
            fault = faults[i].fault;
    return fault;
}
