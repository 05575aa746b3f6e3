#include "harness/discovery/discovery.h"

#include "base/budget.h"
#include "base/url.h"
#include "harness/discovery/late.h"
#include "harness/lab/check.h"

#include <math.h>
#include <string.h>

enum { MAX_GROUPS = 50, MAX_EXAMPLE_FILES = 20, MAX_CHAIN = 20 };

/* Of the manifest, over all runs. Once they are past it, the later runs are left out. */
enum { MAX_IMPORTS = 2 * 1000 * 1000 };

/* On a link with no round trip to speak of, parsing a script takes longer. */
enum { LEAST_THRESHOLD_MS = 20 };

static const char *const kind_names[LINK_KINDS] = {"static", "dynamic", "initiator"};
static const char *const group_keys[LINK_KINDS] = {"groups", "dynamicGroups", "initiatorGroups"};

/* The files that were late after one ancestor, in one way. */
typedef struct {
    const char *ancestor;
    LinkKind kind;
    json_t *files; /* to the bytes that each took */
    guint runs;
    double bytes, delay_ms; /* the delay is the example's longest */
    json_t *example;
} Group;

static void group_free(void *data)
{
    Group *group = data;
    json_decref(group->files);
    json_decref(group->example);
    g_free(group);
}

static json_t *fetch_to_json(const Fetch *fetch)
{
    const RunRequest *request = fetch->request;
    return json_pack("{so so so so so so so}", "file", json_from_text(fetch->path), "source",
                     json_from_text(fetch->file ? fetch->file->source : NULL), "startMs",
                     json_from_number(request->start_ms), "endMs", json_from_number(request->end_ms), "transferBytes",
                     json_from_number((double)request->transfer_bytes), "priority", json_from_text(request->priority),
                     "initiator", json_from_text(request->initiator_url));
}

static json_t *late_to_json(const Fetch *fetch)
{
    json_t *json = fetch_to_json(fetch), *chain = json_array();
    for (const Fetch *link = fetch; link != fetch->ancestor && json_array_size(chain) < MAX_CHAIN;
         link = link->parents[fetch->kind])
        json_array_insert_new(chain, 0, json_from_text(link->path));
    json_array_insert_new(chain, 0, json_from_text(fetch->ancestor->path));
    json_object_set_new(json, "delayMs", json_from_number(fetch->delay_ms));
    json_object_set_new(json, "chain", chain);
    return json;
}

/* `late` (Fetch *) is the group's in one run. The example is the first run that has the most of them. */
static void add_to_group(Group *group, const GPtrArray *late, guint run, double paint_ms)
{
    group->runs++;
    for (guint i = 0; i < late->len; i++) {
        const Fetch *fetch = late->pdata[i];
        g_autofree char *path = g_utf8_make_valid(fetch->path, -1);
        double bytes = (double)fetch->request->transfer_bytes;
        if (json_object_get(group->files, path))
            continue;
        json_object_set_new(group->files, path, json_from_number(bytes));
        group->bytes += bytes;
    }
    if (MIN(late->len, MAX_EXAMPLE_FILES) <= json_array_size(json_object_get(group->example, "late")))
        return;
    json_t *files = json_array();
    group->delay_ms = 0;
    for (guint i = 0; i < late->len; i++) {
        group->delay_ms = fmax(group->delay_ms, ((const Fetch *)late->pdata[i])->delay_ms);
        if (i < MAX_EXAMPLE_FILES)
            json_array_append_new(files, late_to_json(late->pdata[i]));
    }
    json_decref(group->example);
    group->example = json_pack("{si so so so}", "run", (int)run + 1, "paintMs", json_from_number(paint_ms), "ancestor",
                               fetch_to_json(((const Fetch *)late->pdata[0])->ancestor), "late", files);
}

/* Returns whether any file was late. */
static bool add_run(GHashTable *groups, const Fetches *fetches, guint run, double paint_ms)
{
    g_autoptr(GHashTable) lists = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < fetches->list->len; i++) {
        Fetch *fetch = fetches->list->pdata[i];
        if (!fetch->ancestor)
            continue;
        g_autofree char *key = g_strdup_printf("%u %s", fetch->kind, fetch->ancestor->path);
        Group *group = g_hash_table_lookup(groups, key);
        if (!group) {
            group = g_new(Group, 1);
            *group = (Group){.ancestor = fetch->ancestor->path, .kind = fetch->kind, .files = json_object()};
            g_hash_table_insert(groups, g_steal_pointer(&key), group);
        }
        if (!g_hash_table_contains(lists, group))
            g_hash_table_insert(lists, group, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(lists, group), fetch);
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, lists);
    for (void *group, *late; g_hash_table_iter_next(&each, &group, &late);)
        add_to_group(group, late, run, paint_ms);
    return g_hash_table_size(lists) > 0;
}

