#include "archives/format.h"
#include "sample.h"

#include <math.h>
#include <sys/stat.h>
#include <zstd.h>

#define PAGE_HASH "2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824" /* of "hello" */
#define PAGE_FILE "a/bodies/" PAGE_HASH ".zst"

static void edit(const char *path, const char *find, const char *with)
{
    g_autofree char *text = scratch_read(path);
    g_autoptr(GString) edited = g_string_new(text);
    assert_true(g_string_replace(edited, find, with, 0) > 0);
    scratch_write(path, edited->str);
}

static void assert_refused(const char *folder, const char *part)
{
    GError *error = NULL;
    assert_null(archive_open(folder, &error));
    assert_contains(error->message, "; ");
    assert_error_says(error, part);
}

static void all_that_is_written_is_read_back(G_GNUC_UNUSED void **state)
{
    g_autoptr(ArchiveWriter) writer = archive_writer_new("a", NULL);
    g_autoptr(Archive) written = sample_new(writer, "hello");
    assert_true(archive_writer_commit(writer, written, NULL));
    g_autoptr(Archive) read = archive_open("a", NULL);
    g_autoptr(json_t) before = json_pack("[oo]", format_write_archive(written), format_write_timing(written));
    g_autoptr(json_t) after = json_pack("[oo]", format_write_archive(read), format_write_timing(read));
    assert_true(json_equal(before, after));

    const Entry *page = archive_page(read);
    assert_int_equal(page->headers->len, 1);
    assert_string_equal(entry_header(page, "content-type"), "text/html");
    assert_string_equal(page->body, PAGE_HASH);
    assert_int_equal(page->body_bytes, 5);
    assert_near(g_array_index(page->pauses, Pause, 0).at_ms, 80, 0);
    assert_true(isnan(read->field_ms[ROW_FCP]));
    assert_true(isnan(g_array_index(((Run *)read->runs->pdata[0])->requests, RunRequest, 0).end_ms));
    assert_true(archive_param_is_volatile(read, "https://api.test/q", "t"));
}

/* The least that schema 1 allows, with members of some later version. It must open for ever. */
static void absent_members_default_and_unknown_ones_are_ignored(G_GNUC_UNUSED void **state)
{
    scratch_write(
        "a/archive.json",
        "{\"schemaVersion\":1,\"recordedAtSeconds\":5,\"salt\":\"ab\",\"url\":\"https://a.test/\",\"stubs\":[1],"
        "\"entries\":[{\"url\":\"https://a.test/"
        "\",\"status\":204,\"body\":null,\"interim\":[{}],\"headers\":[[\"set-cookie\",\"a=b\"]]}]}");
    scratch_write("a/timing.json", "{\"schemaVersion\":1,\"runs\":[]}");
    g_autoptr(Archive) archive = archive_open("a", NULL);
    assert_non_null(archive);
    const Entry *entry = archive->entries->pdata[0];
    assert_string_equal(entry->method, "GET");
    assert_int_equal(entry->headers->len, 0);
    assert_string_equal(archive->final_url, "https://a.test/");
    assert_int_equal(archive->network->bandwidth_mbps.basis, BASIS_GUESS);
}

static void opens_as_users_save_and_name_it(G_GNUC_UNUSED void **state)
{
    sample_write("a", "hello");
    edit("a/archive.json", "\n", "\r\n");
    edit("a/archive.json", "{\r\n \"schemaVersion", "\xef\xbb\xbf{\"schemaVersion");
    assert_int_equal(symlink("a", "link"), 0);
    const char *paths[] = {"a/", "./a/archive.json", "link"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        assert_new_string(sample_read_page(paths[i]), "hello");
    assert_refused("absent", "absent is not an archive: No such file");
    assert_refused(".", "it has no archive.json");
    assert_refused("a/HANDOFF.txt", "it is a file");
}

static void damage_is_named_by_file_place_and_cause(G_GNUC_UNUSED void **state)
{
    static const char *const rows[][4] = {
        {"archive", "\"schemaVersion\": 1", "\"schemaVersion\": 2",
         "has schemaVersion 2 and this Reprise reads 1; use a newer"},
        {"archive", "\"schemaVersion\": 1", "\"schemaVersion\": \"1\"", "no valid schemaVersion"},
        {"archive", "]\n}", "", "archive.json is damaged: line "},
        {"archive", "\"entries\"", "\"entry\"", "damaged: entries must be a list"},
        {"archive", "\"salt\"", "\"pepper\"", "damaged: salt is missing"},
        {"archive", "\"status\": 200", "\"status\": \"200\"", "entries[0].status must be a number from 0 to 999"},
        {"archive", "\"status\": 200", "\"status\": 200.5", "entries[0].status must be a whole number"},
        {"archive", "\"status\": 0", "\"status\": 101", "entries[1].status must be 0 or a final status"},
        {"archive", "\"serverMs\": 12.5", "\"serverMs\": -1", "entries[0].serverMs must be a number"},
        {"archive", "\"isPage\": true", "\"isPage\": 1", "entries[0].isPage must be true or false"},
        {"archive", "\"body\": \"", "\"body\": \"../", "entries[0].body must be a SHA-256"},
        {"archive", "\"bodyBytes\": 5", "\"bodyBytes\": 5e9", "past the limit of 512 MB"},
        {"archive", "text/html", "a\\r\\nb: c", "entries[0].headers[0] holds a character"},
        {"archive", "/q?t=1", "/q\\u001b[2J", "entries[1].url holds a control character"},
        {"archive", "https://api.test/q?t=1", "file:///a", "entries[1].url must be an http or https URL"},
        {"archive", "\"POST\"", "\"PO ST\"", "entries[1].method must be an HTTP method"},
        {"archive", "index.html", "../index.html", "entries[0].buildPath must be a relative path"},
        {"archive", "\"offsetBytes\": 1", "\"offsetBytes\": 6", "entries[0].pauses[0] must follow"},
        {"archive", "/v7/", "/v7", "mounts[0] must be"},
        {"archive", "\"3g\"", "\"5g\"", "networkRating must be"},
        {"archive", "/builds/stable", "/b\\nls", "build.folder holds a control character"},
        {"archive", "\"bandwidthMbps\": 9", "\"bandwidthMbps\": 0", "network: the network's bandwidthMbps"},
        {"timing", "\"sentMs\":1", "\"sentMs\":[]", "timing.json is damaged: runs[0].requests[0].sentMs must be"},
    };
    sample_write("a", "hello");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *path = g_strdup_printf("a/%s.json", rows[i][0]);
        g_autofree char *whole = scratch_read(path);
        edit(path, rows[i][1], rows[i][2]);
        assert_refused("a", rows[i][3]);
        scratch_write(path, whole);
    }
}

