#include "harness/parity/logbook.h"

#include "archives/build_files.h"
#include "base/files.h"

#include <glib/gstdio.h>

#define HISTORY_FILE "parity/history.json"
#define APPROVALS_FILE "parity/approvals.json"
#define SNAPSHOTS "parity/snapshots"

void logbook_clear(Logbook *logbook)
{
    json_decref(logbook->checks);
    json_decref(logbook->approvals);
    *logbook = (Logbook){0};
}

static bool is_check(const json_t *check)
{
    const json_t *pages = json_object_get(check, "pages");
    for (size_t i = 0; i < json_array_size(pages); i++)
        if (!json_text_at(json_array_get(pages, i), "page"))
            return false;
    return json_is_integer(json_object_get(check, "n")) && json_text_at(check, "digest") && json_array_size(pages);
}

static bool is_approval(const json_t *approval)
{
    return json_text_at(approval, "page") && json_text_at(approval, "signature");
}

static bool read_list(const Target *target, const char *name, const char *key, bool (*is_sound)(const json_t *),
                      json_t **json, json_t **list, GError **error)
{
    g_autofree char *path = target_path(target, name);
    if (!store_read(path, json, error))
        return false;
    *list = *json ? json_incref(json_object_get(*json, key)) : json_array();
    for (size_t i = 0; i < json_array_size(*list); i++)
        if (!is_sound(json_array_get(*list, i)))
            return store_damaged(path, "an item of its list is incomplete", error);
    return json_is_array(*list) || store_damaged(path, "it lacks its list", error);
}

bool logbook_read(const Target *target, Logbook *logbook, GError **error)
{
    g_autoptr(json_t) history = NULL, approvals = NULL;
    if (!read_list(target, HISTORY_FILE, "checks", is_check, &history, &logbook->checks, error) ||
        !read_list(target, APPROVALS_FILE, "approvals", is_approval, &approvals, &logbook->approvals, error))
        return false;
    logbook->is_recovering = json_is_true(json_object_get(history, "recovering"));
    logbook->checks_each_tweak = g_strcmp0(json_text_at(history, "strategy"), STRATEGY_EACH_TWEAK) == 0;
    return true;
}

bool logbook_save(const Target *target, const Logbook *logbook, GError **error)
{
    g_autofree char *history_path = target_path(target, HISTORY_FILE),
                    *approvals_path = target_path(target, APPROVALS_FILE);
    g_autoptr(json_t) approvals = json_pack("{sO}", "approvals", logbook->approvals);
    g_autoptr(json_t) history =
        json_pack("{ss sb sO}", "strategy", logbook->checks_each_tweak ? STRATEGY_EACH_TWEAK : STRATEGY_ON_DEMAND,
                  "recovering", logbook->is_recovering, "checks", logbook->checks);
    return store_write(approvals_path, approvals, error) && store_write(history_path, history, error);
}

static char *snapshot_path(const Target *target, const json_t *check)
{
    return g_strdup_printf("%s/" SNAPSHOTS "/%.0f", target->folder, json_number_at(check, "n", 0));
}

char *logbook_snapshot(const Target *target, const json_t *check)
{
    g_autofree char *path = snapshot_path(target, check);
    return g_file_test(path, G_FILE_TEST_IS_DIR) ? g_steal_pointer(&path) : NULL;
}

static double folder_bytes(const BuildFiles *files)
{
    double bytes = 0;
    for (guint i = 0; i < files->paths->len; i++) {
        g_autofree char *path = g_build_filename(files->folder, files->paths->pdata[i], NULL);
        GStatBuf status;
        bytes += g_stat(path, &status) == 0 ? (double)status.st_size : 0;
    }
    return bytes;
}

/* A page that would take one snapshot past the limit for all is left out. */
static bool take_snapshot(const Target *target, const json_t *pages, json_t *check, GError **error)
{
    g_autofree char *snapshot = snapshot_path(target, check);
    files_remove_tree(snapshot);
    double total = 0;
    for (size_t i = 0; i < json_array_size(pages); i++) {
        const char *folder = json_text_at(json_array_get(pages, i), "folder");
        g_autoptr(BuildFiles) files = folder ? build_files_of_folder(folder, NULL) : NULL;
        double bytes = files ? folder_bytes(files) : 0;
        if (bytes == 0 || total + bytes > LOGBOOK_MAX_SNAPSHOT_MB * 1e6)
            continue;
        g_autofree char *name = g_path_get_basename(folder), *copy = g_build_filename(snapshot, name, NULL);
        if (!build_files_copy(files, copy, error))
            return false;
        total += bytes;
    }
    json_object_set_new(check, "snapshotBytes", json_from_number(total));
    return true;
}

