#include "archives/body_stream.h"
#include "archives/build_files.h"
#include "archives/pack/packer.h"
#include "sample.h"

#include <sys/stat.h>

static void shell(const char *script)
{
    int status;
    assert_true(g_spawn_sync(NULL, (char *[]){"/bin/sh", "-ec", (char *)script, NULL}, NULL, 0, NULL, NULL, NULL, NULL,
                             &status, NULL));
    if (status)
        fail_msg("failed: %s", script);
}

/* The archive "a", recorded with the build "dist". */
static void record_with_build(const char *here)
{
    scratch_write("dist/index.html", "page");
    g_autoptr(ArchiveWriter) writer = archive_writer_new("a", NULL);
    g_autoptr(Archive) archive = sample_new(writer, "page");
    g_free(archive->build_folder);
    archive->build_folder = g_build_filename(here, "dist", NULL);
    build_files_identify(archive);
    assert_true(archive_writer_commit(writer, archive, NULL));
}

/* The error or the warnings of packing "a". */
static char *pack(PackOptions options)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Archive) archive = archive_open("a", NULL);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *file = packer_write(archive, &options, warnings, &error);
    g_ptr_array_add(warnings, NULL);
    return file ? g_strjoinv("\n", (char **)warnings->pdata) : g_strconcat("error: ", error->message, NULL);
}

static void assert_pack_says(PackOptions options, const char *part)
{
    g_autofree char *said = pack(options);
    assert_contains(said, part);
}

static void tar_and_reprise_read_each_others_packs(void **state)
{
    scratch_write("dist/é/archive.json", "the build's own");
    record_with_build(*state);
    assert_new_string(pack((PackOptions){.with_build = true}), "");
    shell("[ $(stat -c %a a.tar.zst) = 600 ]; [ \"$(tar --zstd -tvf a.tar.zst | grep -v '^.rw.------ 0/0 ')\" = '' ];"
          "mkdir -p top/build; tar --zstd -xf a.tar.zst -C top/build; diff -r dist top/build/build;"
          "if grep -q \"$PWD\" top/build/HANDOFF.txt; then exit 1; fi;"
          "touch top/build/._archive.json top/build/build/._index.html top/build/notes.txt;"
          "tar --zstd -cf dot -C top/build .; tar --zstd -cf one -C top build; tar --zstd --format=pax -cf two top;"
          "long=$(printf %0120d 0); mkdir $long; cp -r top $long; tar --zstd -cf long $long; tar --zstd --format=pax "
          "-cf longer $long;"
          "mkdir named; cp a.tar.zst named/archive.json");
    const char *paths[] = {"a.tar.zst", "top/build", "dot", "one", "two", "long", "longer", "named/archive.json"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        assert_new_string(sample_read_page(paths[i]), "page");
        g_autoptr(Archive) archive = archive_open(paths[i], NULL);
        assert_true(archive->carries_build && archive_check_bodies(archive, NULL));
    }
}

