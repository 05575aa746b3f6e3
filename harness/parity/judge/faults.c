#include "harness/parity/judge/faults.h"

#include "base/budget.h"
#include "base/url.h"
#include "harness/why/kinship.h"
#include "proxy/dist.h"

#include <string.h>

enum { ERRORS_SHOWN = 2 };

/* An error or an ending. The keys are words of the findings. */
typedef struct {
    const char *key;
    const char *loose_key; /* without ids */
    const CaptureError *error;
} Fact;

static const char *without(Findings *findings, const char *pattern, const char *text)
{
    g_auto(GStrv) parts = g_regex_split_simple(pattern, text, G_REGEX_RAW, 0);
    g_autofree char *rest = g_strjoinv("*", parts);
    return findings_format(findings, "%s", rest);
}

static const char *without_ids(Findings *findings, const char *text)
{
    return without(findings, "(?<![\\w-])(?=[\\w-]*\\d)[\\w-]++", text);
}

static const char *message_key(Findings *findings, const char *text)
{
    static const char made_up[] =
        "\\bblob:[^\\s'\")]++"
        "|\\bhttps?://[^\\s'\")?#/]++[^\\s'\")?#]*\\.\\w++(?!/)[^\\s'\")]*+" /* a file's URL; not an API's */
        "|\\?[\\w-]++=[^\\s'\")]*+|:\\d++:\\d++"                             /* a query, or a place in a page */
        "|(?<![\\w./-])[\\w./-]+\\.(?:[cm]?js|css)\\b(?::\\d+)*+"            /* a file, and a place in it */
        "|\\b(?:line|column|position|chunk) \\d++"                           /* a place */
        "|(?<![\\d.])[\\d.]++ ?m?s\\b"                                       /* a time */
        "|(?<![\\w$.])[\\w$]++(?=\\.[\\w$.]++ is not (?:a |iterable))"       /* a variable, which a minifier renames */
        "|(?<=access ')[\\w$]++(?=' before)|(?<=' of ')[\\w$]++(?=[\\w$.]*' as it is)" /* likewise */
        "|(?<![\\w$'\"])[A-Za-z_$][\\w$]?(?=[.(\\[]|\\)| is not (?!defined))"          /* a minified name */
        "|(?<=\\.)[\\w$]{1,2}(?=\\))";                                                 /* likewise */
    return without(findings, made_up, text);
}

static Fact error_fact(Findings *findings, const CaptureError *error)
{
    if (!*error->url) {
        const char *key = findings_format(findings, "%d %s", error->kind, message_key(findings, error->text));
        return (Fact){key, without_ids(findings, key), error};
    }
    g_autofree char *bare = url_for_message(error->url);
    g_autofree char *file = dist_unhashed(bare);
    g_autofree char *loose = kinship_loose_key(&(RunRequest){.method = "GET", .url = file});
    return (Fact){findings_format(findings, "%s %s", error->text, file),
                  findings_format(findings, "%s %s", error->text, loose), error};
}

static char *route_of(const char *url)
{
    const char *fragment = url + strcspn(url, "#");
    g_autofree char *path = kinship_loose_key(&(RunRequest){.method = "GET", .url = (char *)url});
    g_autofree char *route =
        kinship_loose_key(&(RunRequest){.method = "GET", .url = (char *)fragment + strspn(fragment, "#!/")});
    return g_strconcat(path, route, NULL);
}

bool faults_same_route(const char *one, const char *other)
{
    g_autofree char *first = route_of(one), *second = route_of(other);
    return g_str_equal(first, second);
}

static Fact ending_fact(Findings *findings, const char *url)
{
    static const char busters[] =
        "(?<=[?&](?:v|t|_)=)[^&#]*|(?<=[?&]cb=)[^&#]*|(?<==)(?=[a-f]*\\d)[\\da-f]{8,}(?![^&#])";
    g_auto(GStrv) home = g_regex_split_simple("#[!/]*$", url, G_REGEX_RAW, 0); /* a hash router's */
    g_autofree char *route = route_of(url);
    return (Fact){without(findings, busters, home[0] ? home[0] : ""), findings_format(findings, "%s", route), NULL};
}

/* One build's facts, and in how many of its renders each key was. */
typedef struct {
    GArray *facts; /* of every render, in order */
    guint first_count, renders;
    GHashTable *keys, *loose_keys;
} Side;

static void side_clear(Side *side)
{
    g_array_unref(side->facts);
    g_hash_table_unref(side->keys);
    g_hash_table_unref(side->loose_keys);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Side, side_clear)

/* A bit for each render. */
static guint renders_with(GHashTable *keys, const char *key)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(keys, key));
}

