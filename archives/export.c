#include "archives/export.h"

#include "archives/export/losses.h"
#include "archives/export/members.h"
#include "archives/sensitive.h"
#include "base/draft.h"
#include "base/interrupt.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* A piece is a multiple of three bytes, so that its base64 needs no padding. */
enum { PIECE_BYTES = 3 * 64 * 1024, HEAD_BYTES = 4096, LONGEST_SCRIPT_STRING = 0x1fffffe8 };

/* After a failure it takes nothing more. */
typedef struct {
    Draft *draft;
    GString *pending;
    uint64_t size_bytes;
    GError *error;
} Output;

static void flush(Output *output)
{
    if (!output->error && interrupt_check(&output->error))
        draft_write(output->draft, output->pending->str, output->pending->len, &output->error);
    output->size_bytes += output->pending->len;
    g_string_truncate(output->pending, 0);
}

static void put_part(Output *output, const char *text, size_t length)
{
    g_string_append_len(output->pending, text, (gssize)length);
    if (output->pending->len >= PIECE_BYTES)
        flush(output);
}

static void put(Output *output, const char *text)
{
    put_part(output, text, strlen(text));
}

/* Writes `value`, and frees it, without its last byte, so that more can follow. `skipped` bytes of its start are left
 * out too. */
static void put_open(Output *output, json_t *value, size_t skipped)
{
    g_autofree char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY | JSON_PLAIN_NUMBERS);
    json_decref(value);
    if (text)
        put_part(output, text + skipped, strlen(text) - skipped - 1);
    else if (!output->error)
        error_set(&output->error, "cannot write the HAR; free some memory");
}

static void put_string(Output *output, const char *data, size_t size, bool is_text)
{
    put(output, "\"");
    for (size_t at = 0, length; at < size && !output->error; at += length) {
        length = MIN(size - at, PIECE_BYTES);
        if (is_text) {
            while (at + length < size && (data[at + length] & 0xc0) == 0x80)
                length++;
            put_open(output, json_stringn_nocheck(data + at, length), 1);
        } else {
            g_autofree char *base64 = g_base64_encode((const guchar *)data + at, length);
            put(output, base64);
        }
    }
    put(output, "\"");
}

/* Whether every reader gets these bytes back from a JSON string. One may drop a byte-order mark, or encode the text in
 * a charset that the document itself names. `data` ends with a NUL. */
static bool is_plain_text(const char *content_type, const char *data, size_t size)
{
    g_autofree char *type = g_ascii_strdown(content_type ? content_type : "", -1);
    bool is_utf8_by_nature = strstr(type, "json") || strstr(type, "javascript") || strstr(type, "event-stream");
    if (!(is_utf8_by_nature || g_str_has_prefix(type, "text/") || strstr(type, "xml")) ||
        !g_utf8_validate_len(data, size, NULL) || g_str_has_prefix(data, "\xef\xbb\xbf"))
        return false;
    return strstr(type, "charset") ? strstr(type, "utf-8") != NULL : is_utf8_by_nature || g_str_is_ascii(data);
}

static void put_text(Output *output, const Entry *entry, GBytes *body)
{
    size_t size = 0;
    const char *data = body ? g_bytes_get_data(body, &size) : NULL;
    bool is_text = !size || is_plain_text(entry_header(entry, "content-type"), data, size);
    put(output, is_text ? ",\"text\":" : ",\"encoding\":\"base64\",\"text\":");
    put_string(output, data, size, is_text);
}

/* The client's times are not kept, so each of its messages is taken to follow the server's last. */
static void put_messages(Output *output, const Archive *archive, const Slot *slot, GBytes *body)
{
    const GPtrArray *messages = slot->listed.socket->server_messages;
    const char *data = body ? g_bytes_get_data(body, NULL) : "";
    double at_ms = members_origin_ms(archive) + slot->start_ms + slot_time_ms(slot), asked_ms = at_ms;
    int after = SOCKET_OPENING;
    put(output, ",\"_webSocketMessages\":[");
    for (guint i = 0; i < messages->len; i++) {
        const ServerMessage *message = messages->pdata[i];
        if (message->after > after) {
            after = message->after;
            asked_ms = at_ms + slot->rtt_ms;
        }
        at_ms = fmax(at_ms, asked_ms + message->delay_ms);
        const char *payload = data + message->offset_bytes;
        g_autoptr(json_t) text = message->binary ? NULL : json_stringn(payload, message->length_bytes);
        bool is_text = text;
        put(output, i ? "," : "");
        put_open(output, json_pack("{ss sf si}", "type", "receive", "time", at_ms / 1000, "opcode", is_text ? 1 : 2),
                 0);
        put(output, ",\"data\":");
        put_string(output, payload, message->length_bytes, is_text);
        put(output, "}");
    }
    put(output, "]");
}

