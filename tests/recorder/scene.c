#include "scene.h"

#include "recorder/assemble.h"

static char *keep(Scene *scene, const char *text)
{
    char *copy = g_strdup(text);
    g_ptr_array_add(scene->texts, copy);
    return copy;
}

static void free_request(void *data)
{
    LoadRequest *request = data;
    g_array_unref(request->headers);
    g_bytes_unref(request->body);
    g_bytes_unref(request->request_body);
    g_free(request);
}

Scene *scene_new(const char *page_url, const char *page_body)
{
    Scene *scene = g_new0(Scene, 1);
    scene->texts = g_ptr_array_new_with_free_func(g_free);
    scene->server_times = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    scene->options.url = page_url;
    for (int i = 0; i < SCENE_LOADS; i++) {
        Load *load = scene->loads[i] = g_new(Load, 1);
        *load = (Load){.final_url = keep(scene, page_url),
                       .fcp_ms = 200,
                       .lcp_ms = 500 + 10 * i,
                       .rating = "4g",
                       .requests = g_ptr_array_new_with_free_func(free_request),
                       .cookie_names = g_ptr_array_new(),
                       .secrets = g_ptr_array_new(),
                       .sockets = g_ptr_array_new(),
                       .state_before = site_state_new(),
                       .state_after = site_state_new()};
        g_ptr_array_add(scene->server_times, g_array_new(FALSE, FALSE, sizeof(ServerTimes)));
        scene_add(scene, i, "Document", page_url, page_body)->is_page = true;
    }
    return scene;
}

Scene *scene_play(Scene *scene)
{
    scene->plays = scene_new(scene->options.url, NULL);
    g_ptr_array_set_size(scene->plays->loads[SCENE_BODIES]->requests, 0);
    return scene->plays;
}

void scene_free(Scene *scene)
{
    if (scene->plays)
        scene_free(scene->plays);
    for (int i = 0; i < SCENE_LOADS; i++) {
        g_ptr_array_unref(scene->loads[i]->requests);
        g_ptr_array_unref(scene->loads[i]->cookie_names);
        g_ptr_array_unref(scene->loads[i]->secrets);
        g_ptr_array_unref(scene->loads[i]->sockets);
        site_state_free(scene->loads[i]->state_before);
        site_state_free(scene->loads[i]->state_after);
        g_free(scene->loads[i]);
    }
    g_ptr_array_unref(scene->server_times);
    g_ptr_array_unref(scene->texts);
    g_free(scene);
}

LoadRequest *scene_add(Scene *scene, int load, const char *type, const char *url, const char *body)
{
    LoadRequest *request = g_new(LoadRequest, 1);
    *request = (LoadRequest){.method = "GET",
                             .url = keep(scene, url),
                             .type = keep(scene, type),
                             .priority = "High",
                             .status = 200,
                             .on_network = true,
                             .headers = g_array_new(FALSE, FALSE, sizeof(LoadHeader)),
                             .header_bytes = 100,
                             .transfer_bytes = 130,
                             .sent_ms = 5,
                             .first_byte_ms = 60,
                             .end_ms = 100};
    if (body && load == SCENE_BODIES)
        request->body = g_bytes_new(body, strlen(body));
    g_ptr_array_add(scene->loads[load]->requests, request);
    g_array_append_val(scene->server_times->pdata[load], ((ServerTimes){.server_ms = 10, .encoded_bytes = -1}));
    return request;
}

LoadRequest *scene_add_to_all(Scene *scene, const char *type, const char *url, const char *body)
{
    for (int run = 0; run < SCENE_RUNS; run++)
        scene_add(scene, run, type, url, body);
    return scene_add(scene, SCENE_BODIES, type, url, body);
}

ServerTimes *scene_last_times(Scene *scene, int load)
{
    GArray *times = scene->server_times->pdata[load];
    return &g_array_index(times, ServerTimes, times->len - 1);
}

void scene_add_header(Scene *scene, LoadRequest *request, const char *name, const char *value)
{
    LoadHeader header = {keep(scene, name), keep(scene, value)};
    g_array_append_val(request->headers, header);
}

Capture scene_capture(const Scene *scene, GPtrArray *empty_runs)
{
    for (int run = 0; run < SCENE_RUNS; run++)
        g_ptr_array_add(empty_runs, scene->loads[run]);
    Capture capture = {.runs = empty_runs, .server_times = scene->server_times, .bodies = scene->loads[SCENE_BODIES]};
    if (scene->plays) {
        capture.played = scene->plays->loads[SCENE_BODIES];
        capture.timed_play = scene->plays->loads[0];
        capture.play_times = scene->plays->server_times->pdata[0];
    }
    return capture;
}

Archive *scene_record(Scene *scene, const char *build_folder)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    Capture capture = scene_capture(scene, runs);
    g_autoptr(GError) error = NULL;
    g_autoptr(Build) build = build_folder ? build_open(build_folder, NULL) : NULL;
    g_autoptr(ArchiveWriter) writer = archive_writer_new("out", NULL);
    g_autoptr(Archive) archive = archive_new();
    Assembly assembly = {&scene->options, &capture, writer, build, scene->mounts, NULL};
    if (!assemble_archive(archive, &assembly, &error) || !archive_writer_commit(writer, archive, &error))
        fail_msg("%s", error->message);
    return archive_open("out", NULL);
}

Additions *scene_append(Scene *scene)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    Capture capture = scene_capture(scene, runs);
    g_autoptr(Archive) archive = archive_open("out", NULL), extra = top_up_prepare(archive);
    g_autoptr(ArchiveWriter) writer = archive_writer_new("out", NULL);
    g_ptr_array_add(network_add_group(extra->network)->hosts, g_strdup("api.test"));
    assert_true(archive_writer_keep_bodies(writer, archive, NULL));
    assert_true(assemble_archive(extra, &(Assembly){&scene->options, &capture, writer, .earlier = archive}, NULL));
    Additions *additions = scene->plays ? top_up_with_workload(archive, extra) : top_up(archive, extra);
    assert_true(archive_writer_commit(writer, archive, NULL));
    return additions;
}

const Entry *scene_entry(const Archive *archive, const char *url, int nth)
{
    for (guint i = 0; i < archive->entries->len; i++) {
        const Entry *entry = archive->entries->pdata[i];
        if (g_str_equal(entry->url, url) && nth-- == 0)
            return entry;
    }
    return NULL;
}

char *scene_read_body(const Archive *archive, const char *hash)
{
    g_autoptr(GBytes) body = archive_read_body(archive, hash, NULL);
    assert_non_null(body);
    return g_strndup(g_bytes_get_data(body, NULL), g_bytes_get_size(body));
}

char *scene_notes(const Archive *archive)
{
    GString *all = g_string_new(NULL);
    for (guint i = 0; i < archive->notes->len; i++)
        g_string_append_printf(all, "%s ", (const char *)archive->notes->pdata[i]);
    return g_strchomp(g_string_free(all, FALSE));
}

char *scene_gaps(const Archive *archive)
{
    GString *all = g_string_new(NULL);
    for (guint i = 0; i < archive->gaps->len; i++)
        g_string_append_printf(all, "%s ", ((const Gap *)archive->gaps->pdata[i])->url);
    return g_strchomp(g_string_free(all, FALSE));
}
