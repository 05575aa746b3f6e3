/* Fitting deployed HTML and its headers to a dist. The sections are the deployed HTML, the dist's, the recorded
 * build's (empty if it is not known), and a header that is read as a policy and as links. */
#include "proxy/csp.h"
#include "proxy/links.h"
#include "proxy/merge.h"
#include "proxy/mounting.h"
#include "proxy/swap.h"
#include "support/fuzz.h"
#include "support/sample.h"

#include <string.h>

static Dist *dist;
static Bundles *plain_bundles;

static void check_node(const Html *html, const HtmlNode *node)
{
    REQUIRE(node->start <= node->inner_start && node->inner_start <= node->inner_end);
    REQUIRE(node->inner_end <= node->end && node->end <= html->size);
    for (guint i = 0; i < node->attributes->len; i++) {
        const HtmlAttribute *attribute = &g_array_index(node->attributes, HtmlAttribute, i);
        REQUIRE(node->start < attribute->start && attribute->start <= attribute->end &&
                attribute->end < node->inner_start);
    }
}

/* Takes `bytes`. */
static Html *parse(GBytes *bytes)
{
    g_autoptr(GError) error = NULL;
    Html *html = html_parse(bytes, &error);
    fuzz_require_outcome(html, error);
    for (guint i = 0; html && i < html->nodes->len; i++)
        check_node(html, html->nodes->pdata[i]);
    g_bytes_unref(bytes);
    return html;
}

static Html *merge(const MergeInput *input)
{
    g_autoptr(Splice) splice = merge_plan(input);
    GString *merged = splice_apply(splice, input->local->source, 0, input->local->size, false);
    for (guint i = 0; i < input->deployed->nodes->len; i++) {
        const HtmlNode *node = input->deployed->nodes->pdata[i];
        REQUIRE(splice_follow(splice, node->start) <= merged->len + input->local->size);
    }
    return parse(g_string_free_to_bytes(merged));
}

static void swap(const Html *html, const Html *local, const Bundles *bundles, GPtrArray *warnings)
{
    SwapInput input = {html, local, bundles, dist, archive_page(sample_archive()), true, warnings, deadline_in(60)};
    g_autoptr(GError) error = NULL;
    g_autoptr(Splice) splice = swap_plan(&input, &error);
    fuzz_require_outcome(splice, error);
    g_autoptr(GString) swapped = splice ? splice_apply(splice, html->source, 0, html->size, false) : NULL;
    /* A new name never brings markup with it. */
    REQUIRE(!swapped || memchr(html->source, '<', html->size) || !memchr(swapped->str, '<', swapped->len));
    mounting_check_html(dist, bundles, html, SAMPLE_URL, warnings, NULL);
}

static size_t count_of(const char *text, char byte)
{
    size_t count = 0;
    for (; *text; text++)
        count += *text == byte;
    return count;
}

static void fit_header(const char *value, const Html *html, const Bundles *bundles, GPtrArray *warnings)
{
    if (!header_is_well_formed("link", value))
        return;
    g_autoptr(Csp) csp = csp_new(html, warnings);
    g_autofree char *policy = csp_allow_hashes(csp, value);
    REQUIRE(header_is_well_formed("policy", policy));
    REQUIRE(count_of(policy, ';') == count_of(value, ';') && count_of(policy, ',') == count_of(value, ','));
    g_autoptr(GHashTable) urls = g_hash_table_new(NULL, NULL);
    g_autofree char *links = links_fit(value, &(LinkContext){bundles, SAMPLE_URL, urls, warnings}, "link header");
    REQUIRE(!links || header_is_well_formed("link", links));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!dist) {
        dist = dist_open(sample_dist(), sample_archive(), NULL);
        plain_bundles = bundles_new(sample_archive(), dist);
    }
    FuzzInput input = {data, size};
    g_autoptr(Html) deployed = parse(fuzz_take_bytes(&input));
    g_autoptr(Html) local = parse(fuzz_take_bytes(&input));
    g_autoptr(Html) built = parse(fuzz_take_bytes(&input));
    g_autofree char *header = fuzz_take_text(&input);
    if (!deployed || !local || !built)
        return 0;
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    swap(deployed, NULL, plain_bundles, warnings);

    g_autoptr(Bundles) bundles = bundles_with_html(plain_bundles, local, SAMPLE_URL);
    g_autoptr(Html) merged =
        merge(&(MergeInput){deployed, built->size ? built : NULL, local, bundles, SAMPLE_URL, warnings});
    if (merged)
        swap(merged, local, bundles, warnings);
    fit_header(header, merged, bundles, warnings);
    return 0;
}