static int worst_first(const void *left, const void *right)
{
    const Group *a = left, *b = right;
    if (a->runs != b->runs)
        return a->runs < b->runs ? 1 : -1;
    if (a->bytes != b->bytes)
        return a->bytes < b->bytes ? 1 : -1;
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : strcmp(a->ancestor, b->ancestor);
}

static json_t *group_to_json(const Group *group)
{
    json_t *files = json_array();
    for (void *each = json_object_iter(group->files); each; each = json_object_iter_next(group->files, each))
        json_array_append_new(files, json_string(json_object_iter_key(each)));
    return json_pack("{ss so so so si so ss sO}", "kind", kind_names[group->kind], "ancestor",
                     json_from_text(group->ancestor), "files", files, "bytes", json_from_number(group->bytes),
                     "runsAffected", (int)group->runs, "delayMs", json_from_number(group->delay_ms), "paintDependency",
                     "unverified", "example", group->example);
}

typedef struct {
    Bundle *bundle;
    const GPtrArray *runs;
    GPtrArray *fetches; /* Fetches *, one for each run that is studied */
    double threshold_ms;
} Study;

/* What the runs that have one paint show. */
typedef struct {
    guint runs, late_runs, doubtful_runs; /* a run that is late is not also doubtful */
    const RunRequest *doubt;              /* the first that only a manifest could have judged; or NULL */
    const Group *worst;                   /* NULL if no file was late */
} Findings;

static void conclude(json_t *paint, const Study *study, const char *name, const Findings *found)
{
    const Bundle *bundle = study->bundle;
    const Group *worst = found->worst;
    guint runs = found->runs;
    g_autofree char *doubt = found->doubt ? url_for_message(found->doubt->url) : NULL;
    g_autofree char *cure =
        g_strconcat("find what loads it; preload it if the paint needs it, else load it after; ", bundle->cure, NULL);
    static const char *const ways[LINK_KINDS] = {"static imports", "dynamic imports", "the requests' initiators"};
    const char *id = "late-chunks";
    if (worst && 2 * found->late_runs >= runs)
        check_add(paint, id, CHECK_OPEN,
                  "if the paint needs them, preload them or merge the chunks; if not, load them after it; then measure",
                  "%zu %s (%.1f kB) came before the %s, but up to %.0f ms behind %s, by %s, in %u of %u runs",
                  json_object_size(worst->files), json_object_size(worst->files) == 1 ? "file" : "files",
                  worst->bytes / 1000, name, worst->delay_ms, worst->ancestor, ways[worst->kind], worst->runs, runs);
    else if (runs == 0)
        check_add(paint, id, CHECK_UNKNOWN, "measure the page with replay or scan", "no run has an %s", name);
    else if (bundle->is_faulty)
        check_add(paint, id, CHECK_UNKNOWN, bundle->cure, "%s", bundle->problem);
    else if (doubt && 2 * (found->doubtful_runs + found->late_runs) >= runs)
        check_add(
            paint, id, CHECK_UNKNOWN, cure,
            "%.200s was asked for late and came before the %s, but no file of the build is named as its cause, and %s",
            doubt, name, bundle->problem);
    else if (worst)
        check_add(paint, id, CHECK_CLEAR, NULL, "a chunk was late before the %s in only %u of %u runs", name,
                  found->late_runs, runs);
    else
        check_add(paint, id, CHECK_CLEAR, NULL, "no chunk before the %s was asked for more than a round trip late",
                  name);
    const json_t *check = json_array_get(json_object_get(paint, "checks"), 0);
    for (const char *const *key = (const char *const[]){"state", "summary", "next", NULL}; *key; key++)
        json_object_set(paint, *key, json_object_get(check, *key));
}