static void prune(const Target *target, json_t *checks)
{
    double bytes = 0;
    size_t count = json_array_size(checks), snapshots = 0;
    for (size_t i = count; i-- > 0;) {
        const json_t *check = json_array_get(checks, i);
        g_autofree char *snapshot = logbook_snapshot(target, check);
        bytes += snapshot ? json_number_at(check, "snapshotBytes", 0) : 0;
        bool is_too_old = count - i > LOGBOOK_MAX_CHECKS;
        if (snapshot && (++snapshots > LOGBOOK_MAX_SNAPSHOTS || bytes > LOGBOOK_MAX_SNAPSHOT_MB * 1e6 || is_too_old))
            files_remove_tree(snapshot);
        if (is_too_old)
            json_array_remove(checks, i);
    }
}

static json_t *pick(const json_t *from, const char *const *keys)
{
    json_t *json = json_object();
    for (; *keys; keys++)
        json_object_set_new(json, *keys, json_deep_copy(json_object_get(from, *keys)));
    return json;
}

bool logbook_add(const Target *target, Logbook *logbook, json_t *report, GError **error)
{
    const json_t *last = json_array_get(logbook->checks, json_array_size(logbook->checks) - 1);
    const json_t *pages = json_object_get(report, "pages");
    json_object_set_new(report, "n", json_from_number(json_number_at(last, "n", 0) + 1));
    json_t *kept = json_array(), *check = pick(report, (const char *const[]){"n", "at", "label", "commit", "digest",
                                                                             "basis", "scope", "timed", "state", NULL});
    for (size_t i = 0; i < json_array_size(pages); i++)
        json_array_append_new(
            kept, pick(json_array_get(pages, i),
                       (const char *const[]){"page", "viewport", "state", "reasons", "unjudged", "signature", NULL}));
    json_object_set_new(check, "pages", kept);
    json_array_append_new(logbook->checks, check);
    if (!take_snapshot(target, pages, check, error))
        return false;
    prune(target, logbook->checks);
    return true;
}

static json_t *find_approval(const Logbook *logbook, const char *original, const json_t *page)
{
    static const char *const keys[] = {"page", "viewport", "signature"};
    for (size_t i = 0; json_text_at(page, "signature") && i < json_array_size(logbook->approvals); i++) {
        json_t *approval = json_array_get(logbook->approvals, i);
        size_t same = 0;
        for (size_t k = 0; k < G_N_ELEMENTS(keys); k++)
            same += json_equal(json_object_get(approval, keys[k]), json_object_get(page, keys[k])) != 0;
        const char *approved_for = json_text_at(approval, "original");
        if (same == G_N_ELEMENTS(keys) && (!approved_for || g_strcmp0(approved_for, original) == 0))
            return approval;
    }
    return NULL;
}

void logbook_apply_approval(const Logbook *logbook, const char *original, json_t *page)
{
    json_t *approval = find_approval(logbook, original, page);
    if (!approval)
        return;
    json_t *reasons = json_array(), *findings = json_array();
    json_array_extend(reasons, json_object_get(page, "unjudged"));
    for (size_t i = 0; i < json_array_size(reasons); i++)
        json_array_append_new(findings, json_pack("{ss sO}", "kind", "unstable", "reason", json_array_get(reasons, i)));
    json_object_update_new(page, json_pack("{ss so so sO}", "state", json_array_size(reasons) ? "UNKNOWN" : "clear",
                                           "reasons", reasons, "findings", findings, "approved", approval));
    const char *reason = json_text_at(approval, "reason");
    json_array_insert_new(json_object_get(page, "notes"), 0,
                          json_sprintf("it differs just as was approved: %s", reason ? reason : ""));
}

void logbook_approve(Logbook *logbook, const char *original, const json_t *page, const char *reason)
{
    json_t *approval = pick(page, (const char *const[]){"page", "viewport", "signature", "reasons", NULL});
    json_object_update_new(
        approval, json_pack("{ss so so}", "original", original, "reason", json_from_text(reason), "at", store_now()));
    json_array_append_new(logbook->approvals, approval);
}
