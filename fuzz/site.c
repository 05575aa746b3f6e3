/* Requests against a recording and a dist. The first byte chooses what is served. Each section is a message:
 *
 *   METHOD URL [STATUS [FLAGS]]     with a status, it is added to the recording; without, it is asked
 *   name: value
 *
 *   the request's body
 *
 * FLAGS: a digit picks one of the sample's bodies; D and S make it a document or a script, z compressed, o open-ended,
 * p paused, h hinted, b a file of the build; m mounts the dist there. */
#include "archives/echo.h"
#include "archives/request.h"
#include "archives/request_body.h"
#include "base/url.h"
#include "proxy/amend.h"
#include "proxy/miss.h"
#include "proxy/range.h"
#include "support/fuzz.h"
#include "support/sample.h"

#include <string.h>

enum { MOST_MESSAGES = 16, SAMPLE_BODIES = 7 };

typedef struct {
    char *head;
    const char *method, *url, *status, *flags;
    GArray *headers; /* Header, pointing into `head` */
    GBytes *body;    /* NULL if it has none */
} Message;

static void clear_message(void *data)
{
    Message *message = data;
    g_free(message->head);
    g_array_unref(message->headers);
    g_bytes_unref(message->body);
}

static Message take_message(FuzzInput *input)
{
    g_autoptr(GBytes) bytes = fuzz_take_bytes(input);
    size_t size = g_bytes_get_size(bytes);
    const char *text = g_bytes_get_data(bytes, NULL), *gap = memmem(text, size, "\n\n", 2);
    size_t head_bytes = gap ? (size_t)(gap - text) : size;
    Message message = {g_strndup(text, head_bytes), .headers = g_array_new(false, false, sizeof(Header))};
    message.body = gap && size > head_bytes + 2 ? g_bytes_new(gap + 2, size - head_bytes - 2) : NULL;
    char *lines = message.head, *words = strsep(&lines, "\n");
    message.method = strsep(&words, " ");
    message.url = strsep(&words, " ");
    message.status = strsep(&words, " ");
    message.flags = words ? words : "";
    for (char *line; (line = strsep(&lines, "\n"));) {
        Header header = {.name = strsep(&line, ":")};
        header.value = line ? g_strchug(line) : "";
        g_array_append_val(message.headers, header);
    }
    return message;
}

static const char *value_of(const Message *message, const char *name)
{
    SiteResponse view = {.headers = (Header *)(void *)message->headers->data, .header_count = message->headers->len};
    return response_header(&view, name);
}

static void give_body(Archive *archive, Entry *entry, const Message *message)
{
    const char *digit = strpbrk(message->flags, G_CSET_DIGITS);
    if (!digit)
        return;
    const Entry *model = archive->entries->pdata[(*digit - '0') % SAMPLE_BODIES];
    entry->body = g_strdup(model->body);
    entry->body_bytes = entry->encoded_bytes = model->body_bytes;
    entry->encoding = strchr(message->flags, 'z') ? g_strdup("gzip") : NULL;
    for (uint64_t half = 0; strchr(message->flags, 'p') && half <= 2; half++)
        g_array_append_vals(entry->pauses, &(Pause){entry->body_bytes * half / 2, (double)half}, 1);
    g_autoptr(GBytes) answer = archive_read_body(archive, entry->body, NULL);
    echoes_find(archive, &(Question){value_of(message, "content-type"), message->body, 0}, 1, answer, entry->echoes);
}

/* Adds only what an archive's reader would let through. */
static void record(Archive *archive, const Message *message)
{
    guint64 status;
    g_autofree char *url = request_scrub_url(archive, message->url), *again = request_scrub_url(archive, url);
    g_autoptr(GUri) uri = url_parse(url);
    if (!uri || !header_is_well_formed(message->method, url) ||
        !g_ascii_string_to_unsigned(message->status, 10, 0, 999, &status, NULL) || (status && status < 200))
        return;
    REQUIRE(g_str_equal(url, again));
    const char *flags = message->flags;
    if (strchr(flags, 'm') && g_str_has_suffix(url, "/") && !strpbrk(url, "?#"))
        g_ptr_array_add(archive->mounts, g_strdup(url));
    Entry *entry = archive_add_entry(archive);
    entry->method = g_strdup(message->method);
    entry->url = g_strdup(url);
    entry->type = g_strdup(strchr(flags, 'D') ? "Document" : strchr(flags, 'S') ? "Script" : "Fetch");
    entry->status = (int)status;
    entry->stays_open = strchr(flags, 'o');
    entry->build_path = strchr(flags, 'b') ? g_strdup("assets/app-OLD00001.js") : NULL;
    for (guint i = 0; i < message->headers->len; i++) {
        const Header *header = &g_array_index(message->headers, Header, i);
        g_autofree char *value = request_scrub_header(archive, header->name, header->value);
        headers_add(strchr(flags, 'h') ? entry->hints : entry->headers, header->name, value);
    }
    entry->has_request_body = message->body;
    if (message->body)
        request_body_describe(archive, value_of(message, "content-type"), message->body, entry);
    give_body(archive, entry, message);
}

