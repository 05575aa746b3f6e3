/* A whole server on loopback, asked over plain HTTP by a client that ends its input with its request. */
#include "archives/socket.h"
#include "check.h"
#include "proxy/server.h"
#include "scene.h"

#include <netinet/in.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#define SITE "http://app.test"
#define UPGRADE "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Key: a\r\n"

static Server *start(Scene *scene, bool unthrottled, bool restarts)
{
    ServerOptions options = {.conditions = conditions_recorded(), .restarts_with_page = restarts};
    options.conditions.unthrottled = unthrottled;
    options.conditions.rtt_ms = 2;
    Server *server = server_new(&options, NULL);
    assert_non_null(server);
    server_start(server, scene->site, 1);
    return server;
}

/* The reply, up to the server's close, has `expected` in it. */
static void assert_reply(const Server *server, const char *path, const char *headers, const char *expected)
{
    struct sockaddr_in address = {AF_INET, htons((uint16_t)server_port(server)), {htonl(INADDR_LOOPBACK)}, {0}};
    int client = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(connect(client, (struct sockaddr *)&address, sizeof address), 0);
    g_autofree char *request = g_strdup_printf("GET %s HTTP/1.1\r\nHost: app.test\r\n%s\r\n", path, headers);
    assert_int_equal(write(client, request, strlen(request)), strlen(request));
    shutdown(client, SHUT_WR);
    g_autoptr(GString) reply = g_string_new(NULL);
    char bytes[4096];
    for (ssize_t length; (length = read(client, bytes, sizeof bytes)) > 0;)
        g_string_append_len(reply, bytes, length);
    close(client);
    if (!strstr(reply->str, expected))
        fail_msg("%s got no '%s' in: %.200s", path, expected, reply->str);
}

static void record_socket(Scene *scene, const char *url, int status)
{
    Socket *socket = archive_add_socket(scene->archive);
    socket->url = g_strdup(url);
    socket->status = status;
}

static void a_client_that_ends_its_input_gets_what_is_owed(void **state)
{
    Scene *scene = *state;
    g_autofree char *code = scene_code(1, 300000), *text = g_strconcat(code, "the end", NULL);
    scene_record(scene, "GET", SITE "/slow", text)->server_ms = 20;
    Entry *stream = scene_record(scene, "GET", SITE "/stream", "first second");
    stream->stays_open = true;
    g_array_append_vals(stream->pauses, &(Pause){6, 20}, 1);
    scene_open(scene, DOCUMENT_MERGED);
    for (int unthrottled = 0; unthrottled < 2; unthrottled++) {
        g_autoptr(Server) server = start(scene, unthrottled, false);
        assert_reply(server, "/slow", "", "the end");
        assert_reply(server, "/stream", "", "second");
    }
}

static void order_starts_again_with_the_page_only_if_asked(void **state)
{
    Scene *scene = *state;
    Entry *hop = scene_record_page(scene, SITE "/", NULL);
    hop->is_page = false;
    hop->status = 302;
    scene_record_page(scene, SITE "/", "the page");
    scene_record(scene, "GET", SITE "/note", "before");
    scene_record(scene, "GET", SITE "/note", "after");
    record_socket(scene, SITE "/live", 401);
    record_socket(scene, SITE "/live", 403);
    scene_open(scene, DOCUMENT_MERGED);
    for (int restarts = 0; restarts < 2; restarts++) {
        g_autoptr(Server) server = start(scene, true, restarts);
        for (int load = 0; load < 2; load++) {
            bool is_fresh = restarts || !load;
            if (is_fresh)
                assert_reply(server, "/", "", " 302 ");
            assert_reply(server, "/", "", "the page");
            assert_reply(server, "/note", "", is_fresh ? "before" : "after");
            assert_reply(server, "/live", UPGRADE, is_fresh ? " 401 " : " 403 ");
        }
    }
}

static void a_socket_is_found_and_reported_by_its_placeholder(void **state)
{
    Scene *scene = *state;
    scene_record_page(scene, SITE "/", "");
    record_socket(scene, SITE "/live/xxxxxxxx", 403);
    scene->aliases = &(Alias){"real1234", "xxxxxxxx"};
    scene->alias_count = 1;
    scene_open(scene, DOCUMENT_MERGED);
    g_autoptr(Server) server = start(scene, true, false);
    assert_reply(server, "/live/real1234", UPGRADE, " 403 ");
    assert_reply(server, "/other/real1234", UPGRADE, " 404 ");
    g_autoptr(ServerLog) log = server_stop(server);
    assert_int_equal(log->misses->len, 1);
    assert_string_equal(((const Miss *)log->misses->pdata[0])->url, SITE "/other/xxxxxxxx");
}

int main(void)
{
    (void)signal(SIGPIPE, SIG_IGN);
    const struct CMUnitTest tests[] = {
        scene_test(a_client_that_ends_its_input_gets_what_is_owed),
        scene_test(order_starts_again_with_the_page_only_if_asked),
        scene_test(a_socket_is_found_and_reported_by_its_placeholder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
