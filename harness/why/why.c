#include "harness/why/why.h"

#include "harness/pairing/comparison.h"
#include "harness/why/kinship.h"

#include <math.h>

enum { NAMED_REQUESTS = 3, NAMED_LINKS = 5, LEAST_CHAIN_ROUNDS = 3 };

typedef struct {
    Why *why;
    const Variant *base, *candidate;
    GString *line;
    guint clauses; /* in the line so far */
} Telling;

/* Starts the line with `opening`, or goes on with it. */
G_GNUC_PRINTF(3, 4) static void add_clause(Telling *telling, const char *opening, const char *format, ...)
{
    g_string_append(telling->line, telling->clauses++ ? "; " : opening);
    va_list values;
    va_start(values, format);
    g_string_append_vprintf(telling->line, format, values);
    va_end(values);
}

static void end_sentence(Telling *telling)
{
    if (telling->clauses)
        g_ptr_array_add(telling->why->sentences, g_strconcat(telling->line->str, ".", NULL));
    g_string_truncate(telling->line, 0);
    telling->clauses = 0;
}

static bool has_moved(const Variant *candidate)
{
    Verdict verdict = candidate->comparison.verdict;
    return verdict != VERDICT_SAME && verdict != VERDICT_INCONCLUSIVE;
}

/* Among so many figures, one has an interval off zero now and then. Without a verdict behind it, that is too little. */
static bool is_shown(const Telling *telling, Difference difference)
{
    double least_ms = fmax(telling->candidate->comparison.evidence.lcp.threshold_ms, VERDICT_PAINT_STEP_MS);
    double bound_ms = has_moved(telling->candidate) ? 0 : least_ms;
    return fabs(difference.delta) > least_ms / 2 && (difference.low > bound_ms || difference.high < -bound_ms);
}

static const char *longer(double delta_ms)
{
    return delta_ms > 0 ? "longer" : "shorter";
}

static const char *later(double delta_ms)
{
    return delta_ms > 0 ? "later" : "earlier";
}

static guint count_images(const Variant *variant)
{
    guint count = 0;
    for (guint i = 0; i < variant->samples->len; i++)
        count += variant_sample(variant, i)->lcp_url != NULL;
    return count;
}

static char *name_image(const Variant *variant)
{
    const RunRequest *image = sample_lcp_request(variant_median_sample(variant));
    return image ? kinship_name(image) : g_strdup("the first byte");
}

static void tell_parts(Telling *telling)
{
    guint loads = telling->base->samples->len;
    guint base_images = count_images(telling->base), images = count_images(telling->candidate);
    g_autofree char *name = name_image(telling->candidate), *base_name = name_image(telling->base);
    bool is_namesake = g_str_equal(name, base_name);
    const char *const meanings[LCP_PART_COUNT][2] = {
        [LCP_LOAD_DELAY] = {"from the first byte until the request for ", " goes out"},
        [LCP_LOAD_TIME] = {"the download of ", ""},
        [LCP_RENDER_DELAY] = {images ? "from the end of " : "from ", " to the paint"}};
    /* Between text and an image, time passes from one part to another though nothing has changed its pace. */
    bool is_alike = base_images == images && (images == 0 || images == loads);
    const Difference *parts = telling->why->parts;
    bool is_told[LCP_PART_COUNT] = {0};
    for (guint turn = 0; turn < LCP_PART_COUNT; turn++) {
        LcpPart most = LCP_PART_COUNT;
        for (LcpPart part = 0; part < LCP_PART_COUNT; part++)
            if (!is_told[part] && (most == LCP_PART_COUNT || fabs(parts[part].delta) > fabs(parts[most].delta)))
                most = part;
        is_told[most] = true;
        if (!is_shown(telling, parts[most]) || (!is_alike && most != LCP_FIRST_BYTE))
            continue;
        add_clause(telling, "The LCP's ", "%s%s", telling->clauses ? "its " : "", lcp_part_label(most));
        if (telling->clauses == 1 && most != LCP_FIRST_BYTE)
            g_string_append_printf(telling->line, " (%s%s%s)", meanings[most][0], is_namesake ? name : "its image",
                                   meanings[most][1]);
        g_string_append_printf(telling->line, " is %.0f ms %s", fabs(parts[most].delta),
                               (most == LCP_FIRST_BYTE ? later : longer)(parts[most].delta));
    }
    if (!is_alike && (has_moved(telling->candidate) || (base_images + images == loads && !(images % loads))))
        add_clause(
            telling, "",
            "%s is an image in %u of the base's %u loads and in %u of this build's, so its parts are not like for like",
            telling->clauses ? "the LCP" : "The LCP", base_images, loads, images);
    if (is_alike && !is_namesake && telling->clauses)
        add_clause(telling, "", "the image is %s, but %s in the base", name, base_name);
    end_sentence(telling);
}

