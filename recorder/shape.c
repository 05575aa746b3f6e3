#include "recorder/shape.h"

#include "archives/operation.h"
#include "base/json.h"

#include <string.h>

#define BASE64_PREFIX "base64-"
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_."

/* Each level of JSON inside a JSON string is parsed again. */
enum { MAX_DEPTH = 12, FEW_DIGITS = 4 };

typedef struct {
    LeafVisitor *visit;
    void *data;
    int depth;
    bool is_credential, in_credential, is_expiry;
} Walk;

static void walk_text(Walk walk, char *text, const char *given);

static void walk_part(Walk walk, char *start, size_t length)
{
    g_autofree char *part = g_strndup(start, length);
    walk_text(walk, part, NULL);
    memcpy(start, part, length);
}

static Walk named(Walk walk, const char *name, size_t length)
{
    g_autofree char *copy = g_strndup(name, length);
    walk.is_credential = operation_key_is_credential(copy);
    walk.is_expiry = g_str_equal(copy, "exp") || strcasestr(copy, "expir");
    return walk;
}

void shape_write_percent(char *given, const char *decoded)
{
    for (; *decoded; decoded++, given += *given == '%' ? 3 : 1) {
        guchar byte = (guchar)*decoded;
        if (*given != '%') {
            *given = *decoded;
        } else if (g_ascii_xdigit_value(given[1]) * 16 + g_ascii_xdigit_value(given[2]) != byte) {
            given[1] = "0123456789ABCDEF"[byte >> 4];
            given[2] = "0123456789ABCDEF"[byte & 15];
        }
    }
}

/* Decodes the character of a valid JSON string at `raw`. Returns how many bytes of `raw` that took. */
static size_t read_json_character(const char *raw, char decoded[6], size_t *length)
{
    static const char escapes[] = "bfnrt", meanings[] = "\b\f\n\r\t";
    *length = 1;
    decoded[0] = raw[raw[0] == '\\'];
    if (raw[0] != '\\')
        return 1;
    if (raw[1] == 'u') {
        const char digits[] = {raw[2], raw[3], raw[4], raw[5], '\0'};
        *length = (size_t)g_unichar_to_utf8((gunichar)g_ascii_strtoull(digits, NULL, 16), decoded);
        return 6;
    }
    if (strchr(escapes, raw[1]))
        decoded[0] = meanings[strchr(escapes, raw[1]) - escapes];
    return 2;
}

static void write_json_string(char *raw, const char *text)
{
    char was[6];
    for (size_t length, taken; *raw != '"'; raw += taken, text += length) {
        taken = read_json_character(raw, was, &length);
        if (taken == 1) {
            *raw = *text;
        } else if (taken == 6 && memcmp(was, text, length) != 0) {
            char escape[7];
            g_snprintf(escape, sizeof escape, "\\u%04x", length == 1 ? (guchar)*text : 0xe0);
            memcpy(raw, escape, taken);
        }
    }
}

/* `raw` follows the opening quote. Returns what follows the closing one, and lets a key name the next value. */
static char *walk_json_string(Walk *walk, char *raw)
{
    g_autoptr(GString) text = g_string_new(NULL);
    char *end = raw, character[6];
    for (size_t length; *end != '"';) {
        end += read_json_character(end, character, &length);
        g_string_append_len(text, character, (gssize)length);
    }
    if (end[1 + strspn(end + 1, " \t\r\n")] == ':') {
        *walk = named(*walk, text->str, text->len);
        walk->visit(walk->data, &(Leaf){LEAF_KEY, text->str, text->str, false, false});
    } else {
        walk_text(*walk, text->str, NULL);
    }
    write_json_string(raw, text->str);
    return end + 1;
}

static void walk_json(Walk walk, char *at)
{
    int level = 0, credential_level = 0;
    while (*at) {
        size_t digits = strspn(at, G_CSET_DIGITS);
        if (*at == '"') {
            at = walk_json_string(&walk, at + 1);
            continue;
        }
        level += (*at == '{') - (*at == '}');
        if (*at == '{' && walk.is_credential && !walk.in_credential) {
            credential_level = level;
            walk.in_credential = true;
        } else if (level < credential_level) {
            credential_level = 0;
            walk.in_credential = false;
        }
        if (digits && (walk.is_credential || (digits > FEW_DIGITS && at[-1] != '.' && !walk.is_expiry)))
            walk_part(walk, at, digits);
        at += MAX(digits, 1);
    }
}

static bool is_json(const char *text)
{
    g_autoptr(json_t) json =
        *text && strchr("{[\"", *text) ? json_loads(text, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, NULL) : NULL;
    return json;
}

static void walk_query(Walk walk, char *at)
{
    while (*at) {
        size_t length = strcspn(at, "&"), name_length = strcspn(at, "=&");
        size_t skipped = name_length < length ? name_length + 1 : 0;
        walk_part(named(walk, at, skipped), at + skipped, length - skipped);
        at += length + (at[length] == '&');
    }
}

static bool is_query(const char *text)
{
    if (!strchr(text, '&'))
        return false;
    for (const char *at = text; at; at = strchr(at, '&')) {
        at += *at == '&';
        size_t name_length = strspn(at, NAME_CHARACTERS);
        if (name_length == 0 || name_length > 32 || at[name_length] != '=')
            return false;
    }
    return true;
}

