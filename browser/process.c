#include "browser/process.h"

#include "base/files.h"
#include "base/log.h"
#include "browser/guardian.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LAST_WORDS_BYTES = 400,
    /* Chrome makes a socket some 60 bytes below the temporary folder, and dies if its path is over 107. */
    TEMPORARY_PATH_MAX = 44,
};

struct Process {
    char *folder;
    Guardian *guardian;
    GPid pid;
    int stderr_fd;
};

/* A fresh profile blocks third-party cookies, which also changes which requests share a connection. */
static const char preferences[] = "{\"profile\":{\"cookie_controls_mode\":0}}";

static bool make_folder(Process *process, GError **error)
{
    const char *parent = strlen(g_get_tmp_dir()) <= TEMPORARY_PATH_MAX ? g_get_tmp_dir() : "/tmp";
    g_autofree char *folder = g_canonicalize_filename("reprise-XXXXXX", g_path_is_absolute(parent) ? parent : "/tmp");
    if (!g_mkdtemp(folder))
        return error_set(error, "cannot make Chrome's profile in %s: %s; set TMPDIR to a folder that you can write",
                         parent, g_strerror(errno));
    process->folder = g_steal_pointer(&folder);
    process->guardian = guardian_start(process->folder, error);
    return process->guardian != NULL;
}

/* Chrome hands a mailto: or news: link to the desktop without asking, even a frame's. It finds these on its PATH first.
 */
static bool shadow_openers(const Process *process)
{
    g_autofree char *nothing = g_find_program_in_path("true");
    for (const char *const *name = (const char *const[]){"xdg-email", "xdg-open", NULL}; *name; name++) {
        g_autofree char *link = g_build_filename(process->folder, *name, NULL);
        if (symlink(nothing ? nothing : "/bin/true", link) != 0)
            return false;
    }
    return true;
}

static bool fill_folder(Process *process, GError **error)
{
    g_autofree char *profile = g_build_filename(process->folder, "profile", "Default", NULL);
    g_autofree char *settings = g_build_filename(profile, "Preferences", NULL);
    g_autofree char *log = g_build_filename(process->folder, "stderr", NULL);
    process->stderr_fd = open(log, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (process->stderr_fd < 0 || g_mkdir_with_parents(profile, 0700) != 0 ||
        !g_file_set_contents(settings, preferences, -1, NULL) || !shadow_openers(process))
        return error_set(error, "cannot write Chrome's profile in %s; free some space, or set TMPDIR", process->folder);
    return true;
}

static void lead_group(G_GNUC_UNUSED void *data)
{
    setpgid(0, 0);
}

static bool spawn(Process *process, const char *program, const GPtrArray *flags, const int pipe_fds[2], GError **error)
{
    g_autofree char *profile = g_strconcat("--user-data-dir=", process->folder, "/profile", NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, program);
    for (guint i = 0; i < flags->len; i++)
        g_strv_builder_add(builder, flags->pdata[i]);
    g_strv_builder_add(builder, profile);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);

    /* Temporary files and crash dumps hold the page's data, so they go when the profile goes. */
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "TMPDIR", process->folder, true);
    environment = g_environ_setenv(environment, "BREAKPAD_DUMP_LOCATION", process->folder, true);
    g_autofree char *path =
        g_strjoin(":", process->folder, g_getenv("PATH") ? g_getenv("PATH") : "/usr/bin:/bin", NULL);
    environment = g_environ_setenv(environment, "PATH", path, true);

    g_autoptr(GError) cause = NULL;
    if (!g_spawn_async_with_pipes_and_fds(NULL, (const char *const *)arguments, (const char *const *)environment,
                                          G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL, lead_group, NULL, -1,
                                          -1, process->stderr_fd, pipe_fds, (int[]){3, 4}, 2, &process->pid, NULL, NULL,
                                          NULL, &cause))
        return error_set(error, "cannot start Chrome: %s; name a working one with --chrome", cause->message);
    guardian_watch(process->guardian, process->pid);
    return true;
}

Process *process_start(const char *program, const GPtrArray *flags, int *fd, GError **error)
{
    g_autoptr(Process) process = g_new0(Process, 1);
    process->stderr_fd = -1;
    if (!make_folder(process, error) || !fill_folder(process, error))
        return NULL;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        error_set(error, "cannot make a socket pair: %s; raise the limit on open files", g_strerror(errno));
        return NULL;
    }
    int pipe_fds[] = {ends[1], fcntl(ends[1], F_DUPFD_CLOEXEC, 0)};
    bool started = spawn(process, program, flags, pipe_fds, error);
    close(pipe_fds[0]);
    close(pipe_fds[1]);
    if (!started) {
        close(ends[0]);
        return NULL;
    }
    *fd = ends[0];
    return g_steal_pointer(&process);
}

GPid process_id(const Process *process)
{
    return process->pid;
}

char *process_last_words(const Process *process)
{
    char tail[LAST_WORDS_BYTES + 1] = "";
    off_t size = lseek(process->stderr_fd, 0, SEEK_END);
    if (pread(process->stderr_fd, tail, LAST_WORDS_BYTES, MAX(size - LAST_WORDS_BYTES, 0)) < 0)
        return g_strdup("");
    return log_printable(g_strstrip(g_strdelimit(tail, "\r\n", ' ')));
}

void process_free(Process *process)
{
    if (!process)
        return;
    /* The guardian does the same, unless someone has killed it. */
    if (process->pid)
        kill(-process->pid, SIGKILL);
    if (process->guardian)
        guardian_finish(process->guardian);
    if (process->pid)
        TEMP_FAILURE_RETRY(waitpid(process->pid, NULL, 0));
    if (process->folder)
        files_remove_tree(process->folder);
    if (process->stderr_fd >= 0)
        close(process->stderr_fd);
    g_free(process->folder);
    g_free(process);
}
