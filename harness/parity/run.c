#include "harness/parity/run.h"

#include "base/files.h"
#include "base/interrupt.h"
#include "base/log.h"
#include "browser/capture/capture.h"
#include "harness/ledger/provenance.h"
#include "harness/parity/judge/page.h"
#include "harness/parity/pages.h"
#include "harness/parity/viewport.h"

#include <string.h>

static const char *const state_names[] = {"clear", "differs", "UNKNOWN"};

typedef struct {
    const ParityJob *job;
    Pages *pages;
    bool is_identical;
    Stage *stage;     /* from the first page that takes a load */
    GPtrArray *masks; /* likewise; it owns none of them */
    json_t *notes;
} Comparing;

static void comparing_clear(Comparing *comparing)
{
    stage_close(comparing->stage);
    pages_free(comparing->pages);
    g_clear_pointer(&comparing->masks, g_ptr_array_unref);
    json_decref(comparing->notes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Comparing, comparing_clear)

ParityState parity_state(const json_t *json)
{
    const char *name = json_text_at(json, "state");
    return g_strcmp0(name, state_names[PARITY_CLEAR]) == 0     ? PARITY_CLEAR
           : g_strcmp0(name, state_names[PARITY_DIFFERS]) == 0 ? PARITY_DIFFERS
                                                               : PARITY_UNKNOWN;
}

void parity_conclude(json_t *result)
{
    const json_t *pages = json_object_get(result, "pages");
    ParityState state = PARITY_CLEAR;
    for (size_t i = 0; i < json_array_size(pages) && state != PARITY_DIFFERS; i++)
        if (parity_state(json_array_get(pages, i)) != PARITY_CLEAR)
            state = parity_state(json_array_get(pages, i));
    json_object_set_new(result, "state", json_string(state_names[state]));
}

bool parity_check_scope(const Scope *scope, const Archive *archive, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free), viewports = viewports_new(archive);
    for (const char *const *mask = scope->masks; mask && *mask; mask++)
        if (!g_utf8_validate(*mask, -1, NULL))
            return error_set(error, "a --mask is not UTF-8; give a CSS selector");
    return pages_read(archive, scope->pages, names, error) && viewports_read(scope->viewports, viewports, error);
}

json_t *parity_timed(const Variant *variant)
{
    json_t *loads = json_array();
    for (guint i = 0; i < variant->samples->len; i++) {
        const Sample *sample = variant_sample(variant, i);
        json_array_append_new(loads, json_pack("{so so so ss?}", "element", json_from_text(sample->run->lcp_element),
                                               "url", json_from_text(sample->lcp_url), "size",
                                               json_from_number(sample->lcp_size), "replaced", sample->lcp_replaced));
    }
    return loads;
}

char *parity_timed_placeholder(const json_t *before, const json_t *now)
{
    bool is_new = json_array_size(before) && json_array_size(now);
    for (size_t i = 0; i < json_array_size(before); i++)
        is_new &= json_is_null(json_object_get(json_array_get(before, i), "replaced"));
    for (size_t i = 0; i < json_array_size(now); i++)
        is_new &= json_text_at(json_array_get(now, i), "replaced") != NULL;
    if (!is_new)
        return NULL;
    const json_t *first = json_array_get(now, 0);
    const char *what = json_text_at(first, "replaced"), *element = json_text_at(first, "element");
    g_autofree char *fate =
        g_str_equal(what, "removed") ? g_strdup("is removed") : g_strconcat("gets another ", what, NULL);
    return g_strdup_printf("in the timed loads the LCP is a placeholder: %s %s after that paint",
                           element ? element : "its element", fate);
}

static TimedLcp *read_timed(const json_t *loads)
{
    TimedLcp *timed = g_new(TimedLcp, json_array_size(loads));
    for (size_t i = 0; i < json_array_size(loads); i++) {
        const json_t *load = json_array_get(loads, i);
        timed[i] = (TimedLcp){.element = json_text_at(load, "element"),
                              .url = json_text_at(load, "url"),
                              .size = json_number_at(load, "size", 0)};
    }
    return timed;
}

