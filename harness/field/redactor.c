#include "harness/field/redactor.h"

#include "archives/request.h"
#include "recorder/shape.h"
#include "recorder/values.h"

#include <string.h>

enum { LEAST_SECRET_BYTES = 8, DIGEST_DIGITS = 8 };

/* Each secret is looked for in each URL. */
enum { ITEM_STRINGS = 200, MAX_SECRETS = 20000 };

/* The start of a word, also after a percent-escape, but not within one. Anchoring there keeps each scan linear. */
#define START(letters) "(?:(?<=%[0-9a-f]{2})|(?<![%" letters "]))"

/* In the order in which they apply, in either case. A bundler's hash of eight characters stays, to tell files apart. */
static const struct {
    const char *pattern, *placeholder;
} rules[] = {
    {"redacted-[0-9a-f]{16}", ":redacted"},
    {"eyJ[\\w-]{8,}+(?:\\.[\\w-]*+){0,4}", ":redacted"},
    {"(?<![\\w.%+'-])[\\w.%+'-]{1,256}?(?:@|%40|%2540)(?![\\d.]+x\\.)(?:[a-z0-9-]{1,63}\\.){1,8}(?!(?:m?js|css)\\b)[a-"
     "z]{2,}\\b",
     ":email"},
    {"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", ":id"},
    {"[?&#;](?:\\w{0,40}[_-]|[a-z]{0,40}(?=(?-i)[A-Z])|u|user|account)?(?:ids?|uuid|guid)=\\K[^&#:][^&#]*", ":id"},
    {START("\\w-") "(?=[\\w-]*\\d)(?=[\\w-]*(?-i)[A-Z])[\\w-]{20,}+(?![\\w.-]*\\.(?:m?js|css)\\b)", ":id"},
    {START("a-z0-9") "(?:(?=[a-z0-9]*\\d)[a-z0-9]{12,}|[a-z]{32,})", ":id"},
    {START("a-z0-9") "\\d{5,}+|(?<=[a-z])\\d{7,}+", ":id"},
    {"(?:/|%2f)\\K\\d++(?=[/?#;&]|%2f|$)", ":id"},
};

struct Redactor {
    Archive *scrubbing; /* empty: scrubbing a URL takes an archive's salt */
    GRegex *rules[G_N_ELEMENTS(rules)];
    GRegex *url, *error_class;
    const GPtrArray *patterns;
    GHashTable *secrets;
};

