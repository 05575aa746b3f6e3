/* Takes credentials out of URLs. It works on the text, so that all else stays byte for byte as the browser sent it. */
#include "archives/operation.h"
#include "archives/request.h"

#include <string.h>

#define MARK "redacted-"

enum { MARK_HASH_DIGITS = 16, KEY_LEAST_BYTES = 16, MAX_NAME_BYTES = 64, MOST_PASSES = 4 };

/* The end of `name`, in lower case and without punctuation: "X-Amz-Signature" reads "xamzsignature". */
static void fold_name(const char *name, size_t length, char folded[MAX_NAME_BYTES + 1])
{
    size_t used = 0;
    for (size_t i = length > MAX_NAME_BYTES ? length - MAX_NAME_BYTES : 0; i < length; i++)
        if (name[i] == '%')
            i += 2;
        else if (g_ascii_isalnum(name[i]))
            folded[used++] = g_ascii_tolower(name[i]);
    folded[used] = '\0';
}

static bool is_credential_name(const char *folded)
{
    static const char *const names[] = {"sig", "sid", "pass", "pwd", "otp", "csrf", "xsrf", "bearer", NULL};
    static const char *const endings[] = {
        "token",           "secret",    "password",     "passwd",  "passcode",    "signature", "credential",
        "credentials",     "session",   "sessionid",    "sessid",  "jwt",         "auth",      "authorization",
        "apikey",          "accesskey", "accesskeyid",  "authkey", "privatekey",  "secretkey", "sessionkey",
        "subscriptionkey", "assertion", "samlresponse", "hmac",    "codeverifier"};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (g_str_has_suffix(folded, endings[i]))
            return true;
    return g_strv_contains(names, folded);
}

bool request_names_credential(const char *name)
{
    char folded[MAX_NAME_BYTES + 1];
    fold_name(name, strlen(name), folded);
    return is_credential_name(folded);
}

static bool holds_jwt(const char *value)
{
    for (const char *at = value; (at = strstr(at, "eyJ"));) {
        const char *end = at + strspn(at, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.");
        const char *dot = memchr(at, '.', (size_t)(end - at));
        if (dot && memchr(dot + 1, '.', (size_t)(end - dot - 1)))
            return true;
        at = end;
    }
    return false;
}

static bool is_marked(const char *value)
{
    return g_str_has_prefix(value, MARK) && strlen(value) == strlen(MARK) + MARK_HASH_DIGITS;
}

static bool is_credential(const char *name, size_t name_length, const char *value)
{
    /* These names also serve for "code=US" and "key=title". */
    static const char *const if_long[] = {"key", "code", "ticket", NULL};
    char folded[MAX_NAME_BYTES + 1];
    fold_name(name, name_length, folded);
    return *value && !is_marked(value) &&
           (is_credential_name(folded) || (strlen(value) >= KEY_LEAST_BYTES && g_strv_contains(if_long, folded)) ||
            holds_jwt(value));
}

/* As in next=%2Fcallback%3Ftoken%3D... */
static bool wraps_credential(const char *value)
{
    if (!strchr(value, '?') && !strcasestr(value, "%3f"))
        return false;
    g_autofree char *decoded = g_uri_unescape_string(value, NULL);
    g_auto(GStrv) params = g_strsplit_set(decoded ? decoded : value, "?&#", -1);
    for (char **param = params + 1; *param; param++) {
        const char *equals = strchr(*param, '=');
        if (equals && is_credential(*param, (size_t)(equals - *param), equals + 1))
            return true;
    }
    return false;
}

static void append_mark(const Archive *archive, GString *out, const char *value)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(value, strlen(value));
    g_autofree char *hash = request_hash_body(archive, bytes);
    g_string_append_printf(out, MARK "%.*s", MARK_HASH_DIGITS, hash);
}

/* Appends `text` with a mark for each credential among the matches of `pairs`, whose groups are a name and a value. */
static void append_pairs(const Archive *archive, GString *out, const char *text, const GRegex *pairs,
                         bool (*is_secret)(const char *name, const char *value))
{
    int copied = 0;
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(pairs, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1), *value = g_match_info_fetch(match, 2);
        int start, end;
        if (!is_secret(name, value) || !g_match_info_fetch_pos(match, 2, &start, &end))
            continue;
        append_mark(archive, g_string_append_len(out, text + copied, start - copied), value);
        copied = end;
    }
    g_string_append(out, text + copied);
}

static bool is_secret_member(const char *name, const char *value)
{
    return *value && !is_marked(value) && operation_key_is_credential(name);
}

/* As in variables={"id":1,"token":"..."}. The other members stay, to tell one call from another. */
static void append_json(const Archive *archive, GString *out, const char *param)
{
    static GRegex *members;
    if (g_once_init_enter(&members)) {
        const char *pattern = "(?:\"|%22)([\\w-]{1,64}+)(?:\"|%22)(?::|%3A)(?:\\+|%20)*+(?:\"|%22)"
                              "((?:(?:\\\\|%5C)(?:%..|.)|[^\"%\\\\]++|%(?!22))*+)";
        g_once_init_leave(&members, g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL));
    }
    append_pairs(archive, out, param, members, is_secret_member);
}

