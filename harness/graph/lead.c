#include "harness/graph/lead.h"

#include "base/draft.h"
#include "base/shell.h"
#include "harness/graph/usage.h"
#include "harness/lab/check.h"

#define CHECK_ID "static-graph"

enum { LEAD_BYTES = 50 * 1000, LEAD_CANDIDATES = 1000 };

SurveyOptions graph_options(const Target *target)
{
    return (SurveyOptions){
        .dist = target->dist, .app = target->app, .archive = target->archive, .entry = target->entry};
}

bool graph_is_lead(const json_t *candidate)
{
    return json_number_at(candidate, "scriptBytes", 0) > 0 && !json_is_true(json_object_get(candidate, "hasRuntime")) &&
           (json_text_at(candidate, "package") ||
            !g_regex_match_simple("(^|/)app(\\.|/index\\.)", json_text_at(candidate, "module"), G_REGEX_CASELESS, 0));
}

static void add_check(json_t *result)
{
    size_t i, needed = 0;
    const json_t *row;
    json_array_foreach(json_object_get(result, "candidates"), i, row)
    {
        double size_bytes = json_number_at(row, "retainedBytes", 0) + json_number_at(row, "heldBytes", 0);
        double script_bytes = json_number_at(row, "scriptBytes", 0);
        if (script_bytes < LEAD_BYTES || !graph_is_lead(row))
            continue;
        if (json_number_at(row, "runBytes", 0) > script_bytes / 2) {
            needed++;
            continue;
        }
        g_autofree char *word = shell_word(json_text_at(row, "module"));
        g_autofree char *next = g_strconcat("reprise what-if ", word, NULL);
        check_add(result, CHECK_ID, CHECK_OPEN, next,
                  "%s brings %s%.1f kB into the initial load; defer it if the first paint does not need it",
                  json_text_at(row, "module"), json_is_true(json_object_get(row, "isEstimate")) ? "about " : "",
                  size_bytes / 1000);
        return;
    }
    double carried_bytes = json_number_at(result, "carriedBytes", 0);
    if (carried_bytes >= LEAD_BYTES)
        check_add(result, CHECK_ID, CHECK_OPEN, "reprise graph",
                  "%.1f kB of the initial load is there by the chunk settings, and by no static import",
                  carried_bytes / 1000);
    else if (needed)
        check_add(result, CHECK_ID, CHECK_CLEAR, NULL,
                  "each import that brings %d kB of script mostly runs before the paint", LEAD_BYTES / 1000);
    else
        check_add(result, CHECK_ID, CHECK_CLEAR, NULL,
                  "no import but the app's and its framework's brings %d kB of script into the initial load",
                  LEAD_BYTES / 1000);
}

json_t *graph_lead(const Target *target)
{
    g_autoptr(GError) error = NULL;
    SurveyOptions options = graph_options(target);
    g_autoptr(Survey) survey = survey_open(&options, &error);
    json_t *result = survey ? survey_describe(survey) : json_object();
    if (survey) {
        g_auto(Saved) coverage = {0};
        if (target_read(target, "coverage.json", &coverage, NULL) && !coverage.stale)
            usage_apply(survey->startup, coverage.json);
        json_object_update_new(result, answer_ranking(survey->startup, LEAD_CANDIDATES));
        add_check(result);
    } else {
        const char *cure = strstr(error->message, "; ");
        int length = (int)(cure ? (size_t)(cure - error->message) : strlen(error->message));
        check_add(result, CHECK_ID, CHECK_UNKNOWN, cure ? cure + 2 : "reprise graph", "%.*s", length, error->message);
    }
    return result;
}

bool graph_copy(const Target *target, const char *folder, GError **error)
{
    SurveyOptions options = graph_options(target);
    g_autoptr(Survey) survey = survey_find(&options, NULL);
    if (!survey)
        return true;
    g_autofree char *path = g_build_filename(folder, SURVEY_FILE, NULL);
    g_autoptr(GMappedFile) file = g_mapped_file_new(survey->file, false, error);
    g_autoptr(Draft) draft = file ? draft_new(path, 0600, error) : NULL;
    return draft && draft_write(draft, g_mapped_file_get_contents(file), g_mapped_file_get_length(file), error) &&
           draft_commit(draft, error);
}