/* The length of what only announces the rest. */
static size_t prefix_length(const char *text, bool *is_credential)
{
    static const char *const schemes[] = {"Bearer ", "Basic ", "Token ", "JWT ", "DPoP ", "ApiKey "};
    for (size_t i = 0; i < G_N_ELEMENTS(schemes); i++) {
        size_t length = strlen(schemes[i]);
        if (g_ascii_strncasecmp(text, schemes[i], length) == 0) {
            *is_credential |= i == 0;
            return length;
        }
    }
    if (g_str_has_prefix(text, BASE64_PREFIX "eyJ"))
        return strlen(BASE64_PREFIX);
    return g_str_has_prefix(text, "j:{") ? 2 : 0; /* Express's JSON cookie */
}

/* The JSON that `length` bytes of base64, of either alphabet and padded or not, stand for; else NULL. */
static char *decode_base64_json(const char *text, size_t length)
{
    if (!g_str_has_prefix(text, "ey") || strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_+/=") != length)
        return NULL;
    g_autofree char *padded = g_strdup_printf("%.*s%.*s", (int)length, text, (int)(-length & 3), "===");
    size_t size;
    g_base64_decode_inplace(g_strdelimit(g_strdelimit(padded, "-", '+'), "_", '/'), &size);
    padded[size] = '\0';
    return strlen(padded) == size && is_json(padded) ? g_steal_pointer(&padded) : NULL;
}

static void walk_base64(Walk walk, char *text, size_t length)
{
    g_autofree char *json = decode_base64_json(text, length);
    if (!json) {
        walk_part(walk, text, length);
        return;
    }
    walk_json(walk, json);
    g_autofree char *encoded = g_base64_encode((const guchar *)json, strlen(json));
    if (!strpbrk(text, "+/="))
        g_strdelimit(g_strdelimit(encoded, "+", '-'), "/", '_');
    for (size_t i = 0; i < length && encoded[i]; i++)
        text[i] = encoded[i];
}

/* One without a signature is not taken apart, as no part of it could be left out to void it. */
static LeafKind kind_of(const char *text)
{
    const char *first = strchr(text, '.'), *last = strrchr(text, '.');
    if (!g_str_has_prefix(text, "eyJ"))
        return LEAF_TEXT;
    if (first)
        return strchr(first + 1, '.') == last && last[1] && !text[strspn(text, NAME_CHARACTERS "=")] ? LEAF_JWT
                                                                                                     : LEAF_TEXT;
    g_autofree char *json = decode_base64_json(text, strlen(text));
    return json ? LEAF_BASE64 : LEAF_TEXT;
}

/* False if `text` has no wrapping. `given` is set if it has just been percent-decoded. */
static bool unwrap(Walk walk, char *text, const char *given)
{
    size_t prefix = prefix_length(text, &walk.is_credential);
    char *query = text[0] == '/' || g_str_has_prefix(text, "http") ? strchr(text, '?') : NULL;
    g_autofree char *decoded = !given && strchr(text, '%') ? g_uri_unescape_string(text, NULL) : NULL;
    if (prefix) {
        walk_text(walk, text + prefix, NULL);
    } else if (is_json(text)) {
        walk_json(walk, text);
    } else if (query) {
        walk_part(walk, text, (size_t)(query - text));
        walk_query(walk, query + 1);
    } else if (!walk.is_credential && is_query(text)) {
        walk_query(walk, text);
    } else if (decoded) {
        walk_text(walk, decoded, text);
        shape_write_percent(text, decoded);
    } else {
        return false;
    }
    return true;
}

static void walk_text(Walk walk, char *text, const char *given)
{
    if (++walk.depth > MAX_DEPTH || !unwrap(walk, text, given))
        walk.visit(walk.data,
                   &(Leaf){kind_of(text), text, given ? given : text, walk.is_credential, walk.in_credential});
}

void shape_walk(char *value, bool is_credential, LeafVisitor *visit, void *data)
{
    walk_text((Walk){visit, data, .is_credential = is_credential}, value, NULL);
}

void shape_walk_inside(char *text, LeafVisitor *visit, void *data)
{
    Walk walk = {visit, data, .depth = 0};
    char *signature = strrchr(text, '.');
    if (!signature) {
        walk_base64(walk, text, strlen(text));
        return;
    }
    for (char *part = text; part < signature; part += strcspn(part, ".") + 1)
        walk_base64(walk, part, strcspn(part, "."));
    visit(data, &(Leaf){LEAF_TEXT, signature + 1, signature + 1, true, false});
}

/* Letters come from a to f, so that hex stays hex. UTF-8 stays valid, and keeps no more than its script. */
static char draw_like(char original)
{
    guchar byte = (guchar)original;
    int draw = g_random_int_range(0, 6);
    if (byte >= 0x80)
        return (char)(byte < 0xc0 ? 0xa0 + draw : byte - (byte == 0xed || byte == 0xf4));
    const char *choices = g_ascii_isdigit(original) ? "123456" : g_ascii_isupper(original) ? "ABCDEF" : "abcdef";
    return g_ascii_isalnum(original) ? choices[draw] : original;
}

void shape_draw(char *text)
{
    for (; *text; text++)
        *text = draw_like(*text);
}
