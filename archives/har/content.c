#include "archives/har/content.h"

#include "archives/har/values.h"

#include <math.h>
#include <string.h>

enum {
    FRAMING_BYTES = 64,           /* an empty body may take this much on the wire, compressed and in chunks */
    PLAIN_FRAMING_BYTES = 18,     /* and this much if it is not compressed */
    FIREFOX_BODY_BYTES = 1 << 20, /* where its network panel stops keeping a body */
    BEST_COMPRESSION = 1100,
};

static const char *side_file_of(const json_t *content)
{
    return har_text_at(content, "_file") ? har_text_at(content, "_file") : har_text_at(content, "_sha1");
}

static bool says_base64(const json_t *content)
{
    const char *encoding = har_text_at(content, har_text_at(content, "encoding") ? "encoding" : "_encoding");
    return encoding && g_ascii_strcasecmp(encoding, "base64") == 0;
}

static bool type_has(const char *type, const char *part)
{
    return type && strcasestr(type, part);
}

static GBytes *join_form(const json_t *params, bool escapes)
{
    GString *form = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(params); i++) {
        g_autofree char *value = har_spell(json_object_get(json_array_get(params, i), "value"));
        const char *parts[] = {json_text_at(json_array_get(params, i), "name"), value};
        for (size_t k = 0; k < G_N_ELEMENTS(parts); k++) {
            g_string_append(form, k ? "=" : i ? "&" : "");
            g_string_append_uri_escaped(form, parts[k] ? parts[k] : "", escapes ? NULL : " %+*", FALSE);
        }
    }
    return g_string_free_to_bytes(form);
}

/* Writers that give no text decode the fields, unless the size shows that they are as they were sent. */
static GBytes *read_form(const json_t *params, double size)
{
    g_autoptr(GBytes) as_given = join_form(params, false);
    return (double)g_bytes_get_size(as_given) == size ? g_steal_pointer(&as_given) : join_form(params, true);
}

/* Forms match by their fields, so any boundary will do. The bytes of a file are not given. */
static GBytes *join_parts(const json_t *params, bool *lacks_files)
{
    GString *form = g_string_new(NULL);
    g_autofree char *boundary = g_uuid_string_random();
    for (size_t i = 0; i < json_array_size(params); i++) {
        const json_t *param = json_array_get(params, i);
        g_autofree char *value = har_spell(json_object_get(param, "value"));
        if (!value || !har_text_at(param, "name") || har_text_at(param, "fileName"))
            *lacks_files = true;
        else
            g_string_append_printf(form, "--%s\r\nContent-Disposition: form-data; name=\"%s\"\r\n\r\n%s\r\n", boundary,
                                   har_text_at(param, "name"), value);
    }
    g_string_append_printf(form, "--%s--\r\n", boundary);
    return g_string_free_to_bytes(form);
}

bool content_read_request(const ContentReader *reader, const json_t *request, GError **error)
{
    HarEntry *entry = reader->entry;
    const json_t *posted = json_object_get(request, "postData"), *params = json_object_get(posted, "params");
    const char *type = har_header(entry->request_headers, "content-type"), *lack;
    entry->request_type = g_strdup(type ? type : har_text_at(posted, "mimeType"));
    Span text = har_span(json_object_get(posted, "text"));
    double size =
        fmax(har_number_at(request, "bodySize"), har_number_in(har_header(entry->request_headers, "content-length")));
    if (side_file_of(posted)) {
        if (!side_files_read(reader->sides, side_file_of(posted), size, &entry->request_body, &lack, error))
            return false;
    } else if (text.length) {
        entry->request_body = says_base64(posted) ? har_decode_base64(text) : g_bytes_new(text.start, text.length);
    } else if (json_array_size(params) && type_has(entry->request_type, "x-www-form-urlencoded")) {
        entry->request_body = read_form(params, size);
    }
    /* Chrome leaves the files out of a form, and what is left would match no request. */
    bool has_parts = type_has(entry->request_type, "multipart/");
    bool lacks_files = has_parts && entry->request_body && size > (double)g_bytes_get_size(entry->request_body);
    if (has_parts && !entry->request_body && json_array_size(params))
        entry->request_body = join_parts(params, &lacks_files);
    if (lacks_files)
        entry->partial_form = g_steal_pointer(&entry->request_body);
    bool is_read = g_str_equal(entry->method, "GET") || g_str_equal(entry->method, "HEAD");
    entry->has_request_body = side_file_of(posted) || text.length || json_array_size(params) || (size > 0 && !is_read);
    return true;
}

