#include "harness/report/changes.h"

#include "harness/report/next.h"
#include "harness/report/report.h"

/* `archive`, `complete` and `gaps`, as inspect has them. */
static json_t *basics_of(const Archive *archive)
{
    g_autoptr(json_t) all = report_archive_json(archive, archive->recorded_at_s, json_null());
    return json_pack("{sO sO sO}", "archive", json_object_get(all, "archive"), "complete",
                     json_object_get(all, "complete"), "gaps", json_object_get(all, "gaps"));
}

static json_t *dropped_to_json(const Dropped *dropped)
{
    return json_pack("{si si si si si si si}", "entries", dropped->entries, "webSockets", dropped->sockets,
                     "timingRequests", dropped->timing_requests, "gaps", dropped->gaps, "hosts", dropped->hosts,
                     "standIns", dropped->stand_ins, "notes", dropped->notes);
}

static json_t *redacted_to_json(const Redacted *redacted)
{
    return json_pack("{sI si si si si}", "places", (json_int_t)redacted->places, "urls", redacted->urls, "headers",
                     redacted->headers, "bodies", redacted->bodies, "others", redacted->others);
}

json_t *report_edit_json(const Archive *archive, const Edit *edit, bool dry_run, json_t *next)
{
    json_t *json = basics_of(archive), *redacted = redacted_to_json(&edit->redacted), *matches = json_array();
    for (guint i = 0; i < edit->redacted.matches->len; i++)
        json_array_append_new(matches, json_integer((json_int_t)g_array_index(edit->redacted.matches, uint64_t, i)));
    json_object_set_new(redacted, "matches", matches);
    json_object_update_new(json, json_pack("{sb sb sb so so so so sO}", "dryRun", dry_run, "changed", edit->changed,
                                           "written", edit->written, "dropped", dropped_to_json(&edit->dropped),
                                           "redacted", redacted, "unmatched", json_from_texts(edit->unmatched),
                                           "warnings", json_from_texts(edit->warnings), "next", next));
    return json;
}

/* Those of `counts` that are not 0. Frees it. */
static void show_counts(Table *table, const char *label, json_t *counts)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (void *each = json_object_iter(counts); each; each = json_object_iter_next(counts, each)) {
        json_int_t count = json_integer_value(json_object_iter_value(each));
        if (count)
            g_string_append_printf(line, "%s%s: %" JSON_INTEGER_FORMAT, line->len ? ", " : "",
                                   json_object_iter_key(each), count);
    }
    json_decref(counts);
    if (!line->len)
        return;
    table_headings(table, label, NULL);
    table_cell(table, TONE_PLAIN, "%s", line->str);
}

void report_edit_text(Text *text, const Archive *archive, const Edit *edit, bool dry_run, json_t *next)
{
    if (edit->written)
        text_line(text, TONE_STRONG, edit->changed ? "Wrote %s" : "Wrote %s, an unchanged copy",
                  archive_location(archive));
    else
        text_line(text, TONE_STRONG, dry_run ? "A dry run: %s is as it was" : "Nothing to change: %s is as it was",
                  archive_location(archive));
    g_autoptr(Table) table = table_new("ll");
    show_counts(table, dry_run ? "would drop" : "dropped", dropped_to_json(&edit->dropped));
    show_counts(table, dry_run ? "would redact" : "redacted", redacted_to_json(&edit->redacted));
    text_table(text, table);
    text_list(text, TONE_DOUBTFUL, "warning", edit->warnings);
    next_to_text(text, next);
}

json_t *report_export_json(const Archive *archive, const Export *export)
{
    json_t *json = json_pack("{so si sI so}", "file", json_from_text(export->file), "entries", export->entries, "bytes",
                             (json_int_t) export->size_bytes, "warnings", json_from_texts(export->warnings));
    json_object_update_new(json, basics_of(archive));
    return json;
}

void report_export_text(Text *text, const Export *export)
{
    g_autofree char *size = g_format_size(export->size_bytes);
    text_line(text, TONE_STRONG, "Wrote %s", export->file);
    text_line(text, TONE_PLAIN, "  entries: %u, %s", export->entries, size);
    text_list(text, TONE_DOUBTFUL, "warning", export->warnings);
}
