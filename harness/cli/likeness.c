#include "harness/cli/likeness.h"

#include "base/files.h"
#include "base/interrupt.h"
#include "base/log.h"
#include "browser/capture/capture.h"
#include "harness/cli/aim.h"
#include "harness/ledger/home.h"
#include "harness/parity/pages.h"
#include "harness/parity/run.h"
#include "harness/replay/stage.h"

#include <errno.h>
#include <unistd.h>

#define EVIDENCE_HOME "replay-parity"

static Scope scope_of(const Arguments *arguments)
{
    return (Scope){arguments_texts(arguments, FLAG_PAGES), arguments_texts(arguments, FLAG_MASK),
                   arguments_texts(arguments, FLAG_VIEWPORT)};
}

static bool prepare_home(GError **error)
{
    g_autofree char *home = home_path(EVIDENCE_HOME);
    if (home_prepare(NULL) && g_mkdir_with_parents(home, 0700) == 0 && access(home, W_OK) == 0)
        return true;
    return error_set(error, "cannot write the evidence in %s: %s; set REPRISE_STATE to a folder that can be written",
                     home, g_strerror(errno));
}

static bool check_masks(const Sweep *sweep, const char *const *masks, GError **error)
{
    if (!masks || !*masks)
        return true;
    const Variant *base = sweep_variants(sweep)->pdata[0];
    g_autoptr(Stage) stage = stage_open(&sweep->options, (const char *const[]){base->dist, NULL}, error);
    return stage && capture_check_masks(stage_browser(stage), masks, error);
}

/* A mistyped page would otherwise show only after all the timed loads. */
static bool check_pages(const Sweep *sweep, const char *const *values, GError **error)
{
    if (!values || !*values)
        return true;
    const Variant *base = sweep_variants(sweep)->pdata[0];
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Pages) pages = pages_open(sweep->options.archive, base->dist, base->dist, error);
    if (!pages || !pages_read(sweep->options.archive, values, names, error))
        return false;
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *url = pages_url(pages, names->pdata[i]);
        if (!url)
            return error_set(error,
                             "neither %s nor the recording has the page %s; check its path, or add it to the archive "
                             "with: reprise record --append",
                             base->name, (const char *)names->pdata[i]);
    }
    return true;
}

bool likeness_check(const Arguments *arguments, const Sweep *sweep, GError **error)
{
    if (!arguments_has(arguments, FLAG_PARITY)) {
        bool has_scope = arguments_has(arguments, FLAG_PAGES) || arguments_has(arguments, FLAG_MASK) ||
                         arguments_has(arguments, FLAG_VIEWPORT);
        return !has_scope ||
               error_set(error, "--pages, --mask and --viewport are for parity; add --parity, or drop them");
    }
    if (arguments_has(arguments, FLAG_SHARD))
        return error_set(error, "--parity cannot be shared out; drop it from the shards, and give it to one more "
                                "replay, with --runs 1");
    if (sweep_variants(sweep)->len < 2)
        return error_set(error,
                         "--parity compares builds; give the original as the first --dist, and another after it");
    Scope scope = scope_of(arguments);
    return parity_check_scope(&scope, sweep->options.archive, error) && check_pages(sweep, scope.pages, error) &&
           prepare_home(error) && check_masks(sweep, scope.masks, error);
}

/* Their names start with the time. */
static void drop_old_folders(const char *home)
{
    g_autoptr(GDir) listing = g_dir_open(home, 0, NULL);
    GList *names = NULL;
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (g_pattern_match_simple("????????T??????Z-??????", name))
            names = g_list_insert_sorted(names, g_build_filename(home, name, NULL), (GCompareFunc)g_strcmp0);
    names = g_list_reverse(names);
    for (const GList *old = g_list_nth(names, LIKENESS_FOLDERS_KEPT - 1); old; old = old->next)
        files_remove_tree(old->data);
    g_list_free_full(names, g_free);
}

/* A new one, which only its owner can read. */
static char *make_folder(GError **error)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *home = home_path(EVIDENCE_HOME), *name = g_date_time_format(now, "%Y%m%dT%H%M%SZ-XXXXXX");
    g_autofree char *folder = g_build_filename(home, name, NULL);
    drop_old_folders(home);
    if (g_mkdtemp(folder))
        return g_steal_pointer(&folder);
    error_put(error, "cannot make a folder in %s: %s", home, g_strerror(errno));
    return NULL;
}

static json_t *failed_result(const GError *failure)
{
    if (!interrupt_signal())
        log_line("reprise: the pages were not compared: %s", failure->message);
    return json_pack("{ss s[] sb s[o] so}", "state", "UNKNOWN", "pages", "identical", false, "notes",
                     json_from_text(failure->message), "error", json_from_text(failure->message));
}

static json_t *compare(const Arguments *arguments, const Replay *replay, guint index, const char *parent)
{
    const Variant *base = replay->trial->variants->pdata[0], *candidate = replay->trial->variants->pdata[index];
    g_autofree char *folder = g_strdup_printf("%s/%u", parent, index);
    g_autoptr(json_t) before = parity_timed(base), after = parity_timed(candidate);
    ParityJob job = {.options = &replay->options,
                     .original = base->dist,
                     .current = candidate->dist,
                     .scope = scope_of(arguments),
                     .folder = folder,
                     .timed = {before, after}};
    g_autoptr(GError) failure = NULL;
    json_t *result = parity_run(&job, &failure);
    return failure ? failed_result(failure) : result;
}

static void add_concern(Trial *trial, Variant *candidate, const json_t *parity)
{
    const char *base = ((const Variant *)trial->variants->pdata[0])->name;
    if (parity_state(parity) == PARITY_DIFFERS)
        trial_add_concern(trial, candidate, CONCERN_PARITY, "renders differently from %s, so its times do not count",
                          base);
    else if (parity_state(parity) == PARITY_UNKNOWN)
        trial_add_concern(trial, candidate, CONCERN_PARITY_UNKNOWN, "it is not known to render the same pages as %s",
                          base);
}

bool likeness_add(const Arguments *arguments, const Sweep *sweep, GError **error)
{
    if (!arguments_has(arguments, FLAG_PARITY))
        return true;
    const Cell *first = sweep->cells;
    while (first->failure)
        first++;
    g_autoptr(GError) failure = NULL;
    g_autofree char *folder = make_folder(&failure);
    g_autoptr(json_t) parities = json_object();
    for (guint i = 1; i < sweep_variants(sweep)->len && !interrupt_signal(); i++) {
        json_t *parity = failure ? failed_result(failure) : compare(arguments, first->replay, i, folder);
        json_object_set_new(parities, ((const Variant *)sweep_variants(sweep)->pdata[i])->name, parity);
        for (const Cell *cell = first; cell < sweep->cells + sweep->cell_count; cell++)
            if (!cell->failure)
                add_concern(cell->replay->trial, cell->replay->trial->variants->pdata[i], parity);
    }
    /* It goes only if it is empty. */
    if (folder)
        rmdir(folder);
    for (guint i = 0; i < sweep->cell_count; i++)
        sweep->cells[i].replay->parities = json_incref(parities);
    return interrupt_check(error);
}

Status likeness_judge(const Replay *replay, bool *has_error)
{
    *has_error = false;
    Status status = STATUS_DONE;
    for (void *each = json_object_iter(replay->parities); each; each = json_object_iter_next(replay->parities, each)) {
        const json_t *parity = json_object_iter_value(each);
        *has_error |= json_object_get(parity, "error") != NULL;
        status = MAX(status, aim_judge_parity(parity));
    }
    return status;
}
