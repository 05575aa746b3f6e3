#include "recorder/secrets.h"

#include "archives/request.h"
#include "base/url.h"

#include <string.h>

enum {
    LEAST_BYTES = sizeof(uint64_t), /* shorter values occur in pages by chance */
    LEAST_SIGNATURE_BYTES = 16,
    BUCKET_BITS = 16,
};

#define WORD "(?:(?:[A-Za-z][a-z]{1,12}(?:[A-Z][a-z]{2,12})*|[A-Z]{1,10}|[a-z])\\d{0,2}|\\d{1,4})"

/* What people and programs choose, as opposed to what they draw at random. */
static const char plain_pattern[] =
    "^(?:(?=.{0,19}$)[-_./ :,+]*" WORD "(?:[-_./ :,+x]+" WORD ")*/?" /* en-US, darkMode, v1.2.3, 1280x900 */
    "|(?:[A-Z][a-z]+[_/-]){1,5}[A-Z][a-z]+"                          /* America/Los_Angeles */
    "|\\.?(?:[a-z-]{1,20}\\d{0,2}\\.){1,6}[a-z]{2,12}"               /* a host name */
    "|\\d{1,13}(?:\\.\\d{1,3})?"                                     /* a count, an id, a time */
    "|\\d{4}-\\d\\d-\\d\\d[T ][-+\\d:.Z]+)$";

/* What a program puts in place of a credential that it does not have, perhaps after a scheme. */
static const char sentinel_pattern[] =
    "^(?:\\w+ )?(?:undefined|null|nil|none|nan|true|false|empty|unset|not[-_]?set|unknown|default|\\[object Object\\]"
    "|anon|anonymous(?:[-_]?user)?|guest(?:[-_]?user)?|unauthenticated|unauthori[sz]ed|(?:logged|signed)[-_]?out"
    "|deleted|removed|expired|invalid|disabled)$";

/* One way to write a value: as it is, percent-encoded, or escaped for JSON or HTML. */
typedef struct {
    char *text, *placeholder;
    size_t length;
    guint value; /* the forms of one value share this index into `spared` */
} Form;

struct Secrets {
    GSList *buckets[1 << BUCKET_BITS]; /* Form *, by their first bytes, the longest first */
    GArray *spared;                    /* bool */
};

/* What tells a credential from a plain value. */
typedef struct {
    Secrets *secrets;
    GHashTable *taken;
    GRegex *plain, *sentinel;
    GString *origins;
    char *page;
} Sorter;

static size_t bucket_of(const char *data)
{
    uint64_t start;
    memcpy(&start, data, sizeof start);
    return (start * 0x9e3779b97f4a7c15) >> (64 - BUCKET_BITS);
}

static int longest_first(const void *left, const void *right)
{
    const Form *a = left, *b = right;
    return (a->length < b->length) - (a->length > b->length);
}

/* Takes both strings. */
static void add_form(Secrets *secrets, char *text, char *placeholder)
{
    Form form = {text, placeholder, strlen(text), secrets->spared->len - 1};
    GSList **bucket = &secrets->buckets[bucket_of(text)];
    *bucket = g_slist_insert_sorted(*bucket, g_memdup2(&form, sizeof form), longest_first);
}

static void free_form(void *data)
{
    Form *form = data;
    g_free(form->text);
    g_free(form->placeholder);
    g_free(form);
}

/* Letters come from a to f, so that hex stays hex. */
static char draw_like(char original)
{
    const char *choices = g_ascii_isdigit(original) ? "123456" : g_ascii_isupper(original) ? "ABCDEF" : "abcdef";
    return g_ascii_isalnum(original) ? choices[g_random_int_range(0, 6)] : original;
}

static char *replaced(const char *text, const char *find, const char *with)
{
    GString *result = g_string_new(text);
    g_string_replace(result, find, with, 0);
    return g_string_free(result, FALSE);
}

