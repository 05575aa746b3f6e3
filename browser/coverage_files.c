#include "browser/coverage_files.h"

#include <math.h>
#include <string.h>

void tracker_free_file(void *data)
{
    CoverageFile *file = data;
    if (!file)
        return;
    g_free(file->url);
    g_clear_pointer(&file->text, g_bytes_unref);
    g_array_unref(file->ranges);
    g_array_unref(file->used);
    g_free(file);
}

static void tracked_free(void *data)
{
    Tracked *tracked = data;
    tracker_free_file(tracked->file);
    g_free(tracked->request_id);
    g_free(tracked->script_id);
    g_free(tracked->sheet_id);
    g_free(tracked);
}

static GHashTable *index_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

Tracker *tracker_new(const char *frame, const char *loader)
{
    Tracker *tracker = g_new(Tracker, 1);
    *tracker = (Tracker){.frame = g_strdup(frame),
                         .loader = g_strdup(loader),
                         .all = g_ptr_array_new_with_free_func(tracked_free),
                         .by_url = index_new(),
                         .by_request = index_new(),
                         .by_script = index_new(),
                         .by_sheet = index_new()};
    return tracker;
}

void tracker_free(Tracker *tracker)
{
    g_free(tracker->frame);
    g_free(tracker->loader);
    g_ptr_array_unref(tracker->all);
    g_hash_table_unref(tracker->by_url);
    g_hash_table_unref(tracker->by_request);
    g_hash_table_unref(tracker->by_script);
    g_hash_table_unref(tracker->by_sheet);
    g_free(tracker);
}

static char *without_fragment(const char *url)
{
    return g_strndup(url, strcspn(url, "#"));
}

static bool is_of_web(const char *url)
{
    return g_str_has_prefix(url, "https://") || g_str_has_prefix(url, "http://");
}

Tracked *tracker_find(const Tracker *tracker, const char *url)
{
    g_autofree char *key = without_fragment(url);
    return g_hash_table_lookup(tracker->by_url, key);
}

static Tracked *track(Tracker *tracker, const char *url, bool is_inline)
{
    Tracked *tracked = g_new0(Tracked, 1);
    tracked->has_come = is_inline;
    tracked->file = g_new(CoverageFile, 1);
    *tracked->file = (CoverageFile){.url = without_fragment(url),
                                    .is_inline = is_inline,
                                    .asked_ms = NAN,
                                    .arrived_ms = NAN,
                                    .ranges = g_array_new(false, false, sizeof(CoverageRange)),
                                    .used = g_array_new(false, false, sizeof(uint32_t))};
    g_ptr_array_add(tracker->all, tracked);
    return tracked;
}

static void name(GHashTable *index, Tracked *tracked, char **last, const char *id)
{
    g_hash_table_insert(index, g_strdup(id), tracked);
    g_free(*last);
    *last = g_strdup(id);
}

static uint32_t offset_at(const json_t *object, const char *key)
{
    return (uint32_t)CLAMP(json_number_at(object, key, 0), 0, UINT32_MAX);
}

static double time_of(const json_t *params)
{
    return json_number_at(params, "timestamp", NAN) * 1000;
}

/* Those of frames and workers have another loader. */
static void on_request(Tracker *tracker, const json_t *params)
{
    const char *id = message_text(params, "requestId"), *url = message_text(json_object_get(params, "request"), "url");
    bool is_sheet = message_says(params, "type", "Stylesheet");
    bool is_other = !is_sheet && !message_says(params, "type", "Script");
    if (!message_says(params, "loaderId", tracker->loader) || !is_of_web(url) ||
        (is_other && !message_says(params, "type", "Other") && !message_says(params, "type", "Prefetch")))
        return;
    Tracked *tracked = g_hash_table_lookup(tracker->by_request, id);
    if (tracked) {
        g_free(tracked->file->url);
        tracked->file->url = without_fragment(url);
    } else if (!(tracked = tracker_find(tracker, url))) {
        tracked = track(tracker, url, false);
        tracked->file->is_prefetch = true;
    }
    CoverageFile *file = tracked->file;
    if (file->is_prefetch) {
        file->is_prefetch = is_other;
        file->is_sheet = file->is_idle = is_sheet;
        file->is_in_markup = message_says(json_object_get(params, "initiator"), "type", "parser");
        file->asked_ms = time_of(params);
        file->arrived_ms = NAN;
    }
    g_hash_table_insert(tracker->by_url, without_fragment(url), tracked);
    name(tracker->by_request, tracked, &tracked->request_id, id);
}

