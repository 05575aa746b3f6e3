#include "base/interrupt.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

static int wake_fd = -1;
static atomic_int caught;

static void on_signal(int number)
{
    int saved = errno;
    caught = number;
    eventfd_write(wake_fd, 1);
    errno = saved;
}

void interrupt_install(void)
{
    wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGHUP, &action, NULL);
    signal(SIGPIPE, SIG_IGN);
}

int interrupt_fd(void)
{
    return wake_fd;
}

int interrupt_signal(void)
{
    return caught;
}

bool interrupt_check(GError **error)
{
    if (caught)
        g_set_error_literal(error, REPRISE_ERROR, ERROR_INTERRUPTED, "interrupted");
    return !caught;
}