static bool choose_masks(Comparing *comparing, GError **error)
{
    Browser *browser = stage_browser(comparing->stage);
    const char *const *mask = comparing->job->scope.masks;
    if (mask && *mask && !capture_check_masks(browser, mask, error))
        return false;
    comparing->masks = g_ptr_array_new();
    for (; mask && *mask; mask++)
        g_ptr_array_add(comparing->masks, (char *)*mask);
    for (mask = comparing->job->kept_masks; mask && *mask; mask++) {
        g_autoptr(GError) refusal = NULL;
        if (capture_check_masks(browser, (const char *const[]){*mask, NULL}, &refusal))
            g_ptr_array_add(comparing->masks, (char *)*mask);
        else
            json_array_append_new(comparing->notes, json_sprintf("A mask was not used: %s", refusal->message));
    }
    g_ptr_array_add(comparing->masks, NULL);
    return true;
}

static bool open_stage(Comparing *comparing, GError **error)
{
    const ParityJob *job = comparing->job;
    ReplayOptions options = *job->options;
    options.archive = pages_archive(comparing->pages);
    options.conditions = conditions_recorded();
    options.conditions.unthrottled = true;
    options.cpu_slowdown = 1;
    /* A timed load's usual patience is for a slow link. */
    if (options.timeout_ms == LOAD_TIMEOUT_MS)
        options.timeout_ms = CAPTURE_TIMEOUT_MS;
    comparing->stage = stage_open(&options, (const char *const[]){job->original, job->current, NULL}, error);
    return comparing->stage && (comparing->masks || choose_masks(comparing, error));
}

static void set_finding(json_t *page, ParityState state, const char *kind, const char *reason)
{
    g_autoptr(json_t) text = json_from_text(reason);
    g_autofree char *signature =
        state == PARITY_DIFFERS ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, reason, -1) : NULL;
    json_object_update_new(page, json_pack("{ss s[O] s[{ss sO}] ss?}", "state", state_names[state], "reasons", text,
                                           "findings", "kind", kind, "reason", text, "signature", signature));
}

static json_t *unloaded_page(const PageTask *task)
{
    return json_pack("{so s{si si} ss s[] s[] s[] s[] sn s{} si si sn}", "page", json_from_text(task->page), "viewport",
                     "width", task->width, "height", task->height, "state", state_names[PARITY_CLEAR], "reasons",
                     "findings", "notes", "regions", "signature", "evidence", "loads", 0, "ms", 0, "folder");
}

static json_t *load_page_of(Comparing *comparing, PageTask *task, bool is_own, GError **error)
{
    if (!comparing->stage && !open_stage(comparing, error))
        return NULL;
    task->masks = (const char *const *)comparing->masks->pdata;
    json_t *page = page_judge(comparing->stage, task, error);
    if (!page)
        return NULL;
    json_object_set_new(page, "folder", json_from_text(task->folder));
    g_autofree char *fault = stage_end_serving(comparing->stage, is_own);
    g_autofree char *reason = fault ? g_strconcat("the build was not compared: ", fault, NULL) : NULL;
    if (reason && parity_state(page) == PARITY_CLEAR)
        set_finding(page, PARITY_UNKNOWN, "unserved", reason);
    const json_t *const *timed = comparing->job->timed;
    g_autofree char *placeholder =
        task->timed_count[PAGE_CURRENT] ? parity_timed_placeholder(timed[PAGE_ORIGINAL], timed[PAGE_CURRENT]) : NULL;
    if (placeholder && parity_state(page) == PARITY_CLEAR)
        set_finding(page, PARITY_DIFFERS, "lcp", placeholder);
    /* Such a page may have taken Chrome with it. */
    const char *kind = json_text_at(json_array_get(json_object_get(page, "findings"), 0), "kind");
    if (g_strcmp0(kind, "crash") == 0 || g_strcmp0(kind, "uncaptured") == 0)
        g_clear_pointer(&comparing->stage, stage_close);
    return page;
}

/* Plain for a plain page; a hash keeps any other apart from its likes. `size` may be NULL. */
static char *folder_of(const char *parent, const char *name, const char *size)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);
    g_autofree char *slug =
        g_strcanon(g_strndup(name[1] ? name + 1 : "index", 60), G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-.", '_');
    bool is_plain = !name[1] || g_regex_match_simple("^/(?!index$)[a-z0-9][a-z0-9.-]{0,59}\\z", name, G_REGEX_RAW, 0);
    g_autofree char *folder =
        g_strdup_printf("%s%s%.*s%s%s", g_strdelimit(slug, is_plain ? "" : ".", '_'), is_plain ? "" : "_",
                        is_plain ? 0 : 8, hash, size ? "@" : "", size ? size : "");
    return g_canonicalize_filename(folder, parent);
}

