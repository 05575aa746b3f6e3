/* One pass looks at pairs of bytes. Only where a pair may open something does a regex run, and that regex is also the
 * one that the user is given. */
#include "archives/suspects.h"

#include "archives/request.h"
#include "archives/spelling.h"

#include <string.h>

#define VALUE "[\\w.~+/=-]{16,}"
#define QUOTED_BYTE "[\\w.~+/=:|!$*@#%^&-]"
#define ASSIGNED "[\\x22\\x27]?\\]?\\s{0,16}[:=]\\s{0,16}"
#define QUOTE "[\\x22\\x27`]"
#define URL_PASSWORD "://[\\w.%+-]{0,64}:([\\w.~+=!$*%^&-]{1,64})@"
#define EMAIL                                                                      \
    "\\w[\\w.+-]{0,63}@(?![\\d.]+x\\b|v?\\d+\\.\\d)(?:[A-Za-z\\d-]{1,63}\\.){1,8}" \
    "(?!(?:png|jpe?g|gif|svg|webp|avif|ico|m?js|css|json|map|html|woff2?)\\b)[A-Za-z]{2,24}\\b(?!\\.\\w)"

enum { LEAST_VALUE_BYTES = 16, LEAST_PASSWORD_BYTES = 8, MAX_NAME_BYTES = 64, MAX_LOCAL_BYTES = 64, MAX_SPACES = 16 };
enum { MAX_TAG_BYTES = 200, MAX_LABEL_BYTES = 16, TAIL_BYTES = 16 };

/* Where a byte may be in a value. */
enum { IN_BARE = 1, IN_QUOTED = 2 };

typedef struct {
    const char *kind;
    const char *prefixes[7];
    const char *pattern;
    bool may_be_prose; /* so the value must look random, too */
} Shape;

static const Shape shapes[] = {
    {"JWT", {"eyJ"}, "eyJ[\\w-]{8,}\\.[\\w-]{8,}\\.[\\w-]*", false},
    {"bearer token", {"Bearer", "bearer"}, "[Bb]earer[ +](" VALUE ")", true},
    {"Authorization value", {"Basic ", "Token "}, "(?:Basic|Token) (" VALUE ")", true},
    {"private key",
     {"PRIVATE KEY"},
     "PRIVATE KEY[A-Z ]{0,6}-----\\s*([\\w+/=:,\\s]{32,}+(?:-[\\w+/=:,\\s]++){0,4})",
     false},
    {"AWS key", {"AKIA", "ASIA"}, "A[KS]IA[A-Z0-9]{16}\\b", false},
    {"GitHub token",
     {"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"},
     "(?:gh[pousr]|github_pat)_\\w{20,}",
     false},
    {"GitLab token", {"glpat-"}, "glpat-[\\w-]{20,}", false},
    {"Slack token", {"xox", "xapp-"}, "(?:xox[abeprs]|xapp)-\\d[\\w-]{9,}", false},
    {"Slack webhook", {"hooks.slack.com/"}, "hooks\\.slack\\.com/services/([\\w/]{20,})", false},
    {"Stripe key", {"sk_", "rk_", "whsec_"}, "(?:[sr]k_(?:live|test)|whsec)_\\w{10,}", false},
    {"Google key", {"AIza", "ya29.", "GOCSPX-"}, "(?:AIza|ya29\\.|GOCSPX-)[\\w-]{24,}", false},
    {"OpenAI or Anthropic key", {"sk-"}, "\\bsk-[\\w-]{20,}", true},
    {"SendGrid key", {"SG."}, "SG\\.[\\w-]{20,}\\.[\\w-]{30,}", false},
    {"npm token", {"npm_"}, "npm_[A-Za-z0-9]{36}\\b", true},
    {"Shopify token", {"shpat_", "shpss_", "shpca_"}, "shp(?:at|ss|ca)_[0-9a-f]{32}", false},
    {"Hugging Face token", {"hf_"}, "hf_[A-Za-z0-9]{34}\\b", true},
};

typedef struct {
    GRegex *shapes[G_N_ELEMENTS(shapes)], *email, *url_password, *tag_name, *pager, *password;
    bool opens[1 << 16]; /* by pair_at */
    guint8 in_value[256];
} Tables;

typedef struct {
    const Tables *tables;
    const char *text;
    size_t size;
    SuspectVisitor *visit;
    void *data;
    size_t value_end; /* of the last bare value that was measured, which a=b=c=... must not measure again */
} Scan;

