#include "browser/guardian.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct Guardian {
    GPid pid;
    int fd;
};

/* A shell, because a fork of a process with threads may do almost nothing but exec. Removal is tried again because
 * a process that is being killed can still finish making a file. */
static const char script[] = "trap '' HUP INT TERM; PATH=$PATH:/usr/bin:/bin\n"
                             "read -r group && { read -r _; kill -s KILL -- \"-$group\"; }\n"
                             "for _ in 1 2 3 4 5 6 7 8 9 10; do rm -rf -- \"$1\" && break; sleep 0.2; done\n";

static void leave_session(G_GNUC_UNUSED void *data)
{
    setsid();
}

Guardian *guardian_start(const char *folder, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        error_set(error, "cannot make a socket pair: %s; raise the limit on open files", g_strerror(errno));
        return NULL;
    }
    const char *arguments[] = {"/bin/sh", "-c", script, "reprise-guardian", folder, NULL};
    GSpawnFlags flags = G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL;
    Guardian guardian = {.fd = ends[0]};
    g_autoptr(GError) cause = NULL;
    g_spawn_async_with_pipes_and_fds(NULL, arguments, NULL, flags, leave_session, NULL, ends[1], -1, -1, NULL, NULL, 0,
                                     &guardian.pid, NULL, NULL, NULL, &cause);
    close(ends[1]);
    if (cause) {
        close(ends[0]);
        error_set(error, "cannot start the process that cleans up after Chrome: %s", cause->message);
        return NULL;
    }
    return g_memdup2(&guardian, sizeof guardian);
}

void guardian_watch(Guardian *guardian, GPid group)
{
    char line[16];
    int length = g_snprintf(line, sizeof line, "%d\n", group);
    send(guardian->fd, line, (size_t)length, MSG_NOSIGNAL);
}

void guardian_finish(Guardian *guardian)
{
    /* Unlike close, this ends the stream even if a fork of ours holds a copy. */
    shutdown(guardian->fd, SHUT_WR);
    close(guardian->fd);
    TEMP_FAILURE_RETRY(waitpid(guardian->pid, NULL, 0));
    g_free(guardian);
}