static json_t *compare_page(Comparing *comparing, const char *name, const char *size, bool is_first_size,
                            GError **error)
{
    const ParityJob *job = comparing->job;
    Viewport viewport;
    if (!interrupt_check(error) || !viewport_read(size, &viewport, error))
        return NULL;
    g_autofree char *url = pages_url(comparing->pages, name), *parent = g_canonicalize_filename(job->folder, NULL);
    g_autofree char *folder = folder_of(parent, name, is_first_size ? NULL : size);
    PageTask task = {.page = name, .url = url, .width = viewport.width, .height = viewport.height, .folder = folder};
    const char *lost = url ? pages_lost(comparing->pages, url) : NULL;
    if (url && !lost && !comparing->is_identical) {
        bool is_own = g_str_equal(url, pages_archive(comparing->pages)->url);
        g_autofree TimedLcp *before = read_timed(job->timed[PAGE_ORIGINAL]),
                            *now = read_timed(job->timed[PAGE_CURRENT]);
        task.timed[PAGE_ORIGINAL] = before;
        task.timed[PAGE_CURRENT] = now;
        for (int i = 0; is_own && is_first_size && i < 2; i++)
            task.timed_count[i] = (guint)json_array_size(job->timed[i]);
        return load_page_of(comparing, &task, is_own, error);
    }
    files_remove_tree(folder);
    json_t *page = unloaded_page(&task);
    g_autofree char *loss = lost ? g_strdup_printf("the page is gone: the build has no %s any more", lost) : NULL;
    if (loss)
        set_finding(page, PARITY_DIFFERS, "lost", loss);
    else if (!url)
        set_finding(page, PARITY_UNKNOWN, "unserved",
                    pages_archive(comparing->pages)->is_blank
                        ? "the original has no such page; check its path"
                        : "neither the original nor the recording has this page; check its path, or add it to the "
                          "archive with: reprise record --append");
    return page;
}

static bool list_pages(Comparing *comparing, GPtrArray *names, GError **error)
{
    const ParityJob *job = comparing->job;
    if (job->is_exact) {
        for (const char *const *name = job->scope.pages; *name; name++)
            names_add(names, *name);
        return true;
    }
    g_ptr_array_add(names, pages_own(job->options->archive));
    g_autofree char *note = pages_limit_note(pages_find(comparing->pages, names));
    if (note)
        json_array_append_new(comparing->notes, json_string(note));
    return pages_read(job->options->archive, job->scope.pages, names, error);
}

json_t *parity_run(const ParityJob *job, GError **error)
{
    int64_t start_us = g_get_monotonic_time();
    g_auto(Comparing) comparing = {.job = job, .notes = json_array()};
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free), sizes = viewports_new(job->options->archive);
    g_autofree char *before = provenance_digest(job->original, error);
    g_autofree char *now = before ? provenance_digest(job->current, error) : NULL;
    comparing.pages = now ? pages_open(job->options->archive, job->original, job->current, error) : NULL;
    if (!comparing.pages || !list_pages(&comparing, names, error) ||
        !viewports_read(job->scope.viewports, sizes, error))
        return NULL;
    comparing.is_identical = g_str_equal(before, now);

    g_autoptr(json_t) pages = json_array();
    double loads = 0;
    for (guint i = 0; i < names->len * sizes->len; i++) {
        const char *name = names->pdata[i / sizes->len], *size = sizes->pdata[i % sizes->len];
        log_progress("Comparing %s at %s (%u of %u)", name, size, i + 1, names->len * sizes->len);
        json_t *page = compare_page(&comparing, name, size, i % sizes->len == 0, error);
        if (!page)
            return NULL;
        loads += json_number_at(page, "loads", 0);
        json_array_append_new(pages, page);
    }
    json_t *result = json_pack("{sn sO sb sO so so}", "state", "pages", pages, "identical", comparing.is_identical,
                               "notes", comparing.notes, "loads", json_from_number(loads), "ms",
                               json_integer((g_get_monotonic_time() - start_us) / 1000));
    parity_conclude(result);
    return result;
}
