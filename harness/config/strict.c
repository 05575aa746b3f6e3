#include "harness/config/strict.h"

#include "base/log.h"
#include "base/nearest.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MAX_SHOWN_KEY_BYTES = 60 };

static char *shown_key(const char *key, size_t size)
{
    g_autofree char *valid = g_utf8_make_valid(key, (gssize)MIN(size, MAX_SHOWN_KEY_BYTES));
    return log_printable(valid);
}

static void append_spot(GString *out, const Spot *spot)
{
    if (!spot->parent)
        return;
    append_spot(out, spot->parent);
    if (!spot->key) {
        g_string_append_printf(out, "[%zu]", spot->index);
        return;
    }
    g_autofree char *key = shown_key(spot->key, strlen(spot->key));
    g_string_append_printf(out, "%s%s", out->len ? "." : "", *key ? key : "\"\"");
}

bool strict_fail(const Spot *spot, GError **error, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *cause = g_strdup_vprintf(format, values);
    va_end(values);
    g_autoptr(GString) place = g_string_new(NULL);
    append_spot(place, spot);
    while (spot->parent)
        spot = spot->parent;
    return error_set(error, "%s: %s %s", spot->key, place->len ? place->str : "the top level", cause);
}

/* It may be a pipe, as a secret often is, so its size is found by reading. */
static bool read_file(const char *path, int most_mb, GString *text, GError **error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return error_set(error, "cannot read %s: %s; check the path", path, g_strerror(errno));
    size_t most_bytes = (size_t)most_mb * 1000 * 1000;
    char block[64 * 1024];
    for (size_t size; text->len <= most_bytes && (size = fread(block, 1, sizeof block, file));)
        g_string_append_len(text, block, (gssize)size);
    int failure = ferror(file) ? errno : 0;
    fclose(file);
    if (failure)
        return error_set(error, "cannot read %s: %s; name a JSON file", path, g_strerror(failure));
    return text->len <= most_bytes ||
           error_set(error, "%s is past the limit of %d MB; check that it is the right file", path, most_mb);
}

/* Whether `at` is an escape from \uD800 on whose second digit is among `digits`. */
static bool is_surrogate(const char *at, const char *digits)
{
    return at[0] == '\\' && at[1] == 'u' && g_ascii_tolower(at[2]) == 'd' && at[3] && strchr(digits, at[3]) &&
           g_ascii_isxdigit(at[4]) && g_ascii_isxdigit(at[5]);
}

/* JavaScript writes them, as for compressed text in localStorage, and jansson would refuse the whole file. */
static void blank_lone_surrogates(char *text)
{
    const size_t escape_bytes = strlen("\\uD800");
    for (char *at = text; (at = strchr(at, '\\')) && at[1]; at += 2) {
        if (is_surrogate(at, "89abAB") && is_surrogate(at + escape_bytes, "cdefCDEF"))
            at += escape_bytes;
        else if (is_surrogate(at, "89abcdefABCDEF"))
            memset(at + 2, '0', 4);
    }
}

/* jansson stops just after the key. */
static char *duplicate_cause(const char *text, size_t end)
{
    size_t start = end - 1;
    while (start > 1 && (text[start - 1] != '"' || text[start - 2] == '\\'))
        start--;
    g_autofree char *key = shown_key(text + start, end - 1 - start);
    return g_strdup_printf("the key \"%s\" is there twice; keep one", key);
}

/* The last byte of the `end` that is not white space. */
static char byte_before(const char *text, size_t end)
{
    while (end && g_ascii_isspace(text[end - 1]))
        end--;
    return *(end ? text + end - 1 : "");
}

static char *syntax_cause(const GString *text, const json_error_t *failure)
{
    size_t end = MIN((size_t)failure->position, text->len);
    char last = byte_before(text->str, end);
    enum json_error_code code = json_error_code(failure);
    if (code == json_error_duplicate_key)
        return duplicate_cause(text->str, end);
    if (code == json_error_invalid_utf8 || memchr(text->str, '\0', text->len))
        return g_strdup("this is not UTF-8; save the file as UTF-8");
    if (code == json_error_premature_end_of_input)
        return g_strdup("the file ends too early; close each quote and bracket");
    if (strstr(failure->text, "invalid escape"))
        return g_strdup("a backslash stands alone; write it twice");
    if (strstr(failure->text, "near '/'") || strstr(failure->text, "near '#'"))
        return g_strdup("JSON has no comments; remove this one");
    if ((last == '}' || last == ']') && byte_before(text->str, end - 1) == ',')
        return g_strdup("a comma comes before this closing bracket; remove it");
    if (strstr(failure->text, "near '''") || strstr(failure->text, "near '\xe2\x80"))
        return g_strdup("JSON has only straight double quotes; write \"");
    if (last == '`')
        return g_strdup("this is a Markdown fence; keep only the JSON inside it");
    if (g_str_has_prefix(failure->text, "invalid token") && g_ascii_isalpha(last))
        return g_strdup("JSON has no bare words but true, false and null; write a number, or text in quotes");
    if (code == json_error_end_of_input_expected)
        return g_strdup("more follows the end of the JSON; remove it");
    if (g_str_has_prefix(failure->text, "'}' expected") || g_str_has_prefix(failure->text, "']' expected"))
        return g_strdup("a comma or a closing bracket is missing before this; add it");
    /* What jansson quotes from the file may be a credential. */
    const char *quote = strstr(failure->text, " near ");
    return g_strdup_printf("this is not JSON (%.*s); check the quotes and commas here",
                           (int)(quote ? (size_t)(quote - failure->text) : strlen(failure->text)), failure->text);
}

