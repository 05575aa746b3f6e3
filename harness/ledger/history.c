#include "harness/ledger/history.h"

#include "harness/ledger/ledger.h"

#include <string.h>

#define KIND "result"
#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Gives `to` those members of `from`, null where it has none, and returns it. */
static json_t *copy_members(json_t *to, const json_t *from, const char *const *keys)
{
    for (; *keys; keys++) {
        json_t *value = json_object_get(from, *keys);
        json_object_set(to, *keys, value ? value : json_null());
    }
    return to;
}

/* Their messages may name requests. */
static json_t *kinds_of_concerns(const json_t *verdict)
{
    const json_t *concerns = json_object_get(verdict, "concerns");
    json_t *kinds = json_array();
    for (size_t i = 0; i < json_array_size(concerns); i++)
        json_array_append(kinds, json_object_get(json_array_get(concerns, i), "kind"));
    return kinds;
}

static json_t *variant_of(const json_t *variant)
{
    return copy_members(json_object(), variant, KEYS("metrics", "samples"));
}

static json_t *comparison_of(const json_t *comparison)
{
    json_t *json = copy_members(json_pack("{so}", "concerns", kinds_of_concerns(comparison)), comparison,
                                KEYS("verdict", "base", "metrics"));
    const json_t *phases = json_object_get(comparison, "phases");
    if (phases)
        json_object_set_new(json, "phases", json_array());
    for (size_t i = 0; i < json_array_size(phases); i++)
        json_array_append_new(json_object_get(json, "phases"), copy_members(json_object(), json_array_get(phases, i),
                                                                            KEYS("name", "verdict", "figures")));
    return json;
}

static json_t *map_members(json_t *objects, json_t *(*map)(const json_t *))
{
    json_t *mapped = json_object();
    for (void *item = json_object_iter(objects); item; item = json_object_iter_next(objects, item))
        json_object_set_new(mapped, json_object_iter_key(item), map(json_object_iter_value(item)));
    return mapped;
}

/* `cell` is NULL but in a sweep. */
static json_t *trial_of(const json_t *result, const json_t *cell)
{
    json_t *trial = copy_members(json_object(), cell, KEYS("network", "cpu"));
    copy_members(trial, result, KEYS("runs", "conditions", "machine", "budgets"));
    json_object_set_new(trial, "valid", json_boolean(json_is_true(json_object_get(result, "valid"))));
    const json_t *calibration = json_object_get(result, "calibration");
    json_object_set_new(trial, "calibration", json_from_text(json_text_at(calibration, "verdict")));
    json_object_set_new(trial, "calibrationConcerns", kinds_of_concerns(calibration));
    json_object_set_new(trial, "variants", map_members(json_object_get(result, "variants"), variant_of));
    json_t *comparisons = map_members(json_object_get(result, "comparisons"), comparison_of);
    /* A result with a guard has one comparison at most. */
    if (json_is_false(json_object_get(json_object_get(result, "guard"), "passed")))
        json_array_append_new(json_object_get(json_object_iter_value(json_object_iter(comparisons)), "concerns"),
                              json_string("guard"));
    json_object_set_new(trial, "comparisons", comparisons);
    return trial;
}

static json_t *dists_of(const Provenance *provenance, json_t *variants)
{
    json_t *dists = json_object();
    void *item = json_object_iter(variants);
    for (guint i = 0; item && i < provenance->dist_digests->len; i++, item = json_object_iter_next(variants, item)) {
        const char *digest = provenance->dist_digests->pdata[i];
        json_object_set_new(dists, json_object_iter_key(item), json_from_text(*digest ? digest : NULL));
    }
    return dists;
}

bool history_append(const char *command, const Provenance *provenance, const json_t *result, GError **error)
{
    const json_t *cells = json_object_get(json_object_get(result, "sweep"), "cells"), *measured = result;
    json_t *trials = cells ? json_array() : json_pack("[o]", trial_of(result, NULL));
    for (size_t i = 0; i < json_array_size(cells); i++) {
        const json_t *cell = json_array_get(cells, i), *own = json_object_get(cell, "result");
        json_array_append_new(trials, trial_of(own, cell));
        measured = json_is_object(own) ? own : measured;
    }
    g_autoptr(json_t) line = json_pack("{ss so so so so so}", "command", command, "label",
                                       json_from_text(provenance->label), "commit", json_from_text(provenance->commit),
                                       "dirty", provenance->commit ? json_boolean(provenance->is_dirty) : json_null(),
                                       "archiveHash", json_from_text(provenance->archive_digest), "distHashes",
                                       dists_of(provenance, json_object_get(measured, "variants")));
    copy_members(line, result, KEYS("archive", "url", "seed", "valid"));
    if (json_object_get(result, "guard"))
        copy_members(line, result, KEYS("dist", "keep", "pinned"));
    if (json_object_get(result, "workload"))
        copy_members(line, result, KEYS("workload", "viewport"));
    copy_members(line, json_object_get(measured, "machine"), KEYS("chromeVersion", "renderer"));
    json_object_set_new(line, "repriseVersion", json_string(REPRISE_VERSION));
    json_object_set_new(line, "trials", trials);
    return ledger_append(KIND, line, error);
}

static bool holds(const json_t *line, const char *key, const char *part)
{
    const char *text = json_text_at(line, key);
    return !part || (text && strstr(text, part));
}

static bool has_verdict(const json_t *trial, const char *verdict)
{
    json_t *comparisons = json_object_get(trial, "comparisons");
    for (void *item = json_object_iter(comparisons); item; item = json_object_iter_next(comparisons, item))
        if (g_strcmp0(json_text_at(json_object_iter_value(item), "verdict"), verdict) == 0)
            return true;
    return g_strcmp0(json_text_at(trial, "calibration"), verdict) == 0;
}

static bool answers(const json_t *line, const void *data)
{
    const HistoryQuery *query = data;
    const json_t *trials = json_object_get(line, "trials");
    bool is_found = !query->verdict;
    for (size_t i = 0; !is_found && i < json_array_size(trials); i++)
        is_found = has_verdict(json_array_get(trials, i), query->verdict);
    const char *commit = json_text_at(line, "commit");
    return is_found && holds(line, "label", query->label) &&
           (holds(line, "archive", query->subject) || holds(line, "url", query->subject) ||
            holds(line, "dist", query->subject) || holds(json_object_get(line, "workload"), "name", query->subject)) &&
           (!query->commit || (commit && g_ascii_strncasecmp(commit, query->commit, strlen(query->commit)) == 0));
}

/* The longest part of `text` that JSON writes as it is, and "" of NULL. */
static char *clue_to(const char *text)
{
    char *clue = g_strdup("");
    for (const char *at = text; at && *at;) {
        size_t length = strspn(at, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS " -_.:");
        if (length > strlen(clue)) {
            g_free(clue);
            clue = g_strndup(at, length);
        }
        at += MAX(length, 1);
    }
    return clue;
}

json_t *history_read(const HistoryQuery *query, guint *unread, GError **error)
{
    g_autofree char *label = clue_to(query->label), *subject = clue_to(query->subject);
    g_autofree char *commit = g_ascii_strdown(query->commit ? query->commit : "", -1);
    g_autofree char *verdict = query->verdict ? g_strdup_printf("\"%s\"", query->verdict) : NULL;
    return ledger_read(&(LedgerSearch){KIND, query->most, answers, query, KEYS(label, subject, commit, verdict)},
                       unread, error);
}