/* `given` may be percent-encoded in any style; `decoded` is what it stands for. */
static void add_forms(Secrets *secrets, const char *given, const char *decoded)
{
    static const char *const escapes[][2] = {{"/", "\\/"},   {"/", "\\u002F"}, {"+", "\\u002B"}, {"=", "\\u003d"},
                                             {"&", "&amp;"}, {"&", "\\u0026"}, {"+", "&#x2B;"},  {"+", "%2B"}};
    bool encoded = !g_str_equal(given, decoded);
    char *placeholder = g_strdup(decoded), *given_placeholder = g_strdup(given);
    for (size_t i = 0, at = 0; decoded[i]; i++, at++) {
        if (encoded && given[at] == '%')
            at += 2;
        else
            placeholder[i] = given_placeholder[at] = draw_like(decoded[i]);
    }
    g_array_set_size(secrets->spared, secrets->spared->len + 1);
    add_form(secrets, g_strdup(decoded), placeholder);
    add_form(secrets, g_strdup(given), given_placeholder);
    add_form(secrets, g_uri_escape_string(decoded, NULL, FALSE), g_uri_escape_string(placeholder, NULL, FALSE));
    add_form(secrets, g_uri_escape_string(given, NULL, FALSE), g_uri_escape_string(given_placeholder, NULL, FALSE));
    for (size_t i = 0; i < G_N_ELEMENTS(escapes); i++)
        if (strstr(decoded, escapes[i][0]))
            add_form(secrets, replaced(decoded, escapes[i][0], escapes[i][1]),
                     replaced(placeholder, escapes[i][0], escapes[i][1]));
}

static bool is_plain(const Sorter *sorter, const char *value)
{
    bool is_address = value[0] == '/' || g_str_has_prefix(value, "http");
    return (is_address && strstr(sorter->page, value)) ||
           (g_utf8_validate(value, -1, NULL) && g_regex_match(sorter->plain, value, 0, NULL));
}

static void consider(Sorter *sorter, const char *given, bool named_as_credential);

/* Replacing a structure whole would turn its keys into noise. */
static void consider_members(Sorter *sorter, json_t *json, bool named_as_credential)
{
    if (json_is_string(json))
        consider(sorter, json_string_value(json), named_as_credential);
    for (size_t i = 0; i < json_array_size(json); i++)
        consider_members(sorter, json_array_get(json, i), false);
    for (void *member = json_object_iter(json); member; member = json_object_iter_next(json, member))
        consider_members(sorter, json_object_iter_value(member),
                         request_names_credential(json_object_iter_key(member)));
}

/* A page may decode a JWT's claims. Without its signature it is no credential. */
static const char *jwt_signature(const char *value)
{
    const char *first = strchr(value, '.'), *last = strrchr(value, '.');
    bool is_jwt = g_str_has_prefix(value, "eyJ") && first && strchr(first + 1, '.') == last;
    return is_jwt && strlen(last + 1) >= LEAST_SIGNATURE_BYTES ? last + 1 : NULL;
}

