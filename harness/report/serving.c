#include "harness/report/next.h"
#include "harness/report/parts.h"
#include "harness/report/report.h"

json_t *report_serving_json(const Serving *serving, const ServingOptions *options)
{
    const Archive *archive = options->archive;
    json_t *json = json_pack("{si so}", "port", serving->port, "chromeFlags", json_from_texts(serving->chrome_flags));
    json_object_set_new(json, "url", json_from_text(archive ? archive->url : NULL));
    json_object_set_new(json, "conditions", conditions_to_json(&options->conditions, archive, options->rating));
    json_object_set_new(json, "warnings", json_from_texts(serving->warnings));
    return json;
}

void report_serving_text(Text *text, const Serving *serving, const ServingOptions *options)
{
    text_add(text, TONE_STRONG, "Listening on 127.0.0.1:%d", serving->port);
    text_add(text, TONE_PLAIN, " (");
    conditions_to_text(text, &options->conditions, options->archive, options->rating);
    text_line(text, TONE_PLAIN, "). Ctrl-C stops it.");
    text_list(text, TONE_DOUBTFUL, "warning", serving->warnings);

    g_autoptr(GString) command = g_string_new("chromium --user-data-dir=\"$(mktemp -d)\"");
    for (guint i = 0; i < serving->chrome_flags->len; i++)
        command_add(command, serving->chrome_flags->pdata[i]);
    command_add(command, options->archive ? options->archive->url : "https://site.test/");
    g_autoptr(json_t) next = json_pack("{so}", "open", json_from_text(command->str));
    next_to_text(text, next);
}