static void put_entry(Output *output, const Archive *archive, const Slot *slot, Sensitive *sensitive)
{
    const Listed *listed = &slot->listed;
    g_autoptr(GBytes) body = listed->body ? archive_read_body(archive, listed->body, &output->error) : NULL;
    if (output->error)
        return;
    if (body)
        sensitive_add_body(sensitive, listed->body, body);
    put_open(output, members_of_entry(archive, slot), 0);
    put(output, ",\"response\":");
    put_open(output, members_of_response(slot), 0);
    put(output, ",\"content\":");
    put_open(output, members_of_content(slot), 0);
    if (listed->entry)
        put_text(output, listed->entry, body);
    put(output, "}}");
    if (listed->socket)
        put_messages(output, archive, slot, body);
    put(output, "}");
}

static void put_log(Output *output, const Archive *archive, const GArray *slots, Sensitive *sensitive)
{
    put(output, "{\"log\":");
    put_open(output, members_of_log(archive), 0);
    put(output, ",\"entries\":[");
    for (guint i = 0; i < slots->len; i++) {
        put(output, i ? ",\n" : "\n");
        if (!output->error)
            put_entry(output, archive, &g_array_index(slots, Slot, i), sensitive);
    }
    put(output, "\n]}}\n");
    flush(output);
}

static bool check_place(const Archive *archive, const char *path, GError **error)
{
    g_autofree char *inside = archive->folder ? g_strconcat(archive->folder, "/", NULL) : NULL;
    if (inside && g_str_has_prefix(path, inside))
        return error_set(error, "%s is inside the archive, which holds no other files; give another --out", path);
    char head[HEAD_BYTES + 1] = "";
    FILE *file = fopen(path, "rbe");
    size_t size = file ? fread(head, 1, HEAD_BYTES, file) : 0;
    if (file)
        fclose(file);
    bool is_free = file ? size == 0 : !g_file_test(path, G_FILE_TEST_EXISTS);
    return is_free ||
           g_regex_match_simple("^(\\xef\\xbb\\xbf)?\\s*\\{\\s*\"log\"\\s*:\\s*\\{(?s:.*)\"(creator|pages|entries)\"",
                                head, G_REGEX_RAW, 0) ||
           error_set(error, "%s is there and is not a HAR; remove it, or give another --out", path);
}

Export *export_har(const Archive *archive, const char *path, GError **error)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    bool is_new = !g_file_test(path, G_FILE_TEST_EXISTS); /* a draft would make its folders, even in the archive */
    g_autoptr(Draft) draft = !is_new || check_place(archive, absolute, error) ? draft_new(path, 0600, error) : NULL;
    if (!draft || !check_place(archive, draft_path(draft), error))
        return NULL;
    g_autoptr(Sensitive) sensitive = sensitive_new(archive);
    g_autoptr(GString) pending = g_string_new(NULL);
    Output output = {.draft = draft, .pending = pending};
    g_autoptr(GArray) slots = schedule_new(archive);
    put_log(&output, archive, slots, sensitive);
    if (output.error || !draft_commit(draft, &output.error)) {
        g_propagate_error(error, output.error);
        return NULL;
    }
    Export export = {g_strdup(draft_path(draft)), slots->len, output.size_bytes,
                     g_ptr_array_new_with_free_func(g_free)};
    if (export.size_bytes > LONGEST_SCRIPT_STRING)
        g_ptr_array_add(
            export.warnings,
            g_strdup("the HAR is over 536 MB, more than Playwright can read; edit can drop large entries first"));
    losses_add_warnings(archive, export.warnings);
    sensitive_add_warnings(sensitive, export.warnings);
    return g_memdup2(&export, sizeof export);
}

void export_free(Export *export)
{
    if (!export)
        return;
    g_free(export->file);
    g_ptr_array_unref(export->warnings);
    g_free(export);
}