static bool is_compressed(const HarEntry *entry)
{
    const char *encoding = har_header(entry->headers, "content-encoding");
    return encoding && *encoding && g_ascii_strcasecmp(encoding, "identity") != 0;
}

static double length_of(const HarEntry *entry)
{
    return har_number_in(har_header(entry->headers, "content-length"));
}

static double spelled_header_bytes(const HarEntry *entry)
{
    size_t bytes = strlen("HTTP/1.1 200 OK\r\n\r\n");
    for (guint i = 0; i < entry->headers->len; i++) {
        const Header *header = &g_array_index(entry->headers, Header, i);
        bytes += strlen(header->name) + strlen(header->value) + strlen(": \r\n");
    }
    return (double)bytes;
}

static void read_wire_sizes(const ContentReader *reader, const json_t *response)
{
    enum { MOST_HEADER_BYTES = 256 * 1024 };
    HarEntry *entry = reader->entry;
    double headers = har_number_at(response, "headersSize"), body = har_number_at(response, "bodySize");
    entry->header_bytes = headers > 0 && headers <= MOST_HEADER_BYTES ? headers : NAN;
    /* Firefox counts the headers in bodySize. */
    entry->transfer_bytes = reader->dialect == HAR_FIREFOX ? body : body + fmax(entry->header_bytes, 0);
    if (har_number_at(response, "_transferSize") > 0)
        entry->transfer_bytes = har_number_at(response, "_transferSize");
}

/* Whether a body that the file does not spell out is known to have been empty. */
static bool was_empty(const ContentReader *reader, const json_t *response, bool has_text)
{
    const HarEntry *entry = reader->entry;
    const json_t *content = json_object_get(response, "content");
    double size = har_number_at(content, "size");
    double length = length_of(entry);
    double came_bytes = entry->transfer_bytes - fmax(entry->header_bytes, spelled_header_bytes(entry));
    if (size > 0 || length > (is_compressed(entry) ? FRAMING_BYTES : 0))
        return false;
    if (length == 0)
        return true;
    /* The other writers' bodySize may hold some of the headers. */
    bool came = reader->dialect == HAR_STANDARD && !has_text && !is_compressed(entry) &&
                har_number_at(response, "bodySize") > PLAIN_FRAMING_BYTES;
    if (came || type_has(har_text_at(content, "comment"), "not included"))
        return false;
    /* Of what a cache answered, a browser may know nothing. */
    bool is_known = !entry->failure && (!entry->from_cache || has_text);
    return is_known && (size == 0 || has_text) && !(came_bytes > FRAMING_BYTES);
}

static bool is_text_type(const char *type)
{
    return type_has(type, "text/") || type_has(type, "xml") || type_has(type, "script");
}

static bool is_ascii(Span text)
{
    size_t at = 0;
    while (at < text.length && !(text.start[at] & 0x80))
        at++;
    return at == text.length;
}

/* A HAR's text is Unicode whatever the server sent, and is served as UTF-8. Its content-type must then name no other
 * charset; nor leave it to the text to name one, unless the size shows that these are the server's own bytes. */
static void label_as_utf8(HarEntry *entry, Span text, double size)
{
    Header *type = NULL;
    for (guint i = 0; !type && i < entry->headers->len; i++)
        if (g_str_equal(g_array_index(entry->headers, Header, i).name, "content-type"))
            type = &g_array_index(entry->headers, Header, i);
    if (!type)
        return;
    const char *charset = strcasestr(type->value, "charset=");
    bool agrees = charset ? type_has(charset, "utf-8") || type_has(charset, "utf8") ||
                                (is_ascii(text) && !type_has(charset, "utf-16") && !type_has(charset, "2022"))
                          : size == (double)text.length || !is_text_type(type->value) || is_ascii(text);
    if (agrees)
        return;
    g_autofree char *old = type->value;
    type->value = g_strdup_printf("%.*s; charset=utf-8", (int)strcspn(old, ";"), old);
    entry->relabelled = charset;
}