static void bad_packs_are_refused_with_the_cause(G_GNUC_UNUSED void **state)
{
    static const char *const rows[][2] = {
        {"tar --zstd -Pcf p --transform s,a/HAND,a/../../, a", "is outside the archive's folder"},
        {"tar --zstd -Pcf p \"$PWD/a\"", "is outside the archive's folder"},
        {"ln -s a link; tar --zstd -cf p a link", "'link' is a symbolic link"},
        {"echo x >one; ln one two; tar --zstd -cf p a one two", "'two' is a hard link"},
        {"mkfifo pipe; tar --zstd -cf p a pipe", "is a device or a pipe"},
        {"truncate -s 1M holes; echo x >>holes; tar --zstd -Scf p a holes", "is a sparse file"},
        {"tar --zstd --hard-dereference -cf p a ./a/timing.json", "'a/timing.json' is there twice"},
        {"cp -r a b; tar --zstd -cf p a b", "more than one archive"},
        {"tar --zstd -cf p a/bodies", "it has no archive.json"},
        {"tar --zstd -cf p a/archive.json a/timing.json", ".zst is damaged: it is missing"},
        {"truncate -s 400M zeros; tar -cf - zeros | head -c 9999 | zstd >p", "unpacks to more than 100 MB"},
        {"tar -cf - a | zstd --long=30 >p", "window is past the limit of 128 MiB"},
        {"x=$(printf %0120000d 0); tar --zstd --format=pax --pax-option a:=$x --pax-option b:=$x --pax-option c:=$x "
         "--pax-option d:=$x -cf p a/timing.json",
         "a tar header is past the limit"},
        {"tar --zstd -cf p --transform s,HAND,$(printf %03000d 0), a", "its names are past the limit"},
        {"tar --zstd --format=pax --pax-option path=a/archive.json -cf p a", "that tar programs read differently"},
        {"{ tar -cf - --transform s,HAND,$(printf %0120d 0), a/HANDOFF.txt | head -c 1024; tar --format=pax -cf - a; } "
         "| zstd >p",
         "that tar programs read differently"},
        {"tar --zstd -cf p --transform 's,HANDOFF.txt,folder/,' a", "size is written in a way"},
        {"tar --zstd -cf p a; tar --zstd -cf - a/timing.json >>p", "goes on after the end"},
        {"{ tar -cf - a; echo more; } | zstd >p", "goes on after the end"},
        {"seq 1000 | zstd >p", "not a whole tar file"},
        {"tar -czf p a", "no .tar.zst"},
    };
    sample_write("a", "page");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        shell(rows[i][0]);
        GError *error = NULL;
        assert_null(archive_open("p", &error));
        assert_error_says(error, rows[i][1]);
    }
}

static void a_pack_that_is_cut_anywhere_is_refused(void **state)
{
    record_with_build(*state);
    assert_new_string(pack((PackOptions){.out = "p", .with_build = true}), "");
    struct stat status;
    assert_int_equal(stat("p", &status), 0);
    for (off_t size = status.st_size - 1; size >= 0; size -= status.st_size - size < 400 ? 1 : 17) {
        assert_int_equal(truncate("p", size), 0);
        g_autoptr(GError) error = NULL;
        assert_null(archive_open("p", &error));
        assert_non_null(error);
    }
}

static void it_replaces_only_a_pack_and_only_with_a_whole_one(void **state)
{
    record_with_build(*state);
    scratch_write("main.c", "int main;");
    assert_pack_says((PackOptions){.out = "main.c"}, "is not a pack, and would be lost");
    assert_new_string(scratch_read("main.c"), "int main;");
    shell("tar --zstd -cf backup a main.c");
    assert_pack_says((PackOptions){.out = "backup"}, "holds more than an archive, and would be lost");
    assert_pack_says((PackOptions){.out = "a/new/p"}, "cannot be written into the archive");
    assert_pack_says((PackOptions){.out = "dist/p", .with_build = true}, "cannot be written into the build");
    assert_new_string(pack((PackOptions){.out = "p"}), "");
    assert_new_string(pack((PackOptions){.out = "p"}), "");
    shell("for body in a/bodies/*; do printf rage | zstd >$body; done");
    assert_pack_says((PackOptions){.out = "p"}, "does not match its name");
    assert_new_string(sample_read_page("p"), "page");
}

static void only_the_recorded_build_is_carried(void **state)
{
    scratch_write("dist/.git/config", "");
    scratch_write("dist/.env.local", "A=1");
    record_with_build(*state);
    assert_pack_says((PackOptions){.with_build = true}, "may be private: .env.local, .git;");
    scratch_write("dist/.env.local", "A=2");
    assert_pack_says((PackOptions){.with_build = true}, "has changed since the recording; name the deployed");
    shell("mv dist moved; rm -r moved/.git moved/.env.local");
    assert_pack_says((PackOptions){.with_build = true}, "is not on this machine");
    assert_pack_says((PackOptions){.build = "moved"}, "though in no file that the page loaded");
    scratch_write("moved/index.html", "rage");
    assert_pack_says((PackOptions){.build = "moved"}, "is not the recorded build: its index.html differs");

    shell("mkdir x; tar --zstd -xf a.tar.zst -C x; echo more >>x/build/index.html");
    g_autoptr(Archive) changed = archive_open("x", NULL);
    GError *error = NULL;
    assert_null(build_files_carried(changed, &error));
    assert_error_says(error, "is not the one that was packed");
}

