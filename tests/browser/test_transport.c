/* The framing of DevTools messages on the pipe. */
#include "browser/transport.h"
#include "check.h"

#include <sys/socket.h>
#include <unistd.h>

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
        cmocka_unit_test(frames_messages_however_they_are_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