static void files_must_be_regular_and_within_their_limit(G_GNUC_UNUSED void **state)
{
    sample_write("a", "hello");
    assert_int_equal(rename(PAGE_FILE, "moved"), 0);
    assert_refused("a", ".zst is damaged: it is missing");
    assert_int_equal(symlink("../../moved", PAGE_FILE), 0);
    assert_refused("a", "it is a symbolic link");
    assert_int_equal(rename("moved", PAGE_FILE), 0);

    assert_int_equal(unlink("a/timing.json"), 0);
    assert_int_equal(mkfifo("a/timing.json", 0600), 0);
    assert_refused("a", "timing.json is damaged: it is not a regular file");

    assert_int_equal(rename("a/bodies", "bodies"), 0);
    assert_int_equal(symlink("../bodies", "a/bodies"), 0);
    assert_refused("a", "bodies is damaged: it is a symbolic link");

    assert_int_equal(truncate("a/archive.json", ARCHIVE_MAX_JSON_BYTES + 1), 0);
    assert_refused("a", "past the limit");
    assert_int_equal(truncate("a/archive.json", 0), 0);
    assert_refused("a", "archive.json is damaged: line 1");
}

static void replace_page(const void *plain, size_t size)
{
    char packed[4096];
    size_t packed_size = ZSTD_compress(packed, sizeof packed, plain, size, 1);
    assert_false(ZSTD_isError(packed_size));
    assert_true(g_file_set_contents(PAGE_FILE, packed, (gssize)packed_size, NULL));
}

static void a_body_is_checked_when_it_is_read(G_GNUC_UNUSED void **state)
{
    sample_write("a", "hello");
    replace_page("jello", 5);
    g_autoptr(Archive) archive = archive_open("a", NULL);
    GError *error = NULL;
    assert_null(archive_read_body(archive, PAGE_HASH, &error));
    assert_error_says(error, "its content does not match its name");

    g_autofree void *zeros = g_malloc0(1 << 24);
    replace_page(zeros, 1 << 24);
    assert_null(archive_read_body(archive, PAGE_HASH, &error));
    assert_error_says(error, "does not unpack to its 5 bytes");

    scratch_write(PAGE_FILE, "");
    assert_null(archive_read_body(archive, PAGE_HASH, &error));
    assert_error_says(error, "does not unpack");
    assert_null(archive_read_body(archive, "../archive", &error));
    assert_error_says(error, "must be a SHA-256");
}

static void warns_of_age_and_of_what_is_unknown(G_GNUC_UNUSED void **state)
{
    sample_write("a", "hello");
    g_autoptr(Archive) archive = archive_open("a", NULL);
    g_autoptr(GPtrArray) fresh = archive_warnings(archive, archive->recorded_at_s + 24 * 3600);
    assert_int_equal(fresh->len, 1);
    assert_string_equal(fresh->pdata[0], "a note");

    g_clear_pointer(&archive->build_folder, g_free);
    g_clear_pointer(&archive->rating, g_free);
    g_autoptr(GPtrArray) stale = archive_warnings(archive, archive->recorded_at_s + 25 * 3600);
    assert_contains(stale->pdata[0], "25 hours old");
    assert_contains(stale->pdata[1], "--build");
    assert_contains(stale->pdata[2], "--ect");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(all_that_is_written_is_read_back),
        scratch_test(absent_members_default_and_unknown_ones_are_ignored),
        scratch_test(opens_as_users_save_and_name_it),
        scratch_test(damage_is_named_by_file_place_and_cause),
        scratch_test(files_must_be_regular_and_within_their_limit),
        scratch_test(a_body_is_checked_when_it_is_read),
        scratch_test(warns_of_age_and_of_what_is_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
