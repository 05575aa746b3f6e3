#include "archives/format.h"
#include "archives/socket.h"
#include "sample.h"

/* Returns the JSON that was written to the folder "a". */
static json_t *write_with_socket(void)
{
    g_autoptr(ArchiveWriter) writer = archive_writer_new("a", NULL);
    g_autoptr(Archive) archive = sample_new(writer, "page");
    g_autoptr(GBytes) body = g_bytes_new_static("hi{\"id\":7}", 10);
    Socket *socket = archive_add_socket(archive);
    socket->url = g_strdup("https://app.test/feed");
    socket->status = SOCKET_OPENED;
    socket->protocol_hash = socket_hash_name(archive, "chat");
    socket->body = archive_writer_add_body(writer, body, NULL);
    socket->body_bytes = 10;
    socket->end = (SocketEnd){true, true, 0, 250};
    socket_add_client_message(socket)->hash = socket_hash_name(archive, "ask");
    socket_add_server_message(socket)->length_bytes = 2;
    ServerMessage *answer = socket_add_server_message(socket);
    *answer = (ServerMessage){.delay_ms = 12.5, .is_answer = true, .length_bytes = 8, .echoes = answer->echoes};
    g_array_append_val(answer->echoes, ((Echo){g_strdup("0a"), 0, 6, 1}));
    assert_true(archive_writer_commit(writer, archive, NULL));
    return json_load_file("a/archive.json", 0, NULL);
}

static void sockets_are_read_back(G_GNUC_UNUSED void **state)
{
    g_autoptr(json_t) written = write_with_socket();
    g_autoptr(Archive) archive = archive_open("a", NULL);
    g_autoptr(json_t) read = format_write_archive(archive);
    assert_true(json_equal(json_object_get(written, "webSockets"), json_object_get(read, "webSockets")));
    const Socket *socket = archive->sockets->pdata[0];
    assert_int_equal(((const ServerMessage *)socket->server_messages->pdata[1])->offset_bytes, 2);
    assert_true(socket->end.happened && socket->end.abrupt);
}

static void damaged_sockets_are_refused(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"{\"url\": \"wss://app.test/\"}", "webSockets[0].url must be an http"},
        {"{\"status\": 103}", "status must be 0, 101"},
        {"{\"bodyBytes\": 9}", "add up"},
        {"{\"body\": null}", "add up"},
        {"{\"body\": \"../../x\"}", "body must be a SHA-256"},
        {"{\"body\": \"0000000000000000000000000000000000000000000000000000000000000000\"}", "it is missing"},
        {"{\"clientMessages\": []}", "serverMessages[1].after must be the index"},
        {"{\"clientMessages\": [{}]}", "clientMessages[0].hash is missing"},
        {"{\"end\": {\"after\": 1}}", "end.after must be the index"},
        {"{\"serverMessages\": [{\"lengthBytes\": 10, \"after\": -2}]}", "after must be a number"},
        {"{\"serverMessages\": [{\"lengthBytes\": 10, \"echoes\": "
         "[{\"field\": \"a\", \"offsetBytes\": 9, \"lengthBytes\": 2}]}]}",
         "within the body"},
        {"{\"serverMessages\": [{\"lengthBytes\": 10, \"echoes\": "
         "[{\"field\": \"a\", \"source\": 1, \"offsetBytes\": 0, \"lengthBytes\": 2}]}]}",
         "a source must be the index"},
    };
    g_autoptr(json_t) whole = write_with_socket();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) json = json_deep_copy(whole);
        json_object_update_new(json_array_get(json_object_get(json, "webSockets"), 0),
                               json_loads(cases[i][0], 0, NULL));
        assert_int_equal(json_dump_file(json, "a/archive.json", 0), 0);
        GError *error = NULL;
        assert_null(archive_open("a", &error));
        assert_error_says(error, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {scratch_test(sockets_are_read_back), scratch_test(damaged_sockets_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