static size_t pair_at(const char *at)
{
    return (size_t)(guchar)at[0] << 8 | (guchar)at[1];
}

static const Tables *get_tables(void)
{
    static Tables tables, *ready;
    if (!g_once_init_enter(&ready))
        return ready;
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        tables.shapes[i] = g_regex_new(shapes[i].pattern, G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL);
        for (const char *const *prefix = shapes[i].prefixes; *prefix; prefix++)
            tables.opens[pair_at(*prefix)] = true;
    }
    tables.email = g_regex_new(EMAIL, G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL);
    tables.url_password = g_regex_new(URL_PASSWORD, G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL);
    /* GLib's \w and \b take some bytes over 127 for letters, and a name gets printed. */
    tables.tag_name = g_regex_new("\\b(?:name|id|key)" ASSIGNED QUOTE "?([A-Za-z0-9_.-]{1,64})", G_REGEX_RAW, 0, NULL);
    tables.pager = g_regex_new("(?i)(?:page|paging|pagination|next|continuation)[_-]?token$", G_REGEX_RAW, 0, NULL);
    tables.password = g_regex_new("(?i)(?:password|passwd|pwd)$", G_REGEX_RAW, 0, NULL);
    for (int byte = 1; byte < 256; byte++) {
        bool is_bare = g_ascii_isalnum(byte) || strchr("_.~+/=-", byte);
        tables.in_value[byte] = is_bare ? IN_BARE | IN_QUOTED : strchr(":|!$*@#%^&", byte) ? IN_QUOTED : 0;
        for (const char *mark = "@:=>"; *mark; mark++)
            tables.opens[*mark << 8 | byte] = true;
    }
    for (const char *next = " \"'"; *next; next++)
        tables.opens[',' << 8 | *next] = true;
    g_once_init_leave(&ready, &tables);
    return ready;
}

static bool is_one_of(char character, const char *set)
{
    return character && strchr(set, character);
}

/* Record draws its letters from a to f and its digits from 1 to 6; edit draws from j, k, q, v and w to z. */
static bool is_placeholder(const char *value, size_t length)
{
    bool by_record = true, by_edit = true;
    for (size_t i = 0; i < length; i++) {
        by_record &= !g_ascii_isalnum(value[i]) || is_one_of(value[i], "abcdefABCDEF123456");
        by_edit &= !g_ascii_isalpha(value[i]) || is_one_of(value[i], "jkqvwxyz");
    }
    return by_record || by_edit || (length > 9 && memcmp(value, "redacted-", 9) == 0);
}

/* Words, paths and names in camel case go from letters to digits, or from small to large, less often. */
static bool looks_random(const char *value, size_t length)
{
    size_t digit_turns = 0, case_turns = 0;
    for (size_t i = 1; i < length; i++) {
        char before = value[i - 1], here = value[i];
        digit_turns +=
            g_ascii_isalnum(before) && g_ascii_isalnum(here) && g_ascii_isdigit(before) != g_ascii_isdigit(here);
        case_turns += g_ascii_islower(before) && g_ascii_isupper(here);
    }
    return digit_turns >= 3 || (digit_turns + case_turns) * 5 >= length + (digit_turns ? 0 : 5);
}

/* The match at `at`, or its group. */
static bool match_at(const Scan *scan, const GRegex *regex, size_t at, Extent *span)
{
    g_autoptr(GMatchInfo) match = NULL;
    int start, end;
    if (!g_regex_match_full(regex, scan->text, (gssize)scan->size, (int)at, 0, &match, NULL) ||
        !g_match_info_fetch_pos(match, g_regex_get_capture_count(regex), &start, &end))
        return false;
    *span = (Extent){(size_t)start, (size_t)end};
    return true;
}

/* The start of the run of letters, digits and `others` that ends at `end`. */
static size_t run_before(const char *text, size_t end, const char *others, size_t most_bytes)
{
    size_t start = end;
    while (start && end - start < most_bytes &&
           (g_ascii_isalnum(text[start - 1]) || is_one_of(text[start - 1], others)))
        start--;
    return start;
}

/* It may follow a short label, as in v1_eyJ..., but not lie deep in base64. */
static const Shape *find_shape(const Scan *scan, size_t at, Extent *span)
{
    const char *text = scan->text + at;
    if (at && (g_ascii_isalnum(text[-1]) || at - run_before(scan->text, at, "_-+", MAX_LABEL_BYTES) == MAX_LABEL_BYTES))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++)
        for (const char *const *prefix = shapes[i].prefixes; *prefix; prefix++)
            if (**prefix == *text && strlen(*prefix) <= scan->size - at &&
                memcmp(text, *prefix, strlen(*prefix)) == 0 && match_at(scan, scan->tables->shapes[i], at, span))
                return &shapes[i];
    return NULL;
}

