#include "harness/pairing/element.h"

#include "harness/why/kinship.h"

#include <string.h>

static char *image_key(const char *url)
{
    g_autofree char *bare = g_strndup(url, strcspn(url, "#"));
    g_autofree char *key = kinship_key(&(RunRequest){.method = "GET", .url = bare}, KIN_VERSION);
    g_auto(GStrv) rest = g_regex_split_simple("^GET [a-z]+://[^/]*|\\.(?:avif|gif|jpe?g|jxl|png|svg|webp)\\b", key,
                                              G_REGEX_RAW | G_REGEX_CASELESS, 0);
    return g_strjoinv("", rest);
}

/* An image that is inlined has no URL, and may well be the same one. */
static bool shows_other_image(const Sample *before, const Sample *after)
{
    if (!before->lcp_url || !after->lcp_url)
        return false;
    g_autofree char *one = image_key(before->lcp_url), *other = image_key(after->lcp_url);
    return !g_str_equal(one, other);
}

/* A build may make up class names and ids anew. Another text would hardly cover just the same area, but the stand-in
 * for an image does. */
static bool is_renamed(const Sample *before, const Sample *after)
{
    const char *one = before->run->lcp_element, *other = after->run->lcp_element;
    size_t tag = strcspn(one, ".#");
    return tag == strcspn(other, ".#") && strncmp(one, other, tag) == 0 && before->lcp_size > 0 &&
           before->lcp_size == after->lcp_size && !before->lcp_url == !after->lcp_url;
}

static char *change_in_pair(const Sample *before, const Sample *after)
{
    const char *one = before->run->lcp_element, *other = after->run->lcp_element;
    if (one && other && !g_str_equal(one, other) && !is_renamed(before, after))
        return g_strdup_printf("the LCP element is %s, but %s", other, one);
    if (shows_other_image(before, after))
        return g_strdup_printf("the LCP's image is %s, but %s", after->lcp_url, before->lcp_url);
    return NULL;
}

char *element_change(const Variant *base, const Variant *candidate, guint *pairs)
{
    g_autofree char *first = NULL;
    guint count = base->samples->len;
    *pairs = 0;
    for (guint i = 0; i < count; i++) {
        g_autofree char *change = change_in_pair(variant_sample(base, i), variant_sample(candidate, i));
        *pairs += change != NULL;
        if (!first)
            first = g_steal_pointer(&change);
    }
    if (!first)
        return NULL;
    g_autofree char *share = *pairs < count ? g_strdup_printf(" (they differ in %u of %u pairs)", *pairs, count) : NULL;
    return g_strdup_printf("%s in %s%s, so the two LCPs may time different things", first, base->name,
                           share ? share : "");
}
