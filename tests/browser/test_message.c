/* DevTools messages: their framing on the pipe, and the strings in them that jansson refuses. */
#include "browser/message.h"
#include "browser/transport.h"
#include "check.h"

#include <sys/socket.h>
#include <unistd.h>

static void mends_what_jansson_refuses(G_GNUC_UNUSED void **state)
{
    const char *rows[][2] = {
        {"{\"a\":\"\\ud800\"}", "\uFFFD"},
        {"{\"a\":\"\\udc00\\uD83D\\uDE00\\ud800x\"}", "\uFFFD\U0001F600\uFFFDx"},
        {"{\"a\":\"\\\\ud800\\\\\\ud800\"}", "\\ud800\\\uFFFD"},
        {"{\"\\u0000\":1,\"a\":\"b\"}", "b"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *text = g_strdup(rows[i][0]);
        g_autoptr(json_t) message = json_parse_from_script(text, 0, NULL);
        assert_string_equal(message_text(message, "a"), rows[i][1]);
    }
    assert_null(json_parse_from_script((char[]){"\"\\ud8"}, 0, NULL));
    assert_null(json_parse_from_script((char[]){"\"\\"}, 0, NULL));
}

static void frames_messages_however_they_are_cut(G_GNUC_UNUSED void **state)
{
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    Transport *transport = transport_pipe_new(ends[0]);
    char *text = NULL;
    assert_int_equal(write(ends[1], "one\0two\0th", 10), 10);
    assert_int_equal(transport->receive(transport, &text, 0), TRANSPORT_OK);
    assert_string_equal(text, "one");
    assert_int_equal(transport->receive(transport, &text, 0), TRANSPORT_OK);
    assert_string_equal(text, "two");
    assert_int_equal(transport->receive(transport, &text, 0), TRANSPORT_TIMEOUT);
    assert_int_equal(write(ends[1], "ree", 4), 4);
    close(ends[1]);
    assert_int_equal(transport->receive(transport, &text, 0), TRANSPORT_OK);
    assert_string_equal(text, "three");
    assert_int_equal(transport->receive(transport, &text, 0), TRANSPORT_CLOSED);
    assert_int_equal(transport->send(transport, "late", 0), TRANSPORT_CLOSED);
    transport->free(transport);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mends_what_jansson_refuses),
        cmocka_unit_test(frames_messages_however_they_are_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