static char *name_gate(const Variant *variant)
{
    char *url = variant_median_sample(variant)->run->gate_url;
    return url ? kinship_name(&(RunRequest){.method = "GET", .url = url}) : NULL;
}

/* `gate` is NULL unless both builds have the same: the rows of two different gates measure different things. */
static void tell_rows(Telling *telling, const char *gate)
{
    const char *opening = "On the critical path, ";
    const Difference *rows = telling->candidate->comparison.rows;
    if (is_shown(telling, rows[ROW_DOCUMENT_END]))
        add_clause(telling, opening, "the document ends %.0f ms %s", fabs(rows[ROW_DOCUMENT_END].delta),
                   later(rows[ROW_DOCUMENT_END].delta));
    static const char *const spans[ROW_COUNT][2] = {
        [ROW_BEFORE_GATE] = {"the time from the document to the request for ", ""},
        [ROW_GATE_TTFB] = {"the wait for ", " to answer"},
        [ROW_GATE_DOWNLOAD] = {"the download of ", ""},
        [ROW_AFTER_GATE] = {"the time from the end of ", " to the LCP"}};
    for (Row row = ROW_BEFORE_GATE; gate && row < ROW_COUNT; row++)
        if (is_shown(telling, rows[row]))
            add_clause(telling, opening, "%s%s%s is %.0f ms %s", spans[row][0], gate, spans[row][1],
                       fabs(rows[row].delta), longer(rows[row].delta));
    end_sentence(telling);
}

/* How many requests lie between the document and the gate; -1 unless nine loads in ten agree. */
static int count_links(const Variant *variant)
{
    guint length = variant_median_sample(variant)->chain->len, agreeing = 0;
    for (guint i = 0; i < variant->samples->len; i++)
        agreeing += variant_sample(variant, i)->chain->len == length;
    return length >= 2 && 10 * agreeing >= 9 * variant->samples->len ? (int)length - 2 : -1;
}

/* Each link costs a round trip, however small its file is. */
static void tell_chain(Telling *telling, const char *gate)
{
    int before = count_links(telling->base), after = count_links(telling->candidate);
    if (!gate || before < 0 || after < 0 || before == after || telling->base->samples->len < LEAST_CHAIN_ROUNDS)
        return;
    add_clause(telling, "The request for ", "%s follows %d script%s", gate, after,
               after == 1 ? ""
               : after    ? "s in a row"
                          : "s");
    for (int link = 1; link <= after && after <= NAMED_LINKS; link++) {
        g_autofree char *name = kinship_name(sample_link(variant_median_sample(telling->candidate), (guint)link));
        g_string_append_printf(telling->line, "%s%s%s", link == 1 ? " (" : ", ", name, link == after ? ")" : "");
    }
    g_string_append_printf(telling->line, ", and %d in the base", before);
    end_sentence(telling);
}

static void add_size(GString *line, double bytes)
{
    g_string_append_printf(line, "%.*f kB", fabs(bytes) < 9950, fabs(bytes) / 1000);
}