Redactor *redactor_new(const GPtrArray *patterns)
{
    Redactor *redactor = g_new(Redactor, 1);
    *redactor = (Redactor){.scrubbing = archive_new(),
                           .url = g_regex_new("\\b(?:http|ws)s?://\\S+?(?=[,;:)']*(?:\\s|$))", G_REGEX_RAW, 0, NULL),
                           .error_class = g_regex_new("^(?:Uncaught (?:\\(in promise\\) )?)?\\K[A-Za-z]{0,30}Error\\b",
                                                      G_REGEX_RAW, 0, NULL),
                           .patterns = patterns,
                           .secrets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        redactor->rules[i] = g_regex_new(rules[i].pattern, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    return redactor;
}

void redactor_free(Redactor *redactor)
{
    archive_free(redactor->scrubbing);
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        g_regex_unref(redactor->rules[i]);
    g_regex_unref(redactor->url);
    g_regex_unref(redactor->error_class);
    g_hash_table_unref(redactor->secrets);
    g_free(redactor);
}

void redactor_add_secret(Redactor *redactor, const char *value)
{
    if (strlen(value) < LEAST_SECRET_BYTES)
        return;
    char *decoded = g_uri_unescape_string(value, NULL);
    g_hash_table_add(redactor->secrets, g_strdup(value));
    g_hash_table_add(redactor->secrets, g_uri_escape_string(value, NULL, FALSE));
    if (decoded)
        g_hash_table_add(redactor->secrets, decoded);
}

typedef struct {
    Redactor *redactor;
    guint strings;
} ItemWalk;

static void add_leaf(void *data, const Leaf *leaf)
{
    ItemWalk *walk = data;
    const char *text = leaf->text;
    if (leaf->kind == LEAF_JWT || leaf->kind == LEAF_BASE64)
        shape_walk_inside(leaf->text, add_leaf, walk);
    bool has_room = walk->strings++ < ITEM_STRINGS && g_hash_table_size(walk->redactor->secrets) < MAX_SECRETS;
    if (leaf->is_credential || (has_room && leaf->kind != LEAF_KEY && text[0] != '/' && !strstr(text, "://") &&
                                !value_is_word(text) && !value_is_public(text)))
        redactor_add_secret(walk->redactor, text);
}

void redactor_add_items(Redactor *redactor, const SiteState *state)
{
    for (guint i = 0; i < state->items->len; i++) {
        const StoredItem *item = state->items->pdata[i];
        g_autofree char *value = g_strdup(item->value);
        shape_walk(value, request_names_credential(item->key), add_leaf, &(ItemWalk){redactor, 0});
    }
}

/* Takes `text`. What a pattern cannot be run on is not shown. */
static char *replace(const GRegex *regex, char *text, const char *placeholder)
{
    g_autofree char *before = text;
    char *after = g_regex_replace_literal(regex, before, -1, 0, placeholder, G_REGEX_MATCH_NOTEMPTY, NULL);
    return after ? after : g_strdup(":redacted");
}

static char *without_secrets(const Redactor *redactor, const char *text)
{
    GString *result = g_string_new(text);
    GHashTableIter all;
    g_hash_table_iter_init(&all, redactor->secrets);
    for (void *secret; g_hash_table_iter_next(&all, &secret, NULL);)
        g_string_replace(result, secret, ":redacted", 0);
    return g_string_free(result, FALSE);
}

/* The length of "https://host:port"; 0 for a part of a URL. */
static size_t origin_length(const char *url)
{
    const char *slashes = url + strcspn(url, "/?#");
    if (!g_str_has_prefix(slashes, "//"))
        return 0;
    return (size_t)(slashes + 2 - url) + strcspn(slashes + 2, "/?#");
}

char *redactor_url(const Redactor *redactor, const char *url)
{
    if (!url)
        return NULL;
    g_autofree char *valid = g_utf8_make_valid(url, -1);
    g_autofree char *whole = request_scrub_reference(redactor->scrubbing, valid);
    for (guint i = 0; redactor->patterns && i < redactor->patterns->len; i++)
        whole = replace(redactor->patterns->pdata[i], g_steal_pointer(&whole), ":redacted");
    size_t origin_bytes = origin_length(whole);
    g_autofree char *rest = without_secrets(redactor, whole + origin_bytes);
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        rest = replace(redactor->rules[i], g_steal_pointer(&rest), rules[i].placeholder);
    whole[origin_bytes] = '\0';
    return g_strconcat(whole, rest, NULL);
}

static gboolean append_url(const GMatchInfo *match, GString *out, void *redactor)
{
    g_autofree char *url = g_match_info_fetch(match, 0);
    g_autofree char *redacted = redactor_url(redactor, url);
    g_string_append(out, redacted);
    return FALSE;
}

char *redactor_message(const Redactor *redactor, const char *message)
{
    return g_regex_replace_eval(redactor->url, message, -1, 0, 0, append_url, (void *)redactor, NULL);
}

char *redactor_page_error(const Redactor *redactor, const char *error)
{
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *class =
        g_regex_match(redactor->error_class, error, 0, &match) ? g_match_info_fetch(match, 0) : NULL;
    g_autofree char *redacted = redactor_url(redactor, error);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, redacted, -1);
    return g_strdup_printf("%s #%.*s", class ? class : "error", DIGEST_DIGITS, digest);
}

char *redactor_longest_literal(const char *redacted)
{
    g_auto(GStrv) pieces = g_regex_split_simple(":(?:id|email|redacted)\\b", redacted, G_REGEX_RAW, 0);
    const char *longest = "";
    for (char **piece = pieces; *piece; piece++)
        if (strlen(*piece) > strlen(longest))
            longest = *piece;
    return g_strdup(longest);
}