static Side side_of(Findings *findings, const Renders *renders, FindingKind kind)
{
    Side side = {.facts = g_array_new(FALSE, FALSE, sizeof(Fact)),
                 .renders = (1U << renders->count) - 1,
                 .keys = g_hash_table_new(text_hash, g_str_equal),
                 .loose_keys = g_hash_table_new(text_hash, g_str_equal)};
    for (guint r = 0; r < renders->count; r++) {
        const Capture *capture = renders->at[r].capture;
        for (guint i = 0; i < (kind == FINDING_URL ? 1 : capture->errors->len); i++) {
            Fact fact = kind == FINDING_URL ? ending_fact(findings, capture->final_url)
                                            : error_fact(findings, &g_array_index(capture->errors, CaptureError, i));
            g_array_append_val(side.facts, fact);
            g_hash_table_insert(side.keys, (void *)fact.key,
                                GUINT_TO_POINTER(renders_with(side.keys, fact.key) | 1U << r));
            g_hash_table_insert(side.loose_keys, (void *)fact.loose_key,
                                GUINT_TO_POINTER(renders_with(side.loose_keys, fact.loose_key) | 1U << r));
        }
        if (r == 0)
            side.first_count = side.facts->len;
    }
    return side;
}

static bool varies(const Side *side, const char *loose_key)
{
    for (guint i = 0; i < side->facts->len; i++) {
        const Fact *fact = &g_array_index(side->facts, Fact, i);
        if ((!loose_key || g_str_equal(fact->loose_key, loose_key)) &&
            renders_with(side->keys, fact->key) != side->renders)
            return true;
    }
    return false;
}

/* The key by which every render of the current build has `fact` and none of the original; NULL if there is none. */
static const char *new_key(const Fact *fact, const Side *before, const Side *after)
{
    bool is_steady = renders_with(after->keys, fact->key) == after->renders;
    if (renders_with(before->loose_keys, fact->loose_key))
        return is_steady && !renders_with(before->keys, fact->key) && !varies(before, fact->loose_key) ? fact->key
                                                                                                       : NULL;
    if (is_steady)
        return fact->key;
    return renders_with(after->loose_keys, fact->loose_key) == after->renders ? fact->loose_key : NULL;
}

static const char *describe(Findings *findings, const CaptureError *error)
{
    if (*error->url) {
        g_autofree char *url = url_for_message(error->url);
        return findings_format(findings, "a request that did not fail before: %.200s (%s)", url, error->text);
    }
    return findings_format(findings, "a new %s: %.300s",
                           error->kind == CAPTURE_CONSOLE ? "console error" : "uncaught exception", error->text);
}

static int by_text(const void *one, const void *other)
{
    return strcmp(*(const char *const *)one, *(const char *const *)other);
}

/* What the page would have drawn with that answer is in neither build's picture. */
static void note_shared_failure(Findings *findings, const Side *before, const Side *after)
{
    const char *first = NULL;
    guint count = 0;
    for (guint i = 0; i < after->first_count; i++) {
        const Fact *fact = &g_array_index(after->facts, Fact, i);
        if (*fact->error->url && renders_with(before->loose_keys, fact->loose_key) && !count++)
            first = fact->error->url;
    }
    g_autofree char *url = first ? url_for_message(first) : NULL;
    if (url)
        findings_note(findings,
                      "not judged: what %.200s%s would show, as it fails in both builds; give an --archive that has "
                      "it, or a --stub",
                      url, findings_more(findings, count));
}

static void judge_errors(Findings *findings, const Renders *originals, const Renders *currents)
{
    g_auto(Side) before = side_of(findings, originals, FINDING_ERROR);
    g_auto(Side) after = side_of(findings, currents, FINDING_ERROR);
    g_autoptr(GPtrArray) keys = g_ptr_array_new(), errors = g_ptr_array_new();
    for (guint i = 0; i < after.first_count; i++) {
        const Fact *fact = &g_array_index(after.facts, Fact, i);
        const char *key = new_key(fact, &before, &after);
        if (key && !g_ptr_array_find_with_equal_func(keys, key, g_str_equal, NULL)) {
            g_ptr_array_add(keys, (void *)key);
            g_ptr_array_add(errors, (void *)fact->error);
        }
    }
    findings->may_be_noise |= varies(&before, NULL);
    note_shared_failure(findings, &before, &after);
    for (guint i = 0; i < MIN(errors->len, ERRORS_SHOWN); i++)
        findings_add(findings, FINDING_ERROR, "there is %s%s", describe(findings, errors->pdata[i]),
                     i + 1 == ERRORS_SHOWN ? findings_more(findings, errors->len - i) : "");
    g_ptr_array_sort(keys, by_text);
    for (guint i = 0; i < keys->len; i++)
        findings_sign(findings, "error", keys->pdata[i]);
}

static void judge_ending(Findings *findings, const Renders *originals, const Renders *currents)
{
    g_auto(Side) before = side_of(findings, originals, FINDING_URL);
    g_auto(Side) after = side_of(findings, currents, FINDING_URL);
    const char *key = new_key(&g_array_index(after.facts, Fact, 0), &before, &after);
    findings->may_be_noise |= varies(&before, NULL);
    if (!key)
        return;
    findings_add(findings, FINDING_URL, "the page ends at %.300s, and the original at %.300s",
                 currents->at[0].capture->final_url, originals->at[0].capture->final_url);
    findings_sign(findings, "url", key);
}

void faults_judge(Findings *findings, const Renders *originals, const Renders *currents)
{
    judge_ending(findings, originals, currents);
    judge_errors(findings, originals, currents);
}