static void tell_sizes(Telling *telling, bool before_lcp)
{
    const char *opening = before_lcp ? "Before the LCP, " : "After the LCP, ";
    guint named = 0, rest = 0;
    double rest_bytes = 0;
    for (guint i = 0; i < telling->why->requests->len; i++) {
        const RequestChange *change = &g_array_index(telling->why->requests, RequestChange, i);
        if (!request_change_in_size(change) || request_change_is_before_lcp(change) != before_lcp)
            continue;
        if (named == (before_lcp ? NAMED_REQUESTS : 1)) {
            rest++;
            rest_bytes += change->growth_bytes;
            continue;
        }
        named++;
        bool in_base = change->sides[SIDE_BASE].request, in_both = in_base && change->sides[SIDE_CANDIDATE].request;
        add_clause(telling, opening, "%s %s", change->name, in_both ? "is " : "(");
        add_size(telling->line, change->growth_bytes);
        g_string_append(telling->line, !in_both                   ? (in_base ? ") is gone" : ") is new")
                                       : change->growth_bytes > 0 ? " larger"
                                                                  : " smaller");
        if (change->resized_end_ms != 0 && before_lcp)
            g_string_append_printf(telling->line, " and ends %.0f ms %s", fabs(change->resized_end_ms),
                                   later(change->resized_end_ms));
        /* A small file may still cost a round trip. */
        const RequestSide *own = &change->sides[SIDE_CANDIDATE];
        if (!in_base && before_lcp && !isnan(own->end_ms))
            g_string_append_printf(telling->line, ", at %.0f to %.0f ms", own->start_ms, own->end_ms);
    }
    if (rest) {
        add_clause(telling, opening, "%u more %s new, gone or resized (%s", rest, rest == 1 ? "is" : "are",
                   rest_bytes < 0 ? "-" : "+");
        add_size(telling->line, rest_bytes);
        g_string_append(telling->line, " in all)");
    }
    end_sentence(telling);
}

/* The first that moved each way speaks for those that followed it. */
static void tell_shifts(Telling *telling, bool delayed)
{
    guint count = 0;
    for (guint i = 0; i < telling->why->requests->len; i++) {
        const RequestChange *change = &g_array_index(telling->why->requests, RequestChange, i);
        if (change->shift_ms == 0 || (change->shift_ms > 0) != delayed || !request_change_is_before_lcp(change) ||
            count++)
            continue;
        bool is_lcp = change->sides[SIDE_BASE].is_lcp && change->sides[SIDE_CANDIDATE].is_lcp;
        add_clause(telling, "", "%s%s%s %s %.0f ms %s", is_lcp ? "The LCP's image, " : "The request for ", change->name,
                   is_lcp ? "," : "",
                   change->shift_is_of_end ? "ends"
                   : is_lcp                ? "is discovered"
                                           : "starts",
                   fabs(change->shift_ms), later(change->shift_ms));
    }
    if (count > 1)
        add_clause(telling, "", "%u more before the LCP %s %s too", count - 1, count == 2 ? "is" : "are",
                   delayed ? "later" : "earlier");
    end_sentence(telling);
}

Why *why_find(const Trial *trial, const Variant *candidate)
{
    Why *why = g_new0(Why, 1);
    g_autoptr(GString) line = g_string_new(NULL);
    Telling telling = {why, trial->variants->pdata[0], candidate, line, 0};
    for (LcpPart part = 0; part < LCP_PART_COUNT; part++)
        why->parts[part] = variant_differ(trial, candidate, lcp_part_ms, part, part == LCP_RENDER_DELAY);
    bool same_gate, times_hold = trial_is_valid(trial) && !candidate->comparison.withheld;
    why->requests = request_changes_find(telling.base, candidate, times_hold, &same_gate);
    why->sentences = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *gate = same_gate ? name_gate(candidate) : NULL;
    if (times_hold) {
        tell_parts(&telling);
        tell_rows(&telling, gate);
    }
    guint about_times = why->sentences->len;
    tell_chain(&telling, gate);
    tell_sizes(&telling, true);
    tell_shifts(&telling, true);
    tell_shifts(&telling, false);
    if (has_moved(candidate) && why->sentences->len == about_times)
        g_ptr_array_add(why->sentences, g_strdup("No request before the LCP is shown to differ in size or time."));
    tell_sizes(&telling, false);
    return why;
}

void why_free(Why *why)
{
    g_array_unref(why->requests);
    g_ptr_array_unref(why->sentences);
    g_free(why);
}
