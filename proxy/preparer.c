#include "proxy/preparer.h"

#include <pthread.h>
#include <sched.h>

enum { RETRY_US = 50 * 1000 };

struct Preparer {
    GPtrArray *contents;
    BodyStore *store;
    const Archive *archive;
    pthread_t thread;
    gint stop;
};

static void *prepare(void *data)
{
    Preparer *preparer = data;
    pthread_setschedparam(pthread_self(), SCHED_IDLE, &(struct sched_param){0});
    for (guint i = 0; i < preparer->contents->len && !g_atomic_int_get(&preparer->stop);) {
        Content *content = preparer->contents->pdata[i];
        Job job = {.stop = &preparer->stop};
        g_autoptr(GError) error = NULL;
        content_body(content, content->recipe.encoding, preparer->store, preparer->archive, &job, &error);
        /* Any other failure comes again, and is reported, if the body is ever asked for. */
        if (g_error_matches(error, REPRISE_ERROR, ERROR_INTERRUPTED))
            g_usleep(RETRY_US);
        else
            i++;
    }
    return NULL;
}

static void keep_within_budget(GPtrArray *contents)
{
    uint64_t left_bytes = PREPARER_MAX_MB * 1000000ULL;
    guint kept = 0;
    for (guint i = 0; i < contents->len; i++) {
        Content *content = contents->pdata[i];
        if (content_size_bytes(content) <= left_bytes) {
            left_bytes -= content_size_bytes(content);
            contents->pdata[kept++] = content;
        }
    }
    g_ptr_array_set_size(contents, (gint)kept);
}

Preparer *preparer_start(GPtrArray *contents, BodyStore *store, const Archive *archive)
{
    keep_within_budget(contents);
    Preparer *preparer = g_new(Preparer, 1);
    *preparer = (Preparer){.contents = contents, .store = store, .archive = archive};
    if (pthread_create(&preparer->thread, NULL, prepare, preparer) == 0)
        return preparer;
    g_ptr_array_unref(contents);
    g_free(preparer);
    return NULL;
}

void preparer_stop(Preparer *preparer)
{
    g_atomic_int_set(&preparer->stop, true);
    /* Where the system allows it, a busy machine then cannot keep the thread from ending. */
    pthread_setschedparam(preparer->thread, SCHED_OTHER, &(struct sched_param){0});
    pthread_join(preparer->thread, NULL);
    g_ptr_array_unref(preparer->contents);
    g_free(preparer);
}