static void a_carried_build_is_replaced_only_as_it_came(void **state)
{
    record_with_build(*state);
    assert_new_string(pack((PackOptions){.with_build = true}), "");
    shell("for to in x y; do mkdir $to; tar --zstd -xf a.tar.zst -C $to; done; printf mine >y/build/index.html");
    sample_write("x", "new");
    GError *error = NULL;
    assert_null(archive_writer_new("y", &error));
    assert_error_says(error, "y/build is not part of the archive");
}

static bool collect(void *text, const uint8_t *bytes, size_t size)
{
    return g_string_append_len(text, (const char *)bytes, (gssize)size);
}

static void a_large_body_streams_from_either_kind_of_pack(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) page = g_string_new(NULL);
    while (page->len < 700000)
        g_string_append_printf(page, "%x", g_rand_int(random));
    sample_write("a", page->str);
    assert_new_string(pack((PackOptions){.out = "ours"}), "");
    shell("tar --zstd -cf tars a");
    const char *paths[] = {"a", "ours", "tars"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autoptr(Archive) archive = archive_open(paths[i], NULL);
        const char *hash = ((const Entry *)archive->entries->pdata[0])->body;
        g_autoptr(GString) got = g_string_new(NULL);
        assert_true(archive_stream_body(archive, hash, page->len, collect, got));
        assert_true(g_string_equal(got, page));
        assert_false(archive_stream_body(archive, hash, page->len - 1, collect, got));
    }
}

static void a_build_of_zeros_is_not_taken_for_a_bomb(void **state)
{
    shell("mkdir dist; truncate -s 105M dist/zeros");
    record_with_build(*state);
    assert_new_string(pack((PackOptions){.with_build = true}), "");
    assert_new_string(sample_read_page("a.tar.zst"), "page");
}

static void commands_name_only_a_build_that_is_here(void **state)
{
    record_with_build(*state);
    g_autoptr(Archive) archive = archive_open("a", NULL);
    assert_new_string(archive_local_build(archive), archive->build_folder);
    scratch_write("dist/new.js", "");
    g_autofree char *command = archive_calibrate_command(archive);
    assert_contains(command, " --dist recorded=BUILD ");
    assert_new_string(archive_command_word("a\xe2\x80\xae\xe2\x80\xac", "OTHER"), "OTHER");
    assert_new_string(archive_command_word("a\nb", "OTHER"), "OTHER");
}

static void a_changed_copy_holds_only_the_bodies_that_it_names(G_GNUC_UNUSED void **state)
{
    sample_write("a", "private");
    g_autoptr(Archive) archive = archive_open("a", NULL);
    g_autoptr(ArchiveWriter) writer = archive_writer_new("a", NULL);
    assert_true(archive_writer_keep_bodies(writer, archive, NULL));
    g_ptr_array_remove_index(archive->entries, 0);
    g_clear_pointer(&archive->build_document, g_free);
    assert_true(archive_writer_commit(writer, archive, NULL));
    assert_int_equal(rmdir("a/bodies"), 0);

    GError *error = NULL;
    scratch_write("a/build/index.html", "the user's own");
    assert_null(archive_writer_new("a", &error));
    assert_error_says(error, "a/build is not part of the archive");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(tar_and_reprise_read_each_others_packs),
        scratch_test(bad_packs_are_refused_with_the_cause),
        scratch_test(a_pack_that_is_cut_anywhere_is_refused),
        scratch_test(it_replaces_only_a_pack_and_only_with_a_whole_one),
        scratch_test(only_the_recorded_build_is_carried),
        scratch_test(a_carried_build_is_replaced_only_as_it_came),
        scratch_test(a_large_body_streams_from_either_kind_of_pack),
        scratch_test(a_build_of_zeros_is_not_taken_for_a_bomb),
        scratch_test(commands_name_only_a_build_that_is_here),
        scratch_test(a_changed_copy_holds_only_the_bodies_that_it_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