static void on_request_news(Tracker *tracker, const DevtoolsEvent *event)
{
    const char *id = message_text(event->params, "requestId");
    Tracked *tracked = g_hash_table_lookup(tracker->by_request, id);
    if (!tracked)
        return;
    if (json_number_at(json_object_get(event->params, "response"), "status", 0) >= 400) {
        g_hash_table_remove(tracker->by_request, id);
    } else if (devtools_event_is(event, "Network.loadingFinished")) {
        tracked->has_come = true;
        tracked->file->arrived_ms = fmin(tracked->file->arrived_ms, time_of(event->params));
    }
}

/* `url` may be whatever a comment in the script says; `embedderName` is where it came from. */
static void on_script(Tracker *tracker, const json_t *params)
{
    const json_t *context = json_object_get(params, "executionContextAuxData");
    const char *url = message_text(params, "embedderName");
    if (!message_flag(context, "isDefault") || !message_says(context, "frameId", tracker->frame))
        return;
    if (!is_of_web(url)) {
        /* What we evaluate ourselves has no caller. */
        if (*url || json_object_get(params, "stackTrace"))
            tracker->evaluated_units += offset_at(params, "length");
        return;
    }
    Tracked *tracked = tracker_find(tracker, url);
    tracked = tracked ? tracked : track(tracker, url, true);
    tracked->has_come = true;
    tracked->file->is_prefetch = false;
    tracked->file->size_units = offset_at(params, "length");
    name(tracker->by_script, tracked, &tracked->script_id, message_text(params, "scriptId"));
}

static void on_sheet(Tracker *tracker, const json_t *header)
{
    const char *url = message_text(header, "sourceURL");
    if (!message_says(header, "frameId", tracker->frame) || !message_says(header, "origin", "regular"))
        return;
    Tracked *tracked = message_flag(header, "isInline") ? track(tracker, url, true) : tracker_find(tracker, url);
    if (!tracked)
        return;
    tracked->file->is_sheet = true;
    tracked->file->is_idle = tracked->file->is_prefetch = false;
    tracked->file->size_units = offset_at(header, "length");
    name(tracker->by_sheet, tracked, &tracked->sheet_id, message_text(header, "styleSheetId"));
}

void tracker_note_event(Tracker *tracker, const DevtoolsEvent *event)
{
    if (devtools_event_is(event, "Network.requestWillBeSent")) {
        on_request(tracker, event->params);
    } else if (g_str_has_prefix(event->method, "Network.")) {
        on_request_news(tracker, event);
    } else if (devtools_event_is(event, "Debugger.scriptParsed")) {
        on_script(tracker, event->params);
    } else if (devtools_event_is(event, "CSS.styleSheetAdded")) {
        on_sheet(tracker, json_object_get(event->params, "header"));
    } else if (devtools_event_is(event, "CSS.styleSheetRemoved")) {
        Tracked *tracked = g_hash_table_lookup(tracker->by_sheet, message_text(event->params, "styleSheetId"));
        if (tracked && message_says(event->params, "styleSheetId", tracked->sheet_id))
            tracked->file->is_idle = true;
    }
}

static void add_function(GArray *ranges, const json_t *function, double taken_ms)
{
    const json_t *given = json_object_get(function, "ranges");
    for (size_t i = 0; i < json_array_size(given); i++) {
        const json_t *item = json_array_get(given, i);
        CoverageRange range = {.start = offset_at(item, "startOffset"),
                               .end = offset_at(item, "endOffset"),
                               .has_run = json_number_at(item, "count", 0) > 0,
                               .is_function = i == 0,
                               .is_named = *message_text(function, "functionName") != '\0',
                               .taken_ms = taken_ms};
        g_array_append_val(ranges, range);
    }
}

void tracker_add_take(Tracker *tracker, const json_t *take)
{
    const json_t *scripts = json_object_get(take, "result");
    for (size_t i = 0; i < json_array_size(scripts); i++) {
        const json_t *script = json_array_get(scripts, i), *functions = json_object_get(script, "functions");
        const Tracked *tracked = g_hash_table_lookup(tracker->by_script, message_text(script, "scriptId"));
        for (size_t j = 0; tracked && j < json_array_size(functions); j++)
            add_function(tracked->file->ranges, json_array_get(functions, j), time_of(take));
    }
}

void tracker_add_rules(Tracker *tracker, const json_t *usage)
{
    const json_t *rules = json_object_get(usage, "ruleUsage");
    for (size_t i = 0; i < json_array_size(rules); i++) {
        const json_t *rule = json_array_get(rules, i);
        const Tracked *tracked = g_hash_table_lookup(tracker->by_sheet, message_text(rule, "styleSheetId"));
        uint32_t start = offset_at(rule, "startOffset");
        if (tracked && message_flag(rule, "used"))
            g_array_append_val(tracked->file->used, start);
    }
}