static void check_response(const SiteResponse *response, const SiteRequest *request)
{
    sample_check_headers(response->headers, response->header_count);
    sample_check_headers(response->hints, response->hint_count);
    REQUIRE(!response->problem && response->server_us >= 0 && response->hints_us <= response->server_us);
    if (!response->body)
        return;
    size_t size = g_bytes_get_size(response->body);
    REQUIRE(!g_str_equal(request->method, "HEAD"));
    REQUIRE(!size || !memmem(g_bytes_get_data(response->body, NULL), size, SAMPLE_PRIVATE, strlen(SAMPLE_PRIVATE)));
    const char *length = response_header(response, "content-length");
    REQUIRE(length ? g_ascii_strtoull(length, NULL, 10) == size : response->stays_open);
    for (size_t i = 0; i < response->pause_count; i++)
        REQUIRE(response->pauses[i].offset_bytes <= size &&
                (i == 0 || response->pauses[i - 1].offset_bytes <= response->pauses[i].offset_bytes));
    Range range;
    if (response->status == 206 && g_str_equal(request->method, "GET") &&
        range_given(response_header(response, "content-range"), &range))
        REQUIRE(response->stays_open ? size <= range.last - range.first : size == range.last - range.first + 1);
}

static void ask(Site *site, const Message *message)
{
    const char *slashes = strstr(message->url, "://"), *host = slashes ? slashes + strlen("://") : NULL;
    g_autofree char *scheme = host ? g_strndup(message->url, (size_t)(slashes - message->url)) : g_strdup("https");
    g_autofree char *authority = host ? g_strndup(host, strcspn(host, "/")) : g_strdup("app.test");
    SiteRequest request = {
        .method = message->method,
        .scheme = scheme,
        .authority = authority,
        .path = host ? host + strlen(authority) : message->url,
        .body = message->body,
        .accept_encoding = value_of(message, "accept-encoding"),
        .content_type = value_of(message, "content-type"),
        .fetch_dest = value_of(message, "sec-fetch-dest"),
        .accept = value_of(message, "accept"),
        .range = value_of(message, "range"),
        .origin = value_of(message, "origin"),
        .preflight_method = value_of(message, "access-control-request-method"),
        .preflight_headers = value_of(message, "access-control-request-headers"),
    };
    SiteResponse response;
    site_answer(site, &request, &response);
    check_response(&response, &request);
    if (response.source == SOURCE_MISS) {
        g_autoptr(Miss) miss = miss_new(&request);
        miss_explain(miss, site, &request);
        REQUIRE(!miss->nearest_url == !miss->difference);
    }
    site_response_clear(&response);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FuzzInput input = {data, size};
    uint8_t choice = fuzz_take_byte(&input);
    g_autoptr(GArray) messages = g_array_new(false, false, sizeof(Message));
    g_array_set_clear_func(messages, clear_message);
    while (input.size && messages->len < MOST_MESSAGES) {
        Message message = take_message(&input);
        g_array_append_val(messages, message);
    }
    Archive *archive = sample_archive();
    guint own_entries = archive->entries->len;
    for (guint i = 0; i < messages->len; i++)
        if (g_array_index(messages, Message, i).status)
            record(archive, &g_array_index(messages, Message, i));

    /* A dist alone, or laid over the recording in one of three ways; else the recording alone. */
    DocumentMode mode = choice == 'l' ? DOCUMENT_LOCAL : choice == 'r' ? DOCUMENT_RECORDED : DOCUMENT_MERGED;
    Site *site = sample_site(choice != 'd', choice && strchr("dmlr", choice), mode);
    for (guint i = 0; site && i < messages->len; i++)
        if (g_array_index(messages, Message, i).url && !g_array_index(messages, Message, i).status)
            ask(site, &g_array_index(messages, Message, i));
    site_free(site);
    g_ptr_array_set_size(archive->entries, (gint)own_entries);
    g_ptr_array_set_size(archive->mounts, 0);
    return 0;
}
