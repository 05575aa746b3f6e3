#include "archives/edit/digests.h"

#include <string.h>

enum { PREFIX_BYTES = sizeof "sha256-" - 1, MAX_DIGEST_BYTES = 64 };

static const struct {
    const char *prefix;
    GChecksumType type;
    size_t digits; /* of base64, without its padding */
} kinds[] = {
    {"sha256-", G_CHECKSUM_SHA256, 43}, {"sha384-", G_CHECKSUM_SHA384, 64}, {"sha512-", G_CHECKSUM_SHA512, 86}};

struct Digests {
    GHashTable *named; /* to its new value, or NULL */
    bool has_kind[G_N_ELEMENTS(kinds)];
};

Digests *digests_new(void)
{
    Digests *digests = g_new0(Digests, 1);
    digests->named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return digests;
}

void digests_free(Digests *digests)
{
    g_hash_table_unref(digests->named);
    g_free(digests);
}

/* The next from `*at` on, to which it moves `*at`; NULL if there is none. */
static char *next_digest(const char *text, size_t size, size_t *at, size_t *kind)
{
    for (const char *found; *at < size && (found = memmem(text + *at, size - *at, "sha", 3)); ++*at) {
        *at = (size_t)(found - text);
        for (*kind = 0; *kind < G_N_ELEMENTS(kinds); ++*kind) {
            size_t length = PREFIX_BYTES + kinds[*kind].digits;
            bool opens = length <= size - *at && memcmp(found, kinds[*kind].prefix, PREFIX_BYTES) == 0;
            g_autofree char *digest = opens ? g_strndup(found, length) : NULL;
            if (digest &&
                strspn(digest + PREFIX_BYTES, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+/") == kinds[*kind].digits)
                return g_steal_pointer(&digest);
        }
    }
    return NULL;
}

bool digests_learn(Digests *digests, const char *text, size_t size)
{
    bool found = false;
    size_t at = 0, kind;
    for (char *digest; (digest = next_digest(text, size, &at, &kind)); at++) {
        g_hash_table_insert(digests->named, digest, NULL);
        found = digests->has_kind[kind] = true;
    }
    return found;
}

static char *digest_of(size_t kind, const char *text, size_t size)
{
    g_autoptr(GChecksum) sum = g_checksum_new(kinds[kind].type);
    guint8 bytes[MAX_DIGEST_BYTES];
    gsize length = sizeof bytes;
    g_checksum_update(sum, (const guchar *)text, (gssize)size);
    g_checksum_get_digest(sum, bytes, &length);
    g_autofree char *base64 = g_base64_encode(bytes, length);
    return g_strdup_printf("%s%.*s", kinds[kind].prefix, (int)kinds[kind].digits, base64);
}

static bool follow_part(Digests *digests, const char *old, const char *new, size_t size)
{
    bool is_news = false;
    for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++) {
        g_autofree char *before =
            digests->has_kind[kind] && memcmp(old, new, size) != 0 ? digest_of(kind, old, size) : NULL;
        if (!before || !g_hash_table_contains(digests->named, before))
            continue;
        char *after = digest_of(kind, new, size);
        is_news |= g_strcmp0(g_hash_table_lookup(digests->named, before), after) != 0;
        g_hash_table_insert(digests->named, g_steal_pointer(&before), after);
    }
    return is_news;
}

static bool follow_elements(Digests *digests, const char *old, const char *new, size_t size, const char *opening,
                            const char *closing)
{
    bool is_news = false;
    for (const char *at = old, *end = old + size; (at = memmem(at, (size_t)(end - at), opening, strlen(opening)));) {
        const char *tag_end = memchr(at, '>', (size_t)(end - at));
        at = tag_end ? memmem(tag_end, (size_t)(end - tag_end), closing, strlen(closing)) : NULL;
        if (!at)
            break;
        is_news |= follow_part(digests, tag_end + 1, new + (tag_end + 1 - old), (size_t)(at - tag_end - 1));
    }
    return is_news;
}

bool digests_follow(Digests *digests, const char *old, const char *new, size_t size)
{
    bool is_news = follow_part(digests, old, new, size);
    is_news |= follow_elements(digests, old, new, size, "<script", "</script");
    is_news |= follow_elements(digests, old, new, size, "<style", "</style");
    return is_news;
}

bool digests_apply(const Digests *digests, const char *old, char *new, size_t size)
{
    bool intact = true;
    size_t at = 0, kind;
    for (char *digest; (digest = next_digest(old, size, &at, &kind)); g_free(digest), at++) {
        const char *value = g_hash_table_lookup(digests->named, digest);
        size_t length = strlen(digest);
        if (memcmp(new + at, digest, length) != 0)
            intact = false;
        else if (value)
            memcpy(new + at, value, length);
    }
    return intact;
}
