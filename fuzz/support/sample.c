#include "support/sample.h"

#include "archives/request.h"
#include "archives/socket.h"
#include "archives/socket_message.h"
#include "archives/writer.h"
#include "support/fuzz.h"

#include <string.h>

#define BUILT(hash) \
    "<!doctype html><head><script type=module src=/assets/app-" hash ".js></script></head><div id=root></div>"

static const struct {
    const char *path, *text;
} files[] = {
    {"outside.txt", SAMPLE_PRIVATE},
    {"stub.json", "{\"stub\":true}"},
    {"dist/index.html", BUILT("NEW00001") "<script>start()</script>"},
    {"dist/docs/index.html", "<p>docs"},
    {"dist/assets/app-NEW00001.js", "console.log('new')"},
    {"dist/assets/site-NEW00002.css", "p{}"},
    {"dist/a b/hero.png", "0123456789"},
    {"dist/empty.txt", ""},
};

static const struct {
    const char *path, *type, *text;
} responses[] = {
    {"", "Document", BUILT("OLD00001") "<script nonce=n>load('/assets/site-OLD00002.css')</script><h1>Hi</h1>"},
    {"assets/app-OLD00001.js", "Script", "console.log('old')"},
    {"assets/site-OLD00002.css", "Stylesheet", "a{}"},
    {"jsonp?callback=first", "Script", "typeof first == 'function' && first({\"id\":1})"},
    {"rpc", "Fetch", "{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":\"0123456789\"}"},
    {"ten", "Media", "0123456789"},
    {"none", "Fetch", ""},
};

static Archive *archive;
static char *dist, *stub_file;
static BodyStore *store;

static char *add_body(ArchiveWriter *writer, const char *text)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(text, strlen(text));
    char *hash = archive_writer_add_body(writer, bytes, NULL);
    REQUIRE(hash);
    return hash;
}

static void add_socket(ArchiveWriter *writer)
{
    static const char question[] = "{\"id\":\"1\",\"type\":\"subscribe\"}",
                      answer[] = "{\"id\":\"1\",\"type\":\"next\"}";
    Socket *socket = archive_add_socket(archive);
    socket->url = g_strdup(SAMPLE_URL "feed");
    socket->status = SOCKET_OPENED;
    socket->compressed = true;
    socket->body = add_body(writer, answer);
    socket->body_bytes = strlen(answer);

    g_autoptr(GBytes) asked = g_bytes_new_static(question, strlen(question));
    g_autoptr(GBytes) answered = g_bytes_new_static(answer, strlen(answer));
    g_autoptr(GArray) fields = socket_message_fields(archive, asked);
    ClientMessage *heard = socket_add_client_message(socket);
    heard->hash = request_hash_body(archive, asked);
    heard->key = socket_message_key(archive, fields, heard->loose_fields);
    heard->by_order = true;

    ServerMessage *said = socket_add_server_message(socket);
    said->after = 0;
    said->is_answer = true;
    said->length_bytes = strlen(answer);
    g_autoptr(GArray) questions = g_array_new(false, false, sizeof(Question));
    g_array_append_vals(questions, &(Question){.body = asked}, 1);
    socket_message_find_echoes(archive, questions, answered, said->echoes);
}

static void record(void)
{
    g_autofree char *folder = fuzz_path("sample");
    g_autoptr(ArchiveWriter) writer = archive_writer_new(folder, NULL);
    REQUIRE(writer);
    archive = archive_new();
    archive->url = g_strdup(SAMPLE_URL);
    archive->final_url = g_strdup(SAMPLE_URL);
    archive->build_document = add_body(writer, BUILT("OLD00001"));
    for (size_t i = 0; i < G_N_ELEMENTS(responses); i++) {
        Entry *entry = archive_add_entry(archive);
        entry->method = g_strdup("GET");
        entry->url = g_strconcat(SAMPLE_URL, responses[i].path, NULL);
        entry->type = g_strdup(responses[i].type);
        entry->is_page = i == 0;
        entry->status = 200;
        entry->body = add_body(writer, responses[i].text);
    }
    add_socket(writer);
    archive_add_volatile_param(archive, SAMPLE_URL "api", "t");
    REQUIRE(archive_writer_commit(writer, archive, NULL));
}

Archive *sample_archive(void)
{
    if (!archive)
        record();
    return archive;
}

const char *sample_dist(void)
{
    for (size_t i = 0; !dist && i < G_N_ELEMENTS(files); i++)
        g_free(fuzz_write(files[i].path, files[i].text, strlen(files[i].text)));
    if (!dist) {
        dist = fuzz_path("dist");
        stub_file = fuzz_path("stub.json");
        store = body_store_new(NULL);
    }
    return dist;
}

Site *sample_site(bool with_archive, bool with_dist, DocumentMode mode)
{
    const char *folder = sample_dist();
    SiteOptions options = {.archive = with_archive ? sample_archive() : NULL,
                           .dist = with_dist ? folder : NULL,
                           .document = mode,
                           .store = store,
                           .stubs = &(Stub){"GET", "/stub", stub_file},
                           .stub_count = 1,
                           .aliases = &(Alias){"real/value", "placeholder"},
                           .alias_count = 1};
    g_autoptr(GError) error = NULL;
    Site *site = site_new(&options, &error);
    fuzz_require_outcome(site, error);
    return site;
}

void sample_check_headers(const Header *headers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        REQUIRE(*headers[i].name && !strpbrk(headers[i].name, "\r\n :") && !strpbrk(headers[i].value, "\r\n"));
}
