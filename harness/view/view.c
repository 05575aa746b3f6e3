#include "harness/view/view.h"

#include "harness/view/scripts.h"

enum { MAX_LISTED_THREADS = 20 };

void view_free(View *view)
{
    g_clear_pointer(&view->calls, calls_free);
    g_clear_pointer(&view->scripts, view_scripts_free);
    g_clear_pointer(&view->own_tree, tree_free);
    g_clear_pointer(&view->own_trace, trace_free);
    g_free(view->file);
    g_free(view);
}

/* With no `name`, the first that has calls. */
static const TraceThread *find_thread(const Trace *trace, const char *name)
{
    for (guint i = 0; i < trace->threads->len; i++) {
        const TraceThread *thread = trace->threads->pdata[i];
        g_autofree char *id = g_strdup_printf("%" G_GINT64_FORMAT, thread->tid);
        if (thread->calls && (!name || g_str_equal(name, id) || g_ascii_strcasecmp(name, thread->name) == 0))
            return thread;
    }
    return NULL;
}

static bool refuse_thread(const View *view, const char *name, GError **error)
{
    if (!view->trace)
        return error_set(error, "%s is a CPU profile, which is of one thread; leave out --thread", view->file);
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0, count = 0; i < view->trace->threads->len && count < MAX_LISTED_THREADS; i++) {
        const TraceThread *thread = view->trace->threads->pdata[i];
        if (thread->calls)
            g_string_append_printf(list, "%s%.60s (%" G_GINT64_FORMAT ")", count++ ? ", " : "", thread->name,
                                   thread->tid);
    }
    return error_set(error, "%s has no calls of a thread '%s'; it has those of %s", view->file, name,
                     list->len ? list->str : "none");
}

static void read_calls(View *view)
{
    if (!view->thread && !view->own_tree)
        view->own_tree = tree_new();
    view->calls = calls_new(view->thread ? view->thread->calls : view->own_tree, view_scripts_find, view->scripts);
}

View *view_open(const char *path, const char *dist, const char *thread, GError **error)
{
    g_autoptr(View) view = g_new0(View, 1);
    view->file = g_strdup(path);
    if (!trace_read_any(path, &view->own_trace, &view->own_tree, error))
        return NULL;
    view->trace = view->own_trace;
    view->thread = view->trace ? find_thread(view->trace, thread) : NULL;
    if ((thread && !view->thread && !refuse_thread(view, thread, error)) ||
        !(view->scripts = view_scripts_new(view->trace, dist, error)))
        return NULL;
    read_calls(view);
    return g_steal_pointer(&view);
}

View *view_of_trace(const Trace *trace)
{
    View *view = g_new(View, 1);
    *view = (View){.trace = trace, .thread = find_thread(trace, NULL), .scripts = view_scripts_new(trace, NULL, NULL)};
    read_calls(view);
    return view;
}
