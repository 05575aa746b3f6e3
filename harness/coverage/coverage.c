#include "harness/coverage/coverage.h"

#include "harness/coverage/leads.h"

#include <math.h>

enum { EVALUATED_UNITS = 1000, NAMED_FILES = 10 };

static void add_scripts(json_t *result, const Rows *rows)
{
    json_t *chunks = json_array(), *others = json_array(), *modules = json_array();
    Sizes all = {0}, initial = {0};
    uint64_t file_bytes = 0, matched_bytes = 0;
    for (guint i = 0; i < rows->scripts->len; i++) {
        const Loaded *loaded = rows->scripts->pdata[i];
        json_array_append_new(loaded->is_own ? chunks : others, rows_chunk_json(loaded));
        file_bytes += loaded->is_inline ? 0 : loaded->sizes.total_bytes;
        if (loaded->match == MATCH_PATH || loaded->match == MATCH_HASH || loaded->match == MATCH_DEBUG_ID)
            matched_bytes += loaded->sizes.total_bytes;
        if (loaded->is_own)
            sizes_add(&all, &loaded->sizes);
        if (loaded->is_own && loaded->timing != DEFERRED)
            sizes_add(&initial, &loaded->sizes);
    }
    for (guint i = 0; i < rows->rows->len; i++)
        json_array_append_new(modules, rows_row_json(rows->rows->pdata[i]));
    leads_sort(chunks, "totalBytes");
    leads_sort(others, "totalBytes");
    json_t *totals = sizes_to_json(json_object(), &all);
    json_object_set_new(totals, "initial", sizes_to_json(json_object(), &initial));
    json_object_update_new(result, json_pack("{so so so so s{sI sI}}", "totals", totals, "chunks", chunks, "modules",
                                             modules, "thirdParty", others, "buildMatch", "matchedBytes",
                                             (json_int_t)matched_bytes, "totalBytes", (json_int_t)file_bytes));
}

G_GNUC_PRINTF(2, 3) static void say(json_t *lines, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *line = g_strdup_vprintf(format, values);
    va_end(values);
    json_array_append_new(lines, json_from_text(line));
}

static const char *plural(guint count)
{
    return count == 1 ? "" : "s";
}

static json_t *list_uncovered(const Coverage *coverage, const Rows *rows)
{
    json_t *lines = json_array();
    if (coverage->earlier_documents)
        say(lines, "the scripts of %u document%s that led to this one", coverage->earlier_documents,
            plural(coverage->earlier_documents));
    if (coverage->frames)
        say(lines, "the scripts of %u frame%s", coverage->frames, plural(coverage->frames));
    if (coverage->workers)
        say(lines, "the scripts of %u worker%s", coverage->workers, plural(coverage->workers));
    if (coverage->evaluated_units >= EVALUATED_UNITS)
        say(lines, "%.1f kB of code that scripts made, as eval does; the text that they made it from counts as run",
            in_kb(coverage->evaluated_units));
    for (guint i = 0; i < MIN(rows->unread->len, NAMED_FILES); i++)
        say(lines, "%s: the text that Chrome read is not known", (char *)rows->unread->pdata[i]);
    if (rows->unread->len > NAMED_FILES)
        say(lines, "%u more such files", rows->unread->len - NAMED_FILES);
    return lines;
}

static bool is_needed(const LoadRequest *request)
{
    static const char *const types[] = {"Fetch", "XHR", "Script", NULL};
    return !request->blocked && g_strv_contains(types, request->type);
}

static json_t *list_warnings(const Study *study, const Coverage *coverage, const Load *load)
{
    json_t *lines = json_array();
    const LoadRequest *first = NULL;
    guint failed = 0;
    for (guint i = 0; i < load->requests->len; i++) {
        const LoadRequest *request = load->requests->pdata[i];
        if (is_needed(request) && (request->status >= 400 || (!request->status && request->failure)) && !failed++)
            first = request;
    }
    if (first) {
        g_autofree char *url = rows_name_for_reader(study, first->url);
        say(lines, "%u call%s or script%s failed, first %s: code that needs an answer may look cold%s", failed,
            plural(failed), plural(failed), url, study->is_served ? "" : "; give an --archive that has it");
    }
    if (load->errors->len)
        say(lines, "the page had %u error%s: code that comes after one may look cold", load->errors->len,
            plural(load->errors->len));
    if (!coverage->is_exact)
        say(lines, "this Chrome does not say which frame a paint was, so code that ran just after may count as before");
    return lines;
}

json_t *coverage_study(const Study *study, GError **error)
{
    g_autoptr(Coverage) coverage = coverage_new(study->cut == CUT_GATE, study->is_served);
    LoadOptions options = study->options;
    options.instrument = &coverage->instrument;
    g_autoptr(Load) load = study->load(study->data, &options, error);
    if (!load)
        return NULL;
    if (isnan(coverage_cut_ms(coverage, study->cut))) {
        g_set_error(error, REPRISE_ERROR, ERROR_INVALID_LOAD, "the load never came to %s; choose another --cut",
                    cut_phrase(study->cut));
        return NULL;
    }
    g_autoptr(Rows) rows = rows_new(study, coverage, load);
    Cut lead = rows_lead_cut(study->cut);
    json_t *result = json_pack("{ss ss}", "cut", cut_key(study->cut), "leadCut", cut_key(lead));
    add_scripts(result, rows);
    leads_add_scripts(result, rows, cut_phrase(lead));
    leads_add_styles(result, rows, cut_phrase(lead));
    json_object_set_new(result, "notCovered", list_uncovered(coverage, rows));
    json_object_set_new(result, "warnings", list_warnings(study, coverage, load));
    return result;
}

static json_t *take(const Study *study, G_GNUC_UNUSED void *data, GError **error)
{
    return coverage_study(study, error);
}

json_t *coverage_run(const Target *target, Stage *stage, Cut cut, GError **error)
{
    return study_target(target, stage, cut, "coverage", take, NULL, error);
}