static bool is_secret_parameter(const char *name, const char *value)
{
    return is_credential(name, strlen(name), value);
}

/* As in cart;jsessionid=..., which is a segment of a path or a value in a query. */
static void append_segment(const Archive *archive, GString *out, const char *segment)
{
    static GRegex *parameters;
    if (g_once_init_enter(&parameters))
        g_once_init_leave(&parameters, g_regex_new("(?:;|%3B)([\\w.$-]{1,64}+)(?:=|%3D)((?:[^;%]++|%(?!3B))*+)",
                                                   G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL));
    if (strchr(segment, ';') || strcasestr(segment, "%3b"))
        append_pairs(archive, out, segment, parameters, is_secret_parameter);
    else
        g_string_append(out, segment);
}

static const char *value_of(const char *param)
{
    const char *equals = strchr(param, '=');
    return equals ? equals + 1 : param;
}

/* Appends nothing unless the whole value is a credential. */
static bool append_hidden(const Archive *archive, GString *out, const char *param)
{
    const char *value = value_of(param);
    bool is_named = value != param;
    if (!is_credential(param, (size_t)(value - param) - is_named, value) && !(is_named && wraps_credential(value)))
        return false;
    append_mark(archive, g_string_append_len(out, param, value - param), value);
    return true;
}

static char *mark_param(const Archive *archive, const char *param)
{
    GString *out = g_string_new(NULL);
    if (!append_hidden(archive, out, param))
        (request_param_is_json(&(QueryParam){"", value_of(param)}) ? append_json : append_segment)(archive, out, param);
    return g_string_free(out, FALSE);
}

/* A second scrub must find nothing, but a mark can make a value long enough to count, or change how the rest reads. */
static void append_param(const Archive *archive, GString *out, const char *start, size_t length)
{
    g_autofree char *param = g_strndup(start, length);
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        g_autofree char *before = param;
        param = mark_param(archive, before);
        if (g_str_equal(param, before)) {
            g_string_append(out, param);
            return;
        }
    }
    append_mark(archive, out, param);
}

/* `at` points at the '?' or '#' that opens the list. Returns its end. */
static const char *append_params(const Archive *archive, GString *out, const char *at, const char *separators)
{
    do {
        size_t length = strcspn(at + 1, separators);
        g_string_append_c(out, *at);
        append_param(archive, out, at + 1, length);
        at += 1 + length;
    } while (*at && *at != '#');
    return at;
}

/* Appends all before the query but the user info. Returns the rest. */
static const char *append_location(const Archive *archive, GString *out, const char *url)
{
    const char *end = url + strcspn(url, "?#"), *slash = url + strcspn(url, "/?#");
    if (slash[0] == '/' && slash[1] == '/' && (slash == url || slash[-1] == ':')) {
        const char *authority = slash + 2;
        const char *sign = memrchr(authority, '@', strcspn(authority, "/?#"));
        g_string_append_len(out, url, authority - url);
        url = sign ? sign + 1 : authority;
    }
    g_autofree char *location = g_strndup(url, (size_t)(end - url));
    for (char *rest = location; rest;) {
        append_segment(archive, out, strsep(&rest, "/"));
        g_string_append(out, rest ? "/" : "");
    }
    return end;
}

static char *scrub(const Archive *archive, const char *url, bool keep_fragment)
{
    GString *out = g_string_sized_new(strlen(url));
    const char *at = append_location(archive, out, url);
    if (*at == '?')
        at = append_params(archive, out, at, "&#");
    if (*at == '#' && keep_fragment)
        append_params(archive, out, at, "&?");
    return g_string_free(out, FALSE);
}

char *request_scrub_url(const Archive *archive, const char *url)
{
    return scrub(archive, url, false);
}

char *request_scrub_reference(const Archive *archive, const char *reference)
{
    return scrub(archive, reference, true);
}

/* Appends the text from `at` to `start`, then the URL there, which runs up to one of `ends`. Returns the rest. */
static const char *append_through_url(const Archive *archive, GString *out, const char *at, const char *start,
                                      const char *ends)
{
    g_autofree char *url = g_strndup(start, strcspn(start, ends));
    g_autofree char *scrubbed = request_scrub_reference(archive, url);
    g_string_append(g_string_append_len(out, at, start - at), scrubbed);
    return start + strlen(url);
}

char *request_scrub_header(const Archive *archive, const char *name, const char *value)
{
    if (g_str_equal(name, "location") || g_str_equal(name, "content-location"))
        return request_scrub_reference(archive, value);
    GString *out = g_string_new(NULL);
    const char *at = value;
    if (g_str_equal(name, "link")) {
        for (const char *open; (open = strchr(at, '<'));)
            at = append_through_url(archive, out, at, open + 1, ">");
    } else if (g_str_equal(name, "refresh")) {
        const char *start = at + strspn(at, G_CSET_DIGITS ".;, \t");
        start += g_ascii_strncasecmp(start, "url", 3) == 0 ? 3 : 0;
        at = append_through_url(archive, out, at, start + strspn(start, "= \t'\""), "'\"");
    }
    return g_string_free(g_string_append(out, at), FALSE);
}
