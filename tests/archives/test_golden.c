/* golden/ is the format as released. Its files never change: a later format must still open it. */
#include "archives/format.h"
#include "archives/pack/packer.h"
#include "archives/socket.h"
#include "sample.h"

#define GOLDEN TESTS_DIR "/archives/golden"

static void assert_golden(const char *path)
{
    assert_new_string(sample_read_page(path), "<!doctype html><link rel=\"stylesheet\" "
                                              "href=\"https://cdn.test/v7/app.css\"><h1>Golden</h1>\n<!-- edge -->\n");
    g_autoptr(Archive) archive = archive_open(path, NULL);
    assert_true(archive->carries_build && archive_check_bodies(archive, NULL));
    assert_string_equal(archive->final_url, "https://shop.test/#/home");
    assert_near(archive->network->bandwidth_mbps.value, 9, 0);
    assert_near(network_rtt_ms(archive->network), 80, 0);
    assert_near(archive->field_ms[ROW_LCP], 812.4, 0);
    assert_near(archive_page(archive)->hints_ms, 5, 0);
    assert_true(archive_param_is_volatile(archive, "https://api.test/rpc", "t"));
    assert_int_equal(((const Socket *)archive->sockets->pdata[0])->server_messages->len, 2);

    g_autofree char *json = scratch_read(GOLDEN "/archive.json"), *timing = scratch_read(GOLDEN "/timing.json");
    assert_new_string(format_archive_text(archive), json);
    assert_new_string(format_timing_text(archive), timing);
}

static void it_opens_whole(G_GNUC_UNUSED void **state)
{
    assert_golden(GOLDEN);
}

static void it_is_the_same_as_a_pack_and_as_a_copy_of_that(G_GNUC_UNUSED void **state)
{
    g_autoptr(Archive) golden = archive_open(GOLDEN, NULL);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *file = packer_write(golden, &(PackOptions){.out = "pack", .with_build = true}, warnings, NULL);
    assert_golden("pack");

    g_autoptr(Archive) packed = archive_open(file, NULL);
    g_autoptr(ArchiveWriter) writer = archive_writer_new("copy", NULL);
    assert_true(archive_writer_keep_bodies(writer, packed, NULL) && archive_writer_commit(writer, packed, NULL));
    assert_golden("copy");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(it_opens_whole),
        scratch_test(it_is_the_same_as_a_pack_and_as_a_copy_of_that),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