/* Each of these three returns where the scan goes on. */
static size_t try_shapes(const Scan *scan, size_t at)
{
    Extent span;
    const Shape *shape = find_shape(scan, at, &span);
    if (!shape)
        return at + 1;
    size_t length = span.end - span.start, tail = MIN(length, TAIL_BYTES);
    if (!is_placeholder(scan->text + span.end - tail, tail) &&
        (!shape->may_be_prose || looks_random(scan->text + span.start, length)))
        scan->visit(scan->data, &(Suspect){shape->kind, NULL, shape->pattern, false});
    return span.end;
}

static size_t try_email(const Scan *scan, size_t at)
{
    const char *text = scan->text;
    size_t user = run_before(text, at, "_.~+=!$*%^&:-", 2 * MAX_LOCAL_BYTES + 1);
    Extent span;
    if (user >= 3 && memcmp(text + user - 3, "://", 3) == 0) {
        if (match_at(scan, scan->tables->url_password, user - 3, &span) &&
            !is_placeholder(text + span.start, span.end - span.start))
            scan->visit(scan->data, &(Suspect){"password in a URL", NULL, URL_PASSWORD, false});
        return at + 1;
    }
    size_t start = run_before(text, at, "_.+-", MAX_LOCAL_BYTES);
    while (start < at && !g_ascii_isalnum(text[start]))
        start++;
    if (start == at || (at - start == 3 && memcmp(text + start, "git", 3) == 0) ||
        !match_at(scan, scan->tables->email, start, &span))
        return at + 1;
    if (!is_placeholder(text + start, span.end - start))
        scan->visit(scan->data, &(Suspect){"email address", NULL, EMAIL, true});
    return span.end;
}

/* As in <meta name="csrf-token" content="..."> or {"name": "csrf", "value": "..."}, in either order. NULL if the tag
 * around `value` has no name. */
static char *name_of_tag(const Scan *scan, Extent value, bool *follows)
{
    size_t start = value.start, end = value.end;
    while (start && value.start - start < MAX_TAG_BYTES && !is_one_of(scan->text[start - 1], "<>{}"))
        start--;
    while (end < scan->size && end - value.end < MAX_TAG_BYTES && !is_one_of(scan->text[end], "<>{}"))
        end++;
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match_full(scan->tables->tag_name, scan->text, (gssize)end, (int)start, 0, &match, NULL);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        int name_start = 0;
        g_match_info_fetch_pos(match, 1, &name_start, NULL);
        *follows = (size_t)name_start > value.start;
        if (request_names_credential(name))
            return g_steal_pointer(&name);
    }
    return NULL;
}

/* A name, a mark and a value, as in "apiKey": "...", ?token=..., <Secret>... or setItem('jwt', '...'). */
typedef struct {
    char mark;
    bool is_quoted, in_query;
    bool is_token; /* else the value could only be a password */
    Extent value;
} Pair;

/* A token that turns a page opens no door. */
static bool names_secret(const Scan *scan, const char *name, const Pair *pair)
{
    return request_names_credential(name) && !g_regex_match(scan->tables->pager, name, 0, NULL) &&
           (pair->is_token || g_regex_match(scan->tables->password, name, 0, NULL));
}

/* What follows the name in a pattern. A password has a digit, so that a form's label "Password" is left alone. */
static char *pattern_after_name(const Pair *pair)
{
    const char *mark = pair->mark == '>'   ? ">\\s{0,16}"
                       : pair->mark == ',' ? "[\\x22\\x27]\\s{0,16},\\s{0,16}"
                                           : ASSIGNED;
    const char *value = !pair->is_quoted ? "(" VALUE ")"
                        : pair->is_token ? QUOTE "(?!\\w+://)(" QUOTED_BYTE "{16,})"
                                         : QUOTE "(?=" QUOTED_BYTE "*?\\d)(" QUOTED_BYTE "{8,})";
    return g_strconcat(mark, value, NULL);
}