/* What follows the scheme of an authorization header; NULL for another value. */
static const char *after_scheme(const char *value)
{
    const char *space = value + strspn(value, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-");
    return space > value && space[0] == ' ' && strlen(space + 1) >= LEAST_BYTES ? space + 1 : NULL;
}

static void consider(Sorter *sorter, const char *given, bool named_as_credential)
{
    g_autofree char *unescaped = g_uri_unescape_string(given, NULL);
    const char *value = unescaped ? unescaped : given;
    if (strlen(value) < LEAST_BYTES || g_hash_table_contains(sorter->taken, given) ||
        strstr(sorter->origins->str, value) || g_regex_match(sorter->sentinel, value, 0, NULL))
        return;
    g_autoptr(json_t) json = strchr("{[\"", value[0]) ? json_loads(value, JSON_DECODE_ANY, NULL) : NULL;
    const char *token = after_scheme(given), *signature = jwt_signature(given);
    if (json) {
        consider_members(sorter, json, named_as_credential);
    } else if (token) {
        consider(sorter, token, named_as_credential || g_ascii_strncasecmp(given, "Bearer ", 7) == 0);
    } else if (signature) {
        consider(sorter, signature, true);
    } else if (named_as_credential || !is_plain(sorter, value)) {
        g_hash_table_add(sorter->taken, g_strdup(given));
        add_forms(sorter->secrets, given, value);
    }
}

/* "name=value", perhaps with attributes after it. */
static void consider_cookie(Sorter *sorter, const char *cookie)
{
    g_autofree char *pair = g_strndup(cookie, strcspn(cookie, ";"));
    char *value = pair, *name = strsep(&value, "=");
    if (value)
        consider(sorter, g_strstrip(value), request_names_credential(name));
}

static void consider_load(Sorter *sorter, const Load *load)
{
    for (guint i = 0; load->secrets && i < load->secrets->len; i++)
        consider(sorter, load->secrets->pdata[i], false);
    for (guint i = 0; i < load->requests->len; i++) {
        const GArray *headers = ((const LoadRequest *)load->requests->pdata[i])->headers;
        for (guint k = 0; headers && k < headers->len; k++)
            if (g_str_equal(g_array_index(headers, LoadHeader, k).name, "set-cookie"))
                consider_cookie(sorter, g_array_index(headers, LoadHeader, k).value);
    }
}

static GString *list_origins(const Load *load)
{
    GString *origins = g_string_new(NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < load->requests->len; i++) {
        char *origin = url_origin(((const LoadRequest *)load->requests->pdata[i])->url);
        if (origin && g_hash_table_add(seen, origin))
            g_string_append_printf(origins, "%s/\n", origin);
    }
    return origins;
}

Secrets *secrets_new(const Capture *capture, const char *const *cookies)
{
    Secrets *secrets = g_new0(Secrets, 1);
    secrets->spared = g_array_new(FALSE, TRUE, sizeof(bool));
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GRegex) plain = g_regex_new(plain_pattern, 0, 0, NULL);
    g_autoptr(GRegex) sentinel = g_regex_new(sentinel_pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GString) origins = list_origins(capture->bodies);
    g_autofree char *page = g_strndup(capture->bodies->final_url, strcspn(capture->bodies->final_url, "?#"));
    Sorter sorter = {secrets, taken, plain, sentinel, origins, page};

    for (const char *const *cookie = cookies; cookie && *cookie; cookie++)
        consider_cookie(&sorter, *cookie);
    g_autoptr(GPtrArray) loads = capture_loads(capture);
    for (guint i = 0; i < loads->len; i++)
        consider_load(&sorter, loads->pdata[i]);
    return secrets;
}

void secrets_free(Secrets *secrets)
{
    if (!secrets)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(secrets->buckets); i++)
        g_slist_free_full(secrets->buckets[i], free_form);
    g_array_unref(secrets->spared);
    g_free(secrets);
}

/* The next form in `data`, from `*at` on, to which it moves `*at`. One pass, however many values there are. */
static const Form *find(const Secrets *secrets, const char *data, size_t size, size_t *at)
{
    for (size_t i = *at; secrets->spared->len && i + LEAST_BYTES <= size; i++)
        for (const GSList *link = secrets->buckets[bucket_of(data + i)]; link; link = link->next) {
            const Form *form = link->data;
            if (form->length <= size - i && memcmp(data + i, form->text, form->length) == 0 &&
                !g_array_index(secrets->spared, bool, form->value)) {
                *at = i;
                return form;
            }
        }
    return NULL;
}

void secrets_spare(Secrets *secrets, const char *data, size_t size)
{
    size_t at = 0;
    for (const Form *form; (form = find(secrets, data, size, &at));)
        g_array_index(secrets->spared, bool, form->value) = true;
}

static bool redact(const Secrets *secrets, char *data, size_t size)
{
    size_t at = 0;
    for (const Form *form; (form = find(secrets, data, size, &at)); at += form->length)
        memcpy(data + at, form->placeholder, form->length);
    return at > 0;
}

bool secrets_redact_text(const Secrets *secrets, char *text)
{
    return text && redact(secrets, text, strlen(text));
}

GBytes *secrets_redact_bytes(const Secrets *secrets, GBytes *bytes)
{
    size_t size, at = 0;
    const char *data = g_bytes_get_data(bytes, &size);
    if (!find(secrets, data, size, &at))
        return g_bytes_ref(bytes);
    char *copy = g_memdup2(data, size);
    redact(secrets, copy + at, size - at);
    return g_bytes_new_take(copy, size);
}
