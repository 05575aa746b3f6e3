#include "modules/coverage/sheet.h"

#include <string.h>

enum { MAX_DEPTH = 32 };

typedef struct {
    const char *text;
    uint32_t at, size;
    const GArray *used;
    guint next_used;
    GArray *rules;
} Scan;

static bool is_at(const Scan *scan, const char *word)
{
    size_t length = strlen(word);
    return scan->size - scan->at >= length && g_ascii_strncasecmp(scan->text + scan->at, word, length) == 0;
}

static void advance(Scan *scan, uint32_t bytes)
{
    scan->at += MIN(bytes, scan->size - scan->at);
}

static void pass_until(Scan *scan, char last, bool ends_with_line)
{
    while (scan->at < scan->size && scan->text[scan->at] != last && !(ends_with_line && scan->text[scan->at] == '\n'))
        advance(scan, is_at(scan, "\\\r\n") ? 3 : scan->text[scan->at] == '\\' ? 2 : 1);
    advance(scan, 1);
}

static bool pass_comment(Scan *scan)
{
    if (scan->text[scan->at] != '/' || !is_at(scan, "/*"))
        return false;
    for (advance(scan, 2); scan->at < scan->size && !(scan->text[scan->at] == '*' && is_at(scan, "*/"));)
        scan->at++;
    advance(scan, 2);
    return true;
}

/* Passes one character and returns it; or passes a comment, string, escape or bare URL, and returns a space. */
static char pass_token(Scan *scan)
{
    char first = scan->text[scan->at];
    if (pass_comment(scan))
        return ' ';
    if ((first == 'u' || first == 'U') && is_at(scan, "url(")) {
        for (advance(scan, 4); scan->at < scan->size && g_ascii_isspace(scan->text[scan->at]);)
            scan->at++;
        if (!is_at(scan, "\"") && !is_at(scan, "'"))
            pass_until(scan, ')', false);
        return ' ';
    }
    advance(scan, first == '\\' ? 2 : 1);
    if (first == '"' || first == '\'')
        pass_until(scan, first, true);
    else if (first != '\\')
        return first;
    return ' ';
}

static bool is_at_name(const Scan *scan, const char *const *names)
{
    for (; *names; names++) {
        size_t end = scan->at + strlen(*names);
        if (is_at(scan, *names) && (end == scan->size || g_str_has_suffix(*names, "-") ||
                                    !(g_ascii_isalnum(scan->text[end]) || scan->text[end] == '-')))
            return true;
    }
    return false;
}

/* Passes what is before a block, and returns what ended it. */
static char pass_prelude(Scan *scan, bool is_at_rule, bool *has_state)
{
    static const char *const stateless[] = {"before", "after", "root",  "not",   "is",   "where", "has",    "nth-",
                                            "first-", "last-", "only-", "empty", "lang", "host",  "marker", NULL};
    while (scan->at < scan->size) {
        if (scan->text[scan->at] == '}')
            return '}';
        char token = pass_token(scan);
        if (token == '{' || (token == ';' && is_at_rule))
            return token;
        if (token == ':' && !is_at(scan, ":") && !is_at_name(scan, stateless))
            *has_state = true;
    }
    return '\0';
}

static void pass_block(Scan *scan)
{
    for (uint32_t depth = 1; depth && scan->at < scan->size;) {
        char token = pass_token(scan);
        depth = depth + (token == '{') - (token == '}');
    }
}

static bool was_used(Scan *scan, Stretch range)
{
    const uint32_t *used = (const uint32_t *)(const void *)scan->used->data;
    while (scan->next_used < scan->used->len && used[scan->next_used] < range.start)
        scan->next_used++;
    return scan->next_used < scan->used->len && used[scan->next_used] < range.end;
}

static void excuse(GArray *rules, guint first)
{
    for (guint i = first; i < rules->len; i++)
        if (g_array_index(rules, SheetRule, i).state == RULE_UNUSED)
            g_array_index(rules, SheetRule, i).state = RULE_CONDITIONAL;
}

/* A group of rules that is open. */
typedef struct {
    guint first_rule;
    bool is_conditional;
    bool is_global; /* its condition holds for all elements or for none, so a rule that matched shows that it held */
    bool has_used;
} Group;

static void close_group(Scan *scan, Group *group)
{
    if (group->is_conditional && !(group->is_global && group->has_used))
        excuse(scan->rules, group->first_rule);
    group[-1].has_used |= group->has_used;
}

static int ascending(const void *a, const void *b)
{
    uint32_t one = *(const uint32_t *)a, other = *(const uint32_t *)b;
    return (one > other) - (one < other);
}

GArray *sheet_judge(const char *text, uint32_t size_bytes, GArray *used, bool is_idle)
{
    static const char *const global[] = {"@media", "@supports", NULL}, *const plain[] = {"@layer", NULL};
    static const char *const local[] = {"@container", "@scope", "@starting-style", NULL};
    g_array_sort(used, ascending);
    Scan scan = {text, 0, size_bytes, used, 0, g_array_new(false, false, sizeof(SheetRule))};
    Group groups[MAX_DEPTH + 1] = {0}, *group = groups;
    advance(&scan, is_at(&scan, "\xEF\xBB\xBF") ? 3 : 0);
    while (scan.at < size_bytes) {
        char first = text[scan.at];
        if (pass_comment(&scan))
            continue;
        if (g_ascii_isspace(first) || first == '}') {
            scan.at++;
            if (first == '}' && group > groups)
                close_group(&scan, group--);
            continue;
        }
        Group inner = {.first_rule = scan.rules->len, .is_global = first == '@' && is_at_name(&scan, global)};
        inner.is_conditional = inner.is_global || (first == '@' && is_at_name(&scan, local));
        bool is_group = inner.is_conditional || (first == '@' && is_at_name(&scan, plain)), has_state = false;
        SheetRule rule = {.range.start = scan.at};
        if (pass_prelude(&scan, first == '@', &has_state) != '{')
            continue;
        if (is_group && group < groups + MAX_DEPTH) {
            *++group = inner;
            continue;
        }
        pass_block(&scan);
        if (first == '@')
            continue;
        rule.range.end = scan.at;
        rule.state = was_used(&scan, rule.range) ? RULE_USED : has_state || is_idle ? RULE_CONDITIONAL : RULE_UNUSED;
        group->has_used |= rule.state == RULE_USED;
        g_array_append_val(scan.rules, rule);
    }
    while (group > groups)
        close_group(&scan, group--);
    return scan.rules;
}