json_t *strict_load(const char *path, int most_mb, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (!read_file(path, most_mb, text, error))
        return NULL;
    if (g_str_has_prefix(text->str, "\xef\xbb\xbf"))
        g_string_erase(text, 0, 3);
    if (strspn(text->str, " \t\r\n") == text->len) {
        error_set(error, "%s is empty; it must hold a JSON object", path);
        return NULL;
    }
    blank_lone_surrogates(text->str);
    json_error_t failure;
    size_t flags = JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL | JSON_DECODE_ANY;
    json_t *json = json_loadb(text->str, text->len, flags, &failure);
    if (!json) {
        g_autofree char *cause = syntax_cause(text, &failure);
        error_set(error, "%s: line %d, column %d: %s", path, failure.line, MAX(failure.column, 1), cause);
    }
    return json;
}

bool strict_is_plain(const json_t *text)
{
    return strlen(json_string_value(text)) == json_string_length(text);
}

static bool is_whole(const json_t *value)
{
    double number = json_number_value(value);
    return json_is_number(value) && number == floor(number) && fabs(number) < 0x1p53;
}

bool strict_check(const json_t *value, StrictType type, const Spot *spot, GError **error)
{
    static const char *const found[] = {
        [JSON_OBJECT] = "an object", [JSON_ARRAY] = "a list", [JSON_STRING] = "text", [JSON_INTEGER] = "a number",
        [JSON_REAL] = "a number",    [JSON_TRUE] = "true",    [JSON_FALSE] = "false", [JSON_NULL] = "null"};
    const struct {
        bool fits;
        const char *wanted;
    } types[] = {
        [STRICT_TEXT] = {json_is_string(value), "text in quotes"},
        [STRICT_ANY_TEXT] = {json_is_string(value), "text in quotes"},
        [STRICT_WORD] = {json_is_string(value) || json_is_boolean(value) || is_whole(value), "text in quotes"},
        [STRICT_NUMBER] = {json_is_number(value), "a number without quotes"},
        [STRICT_BOOL] = {json_is_boolean(value), "true or false without quotes"},
        [STRICT_LIST] = {json_is_array(value), "a list in [ ]"},
        [STRICT_OBJECT] = {json_is_object(value), "an object in { }"},
    };
    if (!types[type].fits)
        return strict_fail(spot, error, "is %s; it must be %s", found[json_typeof(value)], types[type].wanted);
    return type == STRICT_ANY_TEXT || !json_is_string(value) || strict_is_plain(value) ||
           strict_fail(spot, error, "holds a NUL or half a character; remove it");
}

static bool check_key(const char *key, const StrictMember *members, const Spot *spot, GError **error)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (; members->key; members++) {
        if (g_str_equal(members->key, key))
            return true;
        g_ptr_array_add(known, (char *)members->key);
    }
    g_ptr_array_add(known, NULL);
    return strict_fail(SPOT_KEY(spot, key), error, "is not a known key; did you mean \"%s\"?",
                       nearest_name(key, (const char *const *)known->pdata));
}

bool strict_object(json_t *value, const StrictMember *members, const Spot *spot, GError **error)
{
    if (!strict_check(value, STRICT_OBJECT, spot, error))
        return false;
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        if (!check_key(json_object_iter_key(at), members, spot, error))
            return false;
    for (; members->key; members++) {
        const json_t *member = json_object_get(value, members->key);
        if (json_is_null(member) && !members->required)
            json_object_del(value, members->key);
        else if (!member && members->required)
            return strict_fail(SPOT_KEY(spot, members->key), error, "is missing; add it");
        else if (member && !strict_check(member, members->type, SPOT_KEY(spot, members->key), error))
            return false;
    }
    return true;
}

bool strict_each(const json_t *object, const char *key, size_t most, const Spot *spot, StrictReader *read, void *data,
                 GError **error)
{
    json_t *all = json_object_get(object, key);
    const Spot here = {spot, key, 0};
    size_t count = json_array_size(all) + json_object_size(all);
    if (count > most)
        return strict_fail(&here, error, "has %zu items, past the limit of %zu; remove some", count, most);
    for (size_t i = 0; i < json_array_size(all); i++)
        if (!read(json_array_get(all, i), &(Spot){&here, NULL, i}, data, error))
            return false;
    for (void *at = json_object_iter(all); at; at = json_object_iter_next(all, at))
        if (!read(json_object_iter_value(at), SPOT_KEY(&here, json_object_iter_key(at)), data, error))
            return false;
    return true;
}

char *strict_word(const json_t *value)
{
    if (json_is_number(value))
        return g_strdup_printf("%.0f", json_number_value(value));
    return g_strdup(json_is_string(value) ? json_string_value(value) : json_is_true(value) ? "true" : "false");
}

char *strict_trimmed(const json_t *object, const char *key)
{
    g_autofree char *text = g_strdup(json_text_at(object, key));
    return text && *g_strstrip(text) ? g_steal_pointer(&text) : NULL;
}
