#include "sample.h"

#include <math.h>

static void add_entries(Archive *archive, ArchiveWriter *writer, const char *page)
{
    g_autoptr(GBytes) body = g_bytes_new_static(page, strlen(page));
    Entry *entry = archive_add_entry(archive);
    entry->url = g_strdup(archive->url);
    entry->method = g_strdup("GET");
    entry->type = g_strdup("Document");
    entry->is_page = true;
    entry->status = 200;
    entry->header_bytes = 310;
    entry->body = archive_writer_add_body(writer, body, NULL);
    entry->encoding = g_strdup("br");
    entry->encoded_bytes = 7;
    entry->build_path = g_strdup("index.html");
    entry->server_ms = 12.5;
    g_array_append_val(entry->pauses, ((Pause){1, 80}));
    entry_add_header(entry, "Content-Type", " text/html ");
    entry_add_header(entry, "Set-Cookie", "id=1");
    entry_add_header(entry, "content-length", "1");
    entry_add_header(entry, "vary", "a\r\nset-cookie: b");
    archive->build_document = g_strdup(entry->body);

    entry = archive_add_entry(archive);
    entry->url = g_strdup("https://api.test/q?t=1");
    entry->method = g_strdup("POST");
    entry->type = g_strdup("Fetch");
    entry->has_request_body = true;
}

Archive *sample_new(ArchiveWriter *writer, const char *page)
{
    Archive *archive = archive_new();
    archive->url = g_strdup("https://shop.test/");
    archive->final_url = g_strdup("https://shop.test/#/home");
    archive->chrome_version = g_strdup("Chrome/156");
    archive->cpu_score = 91.25;
    archive->gate = g_strdup("/q");
    archive->ignore_lcp = g_strdup("#splash");
    archive->settle_ms = 600;
    archive->viewport_width = 1280;
    archive->viewport_height = 900;
    archive->local_storage_keys = 2;
    archive->build_folder = g_strdup("/builds/stable");
    archive->rating = g_strdup("3g");
    archive->field_ms[ROW_LCP] = 812.4;
    archive->field_ms[ROW_AFTER_GATE] = -3;
    g_ptr_array_add(archive->block, g_strdup("ads.test"));
    g_ptr_array_add(archive->cookie_names, g_strdup("id"));
    g_ptr_array_add(archive->mounts, g_strdup("https://cdn.test/v7/"));
    g_array_append_val(archive->static_server_ms, (double){1.5});
    fitted_set(&archive->network->bandwidth_mbps, 9, BASIS_MEASURED, "the probe");
    HostGroup *group = network_add_group(archive->network);
    g_ptr_array_add(group->hosts, g_strdup("shop.test"));
    fitted_set(&group->rtt_ms, 80, BASIS_MEASURED, "connects");
    fitted_set(&group->order, ORDER_PRIORITY, BASIS_MEASURED, "overtaking");
    archive_add_volatile_param(archive, "https://api.test/q", "t");
    archive_add_gap(archive, "GET", "https://api.test/late", "too late");
    archive_add_note(archive, "a note");
    add_entries(archive, writer, page);

    Run *run = run_new();
    run->rows_ms[ROW_LCP] = 812.4;
    run->lcp_element = g_strdup("h1");
    RunRequest request = {g_strdup("GET"),
                          g_strdup(archive->url),
                          g_strdup("Document"),
                          g_strdup("VeryHigh"),
                          NULL,
                          200,
                          317,
                          0,
                          1,
                          50,
                          NAN,
                          12.5};
    g_array_append_val(run->requests, request);
    g_ptr_array_add(archive->runs, run);
    return archive;
}

void sample_write(const char *folder, const char *page)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(ArchiveWriter) writer = archive_writer_new(folder, &error);
    g_autoptr(Archive) archive = writer ? sample_new(writer, page) : NULL;
    if (!writer || !archive_writer_commit(writer, archive, &error))
        fail_msg("%s", error->message);
}

char *sample_read_page(const char *folder)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Archive) archive = archive_open(folder, &error);
    g_autoptr(GBytes) body = archive ? archive_read_body(archive, archive_page(archive)->body, &error) : NULL;
    if (!body)
        fail_msg("%s", error->message);
    return g_strndup(g_bytes_get_data(body, NULL), g_bytes_get_size(body));
}