static bool is_binary_type(const char *type)
{
    static const char *const parts[] = {"image/",       "font",  "audio/", "video/", "wasm",
                                        "octet-stream", "proto", "pdf",    "zip"};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (type_has(type, parts[i]))
            return !is_text_type(type);
    return false;
}

/* Fiddler saves a binary body as it came, and gives the size of what it holds. */
static void undo_chunks(HarEntry *entry, double size)
{
    bool may_be_chunked = entry->body && type_has(har_header(entry->headers, "transfer-encoding"), "chunked") &&
                          size != (double)g_bytes_get_size(entry->body);
    GBytes *joined = may_be_chunked ? har_join_chunks(entry->body) : NULL;
    if (!joined)
        return;
    g_bytes_unref(entry->body);
    entry->body = joined;
}

static void take_text(HarEntry *entry, const json_t *content, Span text, double size)
{
    static const char replacement[] = "\xef\xbf\xbd";
    bool is_binary = is_binary_type(har_header(entry->headers, "content-type"));
    /* Some writers forget to say so. */
    bool is_unmarked = is_binary && size > 0 && ceil(size / 3) * 4 == (double)text.length;
    if (says_base64(content) || is_unmarked) {
        entry->body = har_decode_base64(text);
        undo_chunks(entry, size);
        entry->lack = "the HAR calls it base64, but it is not";
        entry->may_be_encoded = true;
        if (entry->body || says_base64(content))
            return;
    }
    if (is_binary && memmem(text.start, text.length, replacement, strlen(replacement))) {
        entry->lack = "it is binary, and the HAR's writer spoiled it by saving it as text";
        return;
    }
    entry->body = g_bytes_new(text.start, text.length);
    entry->may_be_encoded = false;
    label_as_utf8(entry, text, size);
}

/* Lengths are too often wrong to show this by themselves. NULL if the body is whole. */
static const char *why_partial(const ContentReader *reader)
{
    const HarEntry *entry = reader->entry;
    double size = (double)g_bytes_get_size(entry->body);
    if (length_of(entry) == size)
        return NULL;
    if (reader->dialect == HAR_FIREFOX && fabs(size - FIREFOX_BODY_BYTES) < 4)
        return "Firefox cut it off at 1 MB; set devtools.netmonitor.responseBodyLimit to 0, and save the HAR again";
    bool is_stream = entry->status == 206 || type_has(har_header(entry->headers, "content-type"), "event-stream");
    bool was_given_up = type_has(entry->failure, "abort") && (is_compressed(entry) || !(length_of(entry) > size));
    return entry->failure && !is_stream && !was_given_up ? "its download failed part of the way" : NULL;
}

/* The first of the file's figures that can be this body's size on the wire. */
static double find_encoded_bytes(const HarEntry *entry, const json_t *response)
{
    double size = (double)g_bytes_get_size(entry->body);
    if (!is_compressed(entry))
        return size;
    bool came = entry->status != 304 && !entry->from_cache;
    double saved = har_number_at(json_object_get(response, "content"), "compression");
    double figures[] = {length_of(entry), saved > 0 ? size - saved : NAN,
                        came ? entry->transfer_bytes - fmax(entry->header_bytes, 0) : NAN};
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        if (figures[i] > size / BEST_COMPRESSION && figures[i] <= size + FRAMING_BYTES && figures[i] != size)
            return figures[i];
    return NAN;
}

