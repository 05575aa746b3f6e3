#include "harness/parity/anchor.h"

#include "harness/lab/baseline.h"
#include "harness/ledger/provenance.h"
#include "harness/parity/pages.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#define MANIFEST "manifest.json"

static const char *const lists[] = {"pages", "masks", "viewports"};

void anchor_clear(Anchor *anchor)
{
    json_decref(anchor->json);
    g_free(anchor->build);
    *anchor = (Anchor){0};
}

static bool is_sound(const json_t *json)
{
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        const json_t *list = json_object_get(json, lists[i]);
        if (!json_is_array(list) || json_array_size(list) > PAGES_MAX)
            return false;
        for (size_t k = 0; k < json_array_size(list); k++) {
            const char *name = json_text_at(json_array_get(list, k), "name");
            if (!name || (i == 0 && *name != '/'))
                return false;
        }
    }
    return json_text_at(json, "digest") && json_text_at(json, "at");
}

/* Unlike other state, an original cannot be made again from the present build. */
static bool refuse_damaged(const char *folder, const char *cause, GError **error)
{
    return error_set(error,
                     "the original in %s is damaged (%s); move that folder away, build the original again, and run: "
                     "reprise parity",
                     folder, cause);
}

bool anchor_read(const Target *target, Anchor *anchor, GError **error)
{
    g_autofree char *folder = target_path(target, ANCHOR_FOLDER), *path = g_build_filename(folder, MANIFEST, NULL);
    if (!store_read(path, &anchor->json, error))
        return false;
    if (!anchor->json)
        return !g_file_test(folder, G_FILE_TEST_EXISTS) || refuse_damaged(folder, "it has no " MANIFEST, error);
    if (!is_sound(anchor->json))
        return refuse_damaged(folder, "its " MANIFEST " does not say what was frozen", error);
    anchor->digest = json_text_at(anchor->json, "digest");
    anchor->build = g_build_filename(folder, BASELINE_BUILD, NULL);
    return true;
}

bool anchor_check_copy(const Anchor *anchor, GError **error)
{
    g_autofree char *digest = provenance_digest(anchor->build, NULL);
    return g_strcmp0(digest, anchor->digest) == 0 ||
           error_set(error,
                     "the original's copy in %s is gone or has changed; build the original again, and run: reprise "
                     "parity anchor --replace",
                     anchor->build);
}

GPtrArray *anchor_names(const Anchor *anchor, const char *list)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    const json_t *items = json_object_get(anchor->json, list);
    for (size_t i = 0; i < json_array_size(items); i++)
        g_ptr_array_add(names, g_strdup(json_text_at(json_array_get(items, i), "name")));
    return names;
}

void anchor_pin(Anchor *anchor, const char *list, const char *name, bool is_late)
{
    json_t *items = json_object_get(anchor->json, list);
    for (size_t i = 0; i < json_array_size(items); i++)
        if (g_str_equal(name, json_text_at(json_array_get(items, i), "name")))
            return;
    json_array_append_new(items, json_pack("{ss so sb}", "name", name, "at", store_now(), "late", is_late));
}

bool anchor_save(const Target *target, const Anchor *anchor, GError **error)
{
    g_autofree char *path = target_path(target, ANCHOR_FOLDER "/" MANIFEST);
    return store_write(path, anchor->json, error);
}

static json_t *list_after(const json_t *old, const char *key)
{
    const json_t *list = json_object_get(old, key);
    return json_is_array(list) ? json_deep_copy(list) : json_array();
}

static json_t *new_manifest(const Target *target, const json_t *old)
{
    g_autoptr(Provenance) provenance = provenance_take(NULL, NULL);
    json_t *json = json_pack("{so ss ss ss? sb sn so}", "at", store_now(), "toolVersion", REPRISE_VERSION, "digest",
                             target->digest, "commit", provenance->commit, "dirty", provenance->is_dirty, "lcp",
                             "replaced", list_after(old, "replaced"));
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        json_object_set_new(json, lists[i], list_after(old, lists[i]));
    g_auto(Baseline) baseline = {0};
    bool is_late = !old && baseline_read(target, &baseline, NULL) && baseline.digest &&
                   !g_str_equal(baseline.digest, target->digest);
    json_object_set_new(json, "afterBaseline",
                        json_boolean(is_late || json_is_true(json_object_get(old, "afterBaseline"))));
    /* A report with no original beside it is of one that was removed by hand. */
    g_autofree char *report = target_path(target, ANCHOR_REPORT);
    if (old ? g_strcmp0(json_text_at(old, "digest"), target->digest) != 0 : g_file_test(report, G_FILE_TEST_EXISTS))
        json_array_append_new(json_object_get(json, "replaced"),
                              json_pack("{so ss? ss?}", "at", store_now(), "digest", json_text_at(old, "digest"),
                                        "commit", json_text_at(old, "commit")));
    return json;
}

/* Of a replaced original's pages, those stay that the new one has. */
static bool pin_pages(const Target *target, Anchor *anchor, GError **error)
{
    g_autoptr(Pages) pages = pages_open(target->archive, target->dist, target->dist, error);
    if (!pages)
        return false;
    json_t *pinned = json_object_get(anchor->json, "pages");
    for (size_t i = json_array_size(pinned); i-- > 0;) {
        g_autofree char *url = pages_url(pages, json_text_at(json_array_get(pinned, i), "name"));
        if (!url)
            json_array_remove(pinned, i);
    }
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(names, pages_own(target->archive));
    json_object_set_new(anchor->json, "unreadPages", json_integer(pages_find(pages, names)));
    for (guint i = 0; i < names->len && json_array_size(pinned) < PAGES_MAX; i++)
        anchor_pin(anchor, "pages", names->pdata[i], false);
    return true;
}

bool anchor_freeze(const Target *target, Anchor *anchor, GError **error)
{
    if (target->no_page)
        return error_set(error, "%s", target->no_page);
    g_autofree char *folder = target_path(target, ANCHOR_FOLDER), *parent = g_path_get_dirname(folder);
    g_auto(Anchor) fresh = {.json = new_manifest(target, anchor->json)};
    if (!pin_pages(target, &fresh, error) || !target_remember(target, error))
        return false;
    g_autoptr(Staging) staging = baseline_copy(target, target->digest, "let the build end, and run again", error);
    g_autofree char *manifest = staging ? g_build_filename(staging->path, MANIFEST, NULL) : NULL;
    if (!staging || !store_write(manifest, fresh.json, error))
        return false;
    if (g_mkdir_with_parents(parent, 0700) != 0 ||
        renameat2(AT_FDCWD, staging->path, AT_FDCWD, folder, anchor->json ? RENAME_EXCHANGE : 0) != 0)
        return error_set(error, "cannot make %s: %s; set REPRISE_STATE to a folder on a local disk with room", folder,
                         g_strerror(errno));
    anchor_clear(anchor);
    return anchor_read(target, anchor, error);
}
