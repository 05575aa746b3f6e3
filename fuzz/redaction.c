/* What finds and removes private text. The whole input is one body. */
#include "archives/edit/censor.h"
#include "archives/spelling.h"
#include "archives/suspects.h"
#include "support/fuzz.h"

#include <string.h>

#define SECRET "annlee@mailhost"

enum { MOST_PATTERNS = 4 };

static void check_spelling(const char *raw, size_t size)
{
    g_autoptr(GString) decoded = spelling_decode(raw, size);
    if (!decoded)
        return;
    REQUIRE(decoded->len < size);
    g_autofree char *copy = g_memdup2(raw, size);
    spelling_write_back(copy, size, decoded->str);
    REQUIRE(memcmp(copy, raw, size) == 0);

    g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(Extent));
    g_array_append_vals(spans, (Extent[]){{0, size / 2 + 1}, {size / 2, size}}, 2);
    spelling_map(raw, size, spans);
    Extent a = g_array_index(spans, Extent, 0), b = g_array_index(spans, Extent, 1);
    REQUIRE(a.start == 0 && a.start < a.end && b.start < b.end && b.start < a.end && MAX(a.end, b.end) == decoded->len);
}

/* The caller frees the redacted copy. */
static char *redact(const char *pattern, const char *text, size_t size)
{
    g_autoptr(Censor) censor = censor_new((const char *const[]){pattern, NULL}, NULL);
    char *copy = g_memdup2(text, size);
    uint64_t places = 0;
    REQUIRE(censor && censor_learn(censor, text, size, true, NULL) && censor_apply(censor, copy, size, &places, NULL));
    REQUIRE(places || memcmp(copy, text, size) == 0);
    REQUIRE(!g_utf8_validate_len(text, size, NULL) || g_utf8_validate_len(copy, size, NULL));
    return copy;
}

static bool has_secret(const char *text, size_t size, int layer)
{
    if (memmem(text, size, SECRET, strlen(SECRET)))
        return true;
    g_autoptr(GString) decoded = layer < SPELLING_MAX_LAYERS ? spelling_decode(text, size) : NULL;
    return decoded && has_secret(decoded->str, decoded->len, layer + 1);
}

static void keep_pattern(void *data, const Suspect *suspect)
{
    GPtrArray *patterns = data;
    REQUIRE(suspect->kind && g_str_is_ascii(suspect->pattern) && !strpbrk(suspect->pattern, "\r\n\033"));
    if (patterns->len < MOST_PATTERNS &&
        !g_ptr_array_find_with_equal_func(patterns, suspect->pattern, g_str_equal, NULL))
        g_ptr_array_add(patterns, g_strdup(suspect->pattern));
}

/* The pattern that a warning offers must remove something. */
static void check_suspects(const char *text, size_t size)
{
    g_autoptr(GPtrArray) patterns = g_ptr_array_new_with_free_func(g_free);
    suspects_find(text, size, keep_pattern, patterns);
    for (guint i = 0; i < patterns->len; i++) {
        g_autofree char *redacted = redact(patterns->pdata[i], text, size);
        REQUIRE(memcmp(redacted, text, size) != 0);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *text = (const char *)data;
    if (!size)
        return 0;
    check_spelling(text, size);
    check_suspects(text, size);
    g_free(redact("<<(.{1,9})", text, size)); /* it may end within an escape or a character */
    g_autofree char *clean = redact(SECRET, text, size);
    REQUIRE(!has_secret(clean, size, 0));
    return 0;
}
