#include "modules/trace/page.h"

static GHashTable *new_pid_set(void)
{
    return g_hash_table_new(g_int64_hash, g_int64_equal);
}

bool page_is_gpu(const Track *track)
{
    const char *process = track->process->name;
    return g_str_equal(process, "GPU Process") || g_str_equal(process, "Gpu") ||
           g_str_equal(track->name, "CrGpuMain") || g_str_equal(track->name, "Chrome_InProcGpuThread");
}

bool page_is_main(const Track *track)
{
    return g_str_equal(track->name, "CrRendererMain") || g_str_equal(track->name, "Chrome_InProcRendererThread") ||
           g_str_equal(track->name, "JavaScriptMainThread");
}

static const FrameSighting *frame_at(const Intake *intake, guint index)
{
    return &g_array_index(intake->frames, FrameSighting, index);
}

/* The ids of the traced tab's frames, and of the frames within those. */
static GHashTable *find_frames(const Intake *intake)
{
    g_autoptr(GHashTable) children = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    for (guint i = 0; i < intake->frames->len; i++) {
        const FrameSighting *frame = frame_at(intake, i);
        if (!g_hash_table_contains(children, frame->parent))
            g_hash_table_insert(children, (void *)frame->parent, g_ptr_array_new());
        g_ptr_array_add(frame->is_traced ? waiting : g_hash_table_lookup(children, frame->parent), (void *)frame->id);
    }
    GHashTable *ids = g_hash_table_new(NULL, NULL);
    while (waiting->len) {
        char *id = g_ptr_array_remove_index(waiting, waiting->len - 1);
        if (*id && g_hash_table_add(ids, id) && g_hash_table_contains(children, id))
            g_ptr_array_extend(waiting, g_hash_table_lookup(children, id), NULL, NULL);
    }
    return ids;
}

/* A tab may start on a page of the browser's, and an extension may put a frame in it. */
static void add_named(const Intake *intake, Page *page, bool with_internal)
{
    g_autoptr(GHashTable) ids = find_frames(intake), inner_ids = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < intake->frames->len; i++)
        if (frame_at(intake, i)->is_inner)
            g_hash_table_add(inner_ids, (void *)frame_at(intake, i)->id);
    for (guint i = 0; i < intake->frames->len; i++) {
        const FrameSighting *frame = frame_at(intake, i);
        if ((!frame->is_traced && !g_hash_table_contains(ids, frame->id)) || (frame->is_internal && !with_internal) ||
            !g_hash_table_contains(intake->processes, &frame->pid))
            continue;
        g_hash_table_add(page->pids, (void *)&frame->pid);
        if (!g_hash_table_contains(inner_ids, frame->id))
            g_hash_table_add(page->top_pids, (void *)&frame->pid);
    }
}

static bool is_browsers_own(const Track *track)
{
    static const char *const prefixes[] = {"Browser", "HeadlessBrowser", "Service:", "Utility", "Extension", "WebUI"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(track->process->name, prefixes[i]))
            return true;
    return page_is_gpu(track) || g_str_equal(track->name, "CrBrowserMain") || g_str_equal(track->name, "CrUtilityMain");
}

static void add_remaining(const Intake *intake, Page *page)
{
    g_autoptr(GHashTable) ruled_out = new_pid_set();
    for (guint i = 0; i < intake->frames->len; i++)
        if (frame_at(intake, i)->is_internal && !frame_at(intake, i)->is_inner)
            g_hash_table_add(ruled_out, (void *)&frame_at(intake, i)->pid);
    for (guint i = 0; i < intake->frames->len; i++) {
        const FrameSighting *frame = frame_at(intake, i);
        if (frame->is_internal || frame->is_blank || frame->is_inner)
            continue;
        g_hash_table_remove(ruled_out, &frame->pid);
        g_hash_table_add(page->top_pids, (void *)&frame->pid);
    }
    for (guint i = 0; i < intake->tracks->len; i++) {
        Track *track = intake->tracks->pdata[i];
        if (is_browsers_own(track))
            g_hash_table_add(ruled_out, &track->pid);
    }
    for (guint i = 0; i < intake->tracks->len; i++) {
        Track *track = intake->tracks->pdata[i];
        if (!g_hash_table_contains(ruled_out, &track->pid) || g_str_equal(track->name, "Chrome_InProcRendererThread"))
            g_hash_table_add(page->pids, &track->pid);
    }
}

Page page_find(const Intake *intake)
{
    Page page = {new_pid_set(), new_pid_set(), false};
    add_named(intake, &page, false);
    if (!g_hash_table_size(page.top_pids))
        add_named(intake, &page, true);
    page.is_named = g_hash_table_size(page.pids) > 0;
    if (!page.is_named)
        add_remaining(intake, &page);
    return page;
}

void page_clear(Page *page)
{
    g_hash_table_unref(page->pids);
    g_hash_table_unref(page->top_pids);
}