static json_t *study_paint(const Study *study, Row row)
{
    g_autoptr(GHashTable) groups = g_hash_table_new_full(text_hash, g_str_equal, g_free, group_free);
    Findings found = {0};
    for (guint i = 0; i < study->fetches->len; i++) {
        const Run *run = study->runs->pdata[i];
        Fetches *fetches = study->fetches->pdata[i];
        double paint_ms = run->rows_ms[row];
        if (isnan(paint_ms) || run->requests->len == 0)
            continue;
        found.runs++;
        fetches_find_late(fetches, paint_ms, study->threshold_ms);
        if (add_run(groups, fetches, i, paint_ms)) {
            found.late_runs++;
            continue;
        }
        bool is_any_ours = !bundle_is_at_hand(study->bundle) || fetches->list->len == 0;
        const RunRequest *doubt =
            study->bundle->manifest ? NULL : fetches_find_doubt(fetches, paint_ms, study->threshold_ms, is_any_ours);
        found.doubtful_runs += doubt != NULL;
        found.doubt = found.doubt ? found.doubt : doubt;
    }
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_values(groups), worst_first);
    json_t *paint = json_pack("{si}", "runs", (int)found.runs);
    found.worst = sorted ? sorted->data : NULL;
    conclude(paint, study, row == ROW_LCP ? "LCP" : "FCP", &found);
    for (LinkKind kind = 0; kind < LINK_KINDS; kind++)
        json_object_set_new(paint, group_keys[kind], json_array());
    for (const GList *each = sorted; each; each = each->next) {
        json_t *list = json_object_get(paint, group_keys[((const Group *)each->data)->kind]);
        if (json_array_size(list) < MAX_GROUPS)
            json_array_append_new(list, group_to_json(each->data));
    }
    return paint;
}

static void gather(Study *study, const Archive *archive)
{
    g_autoptr(GHashTable) located = g_hash_table_new_full(text_hash, g_str_equal, NULL, g_free);
    g_autoptr(GHashTable) loaded = g_hash_table_new(text_hash, g_str_equal);
    for (guint i = 0; i < study->runs->len; i++) {
        Fetches *fetches = fetches_new(study->bundle, archive, study->runs->pdata[i], located);
        g_ptr_array_add(study->fetches, fetches);
        for (guint j = 0; j < fetches->list->len; j++) {
            const Fetch *fetch = fetches->list->pdata[j];
            g_hash_table_insert(loaded, fetch->path, GINT_TO_POINTER(fetch->is_in_html));
        }
    }
    if (study->runs->len)
        bundle_check_loaded(study->bundle, loaded);
    guint linked = 0;
    for (size_t imports = 0; linked < study->fetches->len && imports <= MAX_IMPORTS; linked++)
        imports += fetches_link(study->fetches->pdata[linked], study->bundle->manifest, located);
    g_ptr_array_set_size(study->fetches, (int)linked);
}

static json_t *discover(Bundle *bundle, const Archive *archive, const GPtrArray *runs, double rtt_ms)
{
    g_autoptr(GPtrArray) fetches = g_ptr_array_new_with_free_func((GDestroyNotify)fetches_free);
    Study study = {bundle, runs, fetches, fmax(rtt_ms, LEAST_THRESHOLD_MS)};
    gather(&study, archive);
    json_t *fcp = study_paint(&study, ROW_FCP), *lcp = study_paint(&study, ROW_LCP);
    /* What is late for the FCP is late for the LCP too, if there is one. */
    const json_t *judged = json_number_at(lcp, "runs", 0) == 0 && json_number_at(fcp, "runs", 0) > 0 ? fcp : lcp;
    json_t *json = json_pack("{ss? so so so so sO}", "manifest", bundle->manifest ? bundle->manifest_path : NULL,
                             "manifestProblem", json_from_text(bundle->problem), "thresholdMs",
                             json_from_number(study.threshold_ms), "fcp", fcp, "lcp", lcp, "checks",
                             json_object_get(judged, "checks"));
    json_object_del(fcp, "checks");
    json_object_del(lcp, "checks");
    return json;
}

json_t *discovery_run(const char *dist, const Archive *archive, const GPtrArray *runs, double rtt_ms)
{
    g_autoptr(Bundle) bundle = bundle_open(dist, NULL);
    return discover(bundle, archive, runs, rtt_ms);
}

json_t *discovery_of_archive(const Archive *archive)
{
    g_autofree char *folder = archive_local_build(archive);
    g_autoptr(Bundle) bundle = bundle_open(folder, archive->carries_build ? archive->pack : NULL);
    return discover(bundle, archive, archive->runs, network_rtt_ms(archive->network));
}

json_t *discovery_summary(const json_t *discovery)
{
    json_t *summary = json_deep_copy(json_object_get(discovery, "lcp"));
    for (LinkKind kind = 0; kind < LINK_KINDS; kind++) {
        const json_t *groups = json_object_get(summary, group_keys[kind]);
        for (size_t i = 0; i < json_array_size(groups); i++)
            json_object_del(json_array_get(groups, i), "example");
    }
    return summary ? summary : json_null();
}