bool content_read_response(const ContentReader *reader, const json_t *response, Span text, GError **error)
{
    HarEntry *entry = reader->entry;
    const json_t *content = json_object_get(response, "content");
    double size = har_number_at(content, "size");
    read_wire_sizes(reader, response);
    entry->lack = type_has(har_text_at(content, "comment"), "fiddler.importexport")
                      ? "Fiddler left it out; raise MaxTextBodyLength and MaxBinaryBodyLength under "
                        "fiddler.importexport.HTTPArchiveJSON, and export again"
                      : "the HAR was saved without it";
    if (entry->is_socket)
        return true;
    if (text.length) {
        take_text(entry, content, text, size);
    } else if (side_file_of(content)) {
        if (!side_files_read(reader->sides, side_file_of(content), isnan(size) ? length_of(entry) : size, &entry->body,
                             &entry->lack, error))
            return false;
        entry->may_be_encoded = true;
    } else if (was_empty(reader, response, text.start)) {
        entry->body = g_bytes_new(NULL, 0);
    }
    const char *partial = entry->body ? why_partial(reader) : NULL;
    if (partial) {
        g_clear_pointer(&entry->body, g_bytes_unref);
        entry->lack = partial;
    }
    double bytes = entry->body ? (double)g_bytes_get_size(entry->body) : 0;
    /* A gzip file that was compressed again for the wire looks encoded even when it is not. */
    bool was_decoded = size == bytes && length_of(entry) > 0 && length_of(entry) != bytes;
    entry->may_be_encoded &= bytes > 0 && is_compressed(entry) && !was_decoded;
    entry->encoded_bytes = entry->body ? find_encoded_bytes(entry, response) : NAN;
    return true;
}

static void add_message(HarEntry *entry, const json_t *json)
{
    enum { TEXT_FRAME = 1, BINARY_FRAME = 2 };
    double opcode = json_object_get(json, "opcode") ? har_number_at(json, "opcode") : TEXT_FRAME;
    double time = har_number_at(json, "time");
    Span data = har_span(json_object_get(json, "data"));
    if (!data.start || (opcode != TEXT_FRAME && opcode != BINARY_FRAME))
        return;
    /* Chrome counts seconds, Playwright milliseconds. */
    HarMessage message = {g_strcmp0(json_text_at(json, "type"), "send") == 0, opcode == BINARY_FRAME,
                          time > 1e11 ? time : 1000 * time,
                          opcode == BINARY_FRAME ? har_decode_base64(data) : g_bytes_new(data.start, data.length)};
    if (message.payload)
        g_array_append_val(entry->messages, message);
    else
        entry->has_messages = false;
}

/* Playwright's side file has a message on each line. */
static bool add_lines(HarEntry *entry, GBytes *lines, GError **error)
{
    Span rest;
    rest.start = g_bytes_get_data(lines, &rest.length);
    Outlined line;
    entry->has_messages = true;
    for (size_t values = 0; rest.length && outline_value(&rest, &line) == OUTLINE_VALUE;) {
        if ((values += line.values) > HAR_MAX_ENTRY_VALUES)
            return error_set(error, "its messages are past the limit of %d values; save the HAR without it",
                             HAR_MAX_ENTRY_VALUES);
        g_autofree char *text = g_strndup(line.text.start, line.text.length);
        g_autoptr(json_t) json = json_parse_from_script(text, JSON_DECODE_INT_AS_REAL, NULL);
        entry->has_messages &= json != NULL;
        add_message(entry, json);
    }
    entry->has_messages &= rest.length == 0;
    return true;
}

bool content_read_messages(const ContentReader *reader, const json_t *json, GError **error)
{
    HarEntry *entry = reader->entry;
    const json_t *messages = json_object_get(json, "_webSocketMessages");
    const char *file = side_file_of(json_object_get(json_object_get(json, "response"), "content"));
    entry->has_messages = json_is_array(messages);
    for (size_t i = 0; i < json_array_size(messages); i++)
        add_message(entry, json_array_get(messages, i));
    if (messages || !file)
        return true;
    g_autoptr(GBytes) lines = NULL;
    return side_files_read(reader->sides, file, NAN, &lines, &entry->lack, error) &&
           (!lines || (har_check_room(4 * g_bytes_get_size(lines), error) && add_lines(entry, lines, error)));
}