static void report_named(const Scan *scan, const char *given_name, const Pair *pair)
{
    bool follows = false, in_tag = g_str_equal(given_name, "content") || g_str_equal(given_name, "value");
    bool is_key = pair->in_query && pair->is_token && g_str_equal(given_name, "key"); /* elsewhere, it is a list's */
    g_autofree char *name = in_tag ? name_of_tag(scan, pair->value, &follows) : g_strdup(given_name);
    if (!name || (!is_key && !names_secret(scan, name, pair)))
        return;
    g_autofree char *literal = g_regex_escape_string(name, -1), *rest = pattern_after_name(pair);
    g_autofree char *pattern = !in_tag   ? g_strconcat(is_key ? "[?&]" : "(?<![a-z_])", literal, rest, NULL)
                               : follows ? g_strconcat(given_name, rest, "[^<>{}]{0,200}", literal, NULL)
                                         : g_strconcat(literal, "[^<>{}]{0,200}?", given_name, rest, NULL);
    scan->visit(scan->data, &(Suspect){pair->is_token ? "token" : "password", name, pattern, false});
}

static bool has_letter_and_digit(const char *value, size_t length)
{
    bool has_letter = false, has_digit = false;
    for (size_t i = 0; i < length; i++) {
        has_letter |= g_ascii_isalpha(value[i]);
        has_digit |= g_ascii_isdigit(value[i]);
    }
    return has_letter && has_digit;
}

/* False unless the value after the mark at `at` could be a secret that has no shape of its own. */
static bool read_value(Scan *scan, size_t at, Pair *pair)
{
    const char *text = scan->text;
    size_t start = at + 1;
    while (start < scan->size && start - at <= MAX_SPACES && g_ascii_isspace(text[start]))
        start++;
    pair->is_quoted = start < scan->size && is_one_of(text[start], "\"'`");
    if (!pair->is_quoted && (pair->mark == ',' || start < scan->value_end))
        return false;
    start += pair->is_quoted;
    size_t end = start;
    while (end < scan->size && scan->tables->in_value[(guchar)text[end]] & (pair->is_quoted ? IN_QUOTED : IN_BARE))
        end++;
    size_t length = end - start;
    if (length < (pair->is_quoted ? LEAST_PASSWORD_BYTES : LEAST_VALUE_BYTES))
        return false;
    if (!pair->is_quoted)
        scan->value_end = end;
    pair->value = (Extent){start, end};
    pair->is_token = length >= LEAST_VALUE_BYTES && looks_random(text + start, length);
    Extent ignored;
    return (pair->is_token || (pair->is_quoted && has_letter_and_digit(text + start, length))) &&
           !memmem(text + start, length, "://", 3) && !is_placeholder(text + start, length) &&
           !find_shape(scan, start, &ignored);
}

/* `at` is the mark between a name and a value. */
static size_t try_named(Scan *scan, size_t at)
{
    const char *text = scan->text;
    Pair pair = {.mark = text[at]};
    if (!read_value(scan, at, &pair))
        return at + 1;
    size_t end = at;
    if (pair.mark != '>') {
        while (end && at - end < MAX_SPACES && g_ascii_isspace(text[end - 1]))
            end--;
        end -= pair.mark != ',' && end && text[end - 1] == ']';
        bool is_quoted = end && is_one_of(text[end - 1], "\"'");
        if (pair.mark == ',' && !is_quoted)
            return at + 1;
        end -= is_quoted;
    }
    size_t start = run_before(text, end, "_", MAX_NAME_BYTES), long_start = run_before(text, end, "_-", MAX_NAME_BYTES);
    if (long_start < start && g_ascii_isalnum(text[long_start]))
        start = long_start;
    pair.in_query = start && is_one_of(text[start - 1], "?&");
    g_autofree char *name = g_strndup(text + start, end - start);
    if (end - long_start < MAX_NAME_BYTES)
        report_named(scan, name, &pair);
    return at + 1;
}

void suspects_find(const char *text, size_t size, SuspectVisitor *visit, void *data)
{
    Scan scan = {get_tables(), text, size, visit, data, 0};
    g_autoptr(GString) plain = NULL;
    GString *decoded;
    for (int layer = 0; layer < SPELLING_MAX_LAYERS && (decoded = spelling_decode(scan.text, scan.size)); layer++) {
        if (plain)
            g_string_free(plain, TRUE);
        plain = decoded;
        scan.text = plain->str;
        scan.size = plain->len;
    }
    for (size_t at = 0; at + 1 < scan.size;) {
        char first = scan.text[at];
        if (!scan.tables->opens[pair_at(scan.text + at)])
            at++;
        else if (is_one_of(first, ":=>,"))
            at = try_named(&scan, at);
        else
            at = first == '@' ? try_email(&scan, at) : try_shapes(&scan, at);
    }
}
