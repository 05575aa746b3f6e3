/* Finding a build's chunks and their maps from what a browser loaded. */
#include "archives/writer.h"
#include "base/scratch.h"
#include "harness/lab/catalog.h"

#define MAP "{\"version\":3,\"sources\":[\"../../src/a.js\"],\"mappings\":\"AAAA\"}"

static const char *state_at(Catalog *catalog, const char *url)
{
    const Chunk *chunk = catalog_by_url(catalog, url, NULL);
    return chunk ? map_state_key(chunk->map_state) : "no chunk";
}

static void finds_maps_in_the_build_alone(void **state)
{
    g_autofree char *outside = g_build_filename(*state, "out.map", NULL);
    const char *const cases[][2] = {
        {"../maps/m%201.map?v=2#x", "used"},
        {"/base/maps/m%201.map", "used"},
        {"https://cdn.test/v1/maps/m%201.map", "used"},
        {"../../out.map", "missing"},
        {"..%2F..%2Fout.map", "missing"},
        {"../../dist-2/out.map", "missing"},
        {outside, "missing"},
        {"../maps", "missing"},
    };
    scratch_write("out.map", MAP);
    scratch_write("dist-2/out.map", MAP);
    scratch_write("dist/maps/m 1.map", MAP);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strconcat("1;\n//# sourceMappingURL=", cases[i][0], NULL);
        scratch_write("dist/js/a.js", text);
        g_autoptr(Catalog) catalog = catalog_open("dist", NULL, NULL);
        assert_string_equal(state_at(catalog, "https://site.test/js/a.js"), cases[i][1]);
    }
}

static void record(ArchiveWriter *writer, Archive *archive, const char *url, const char *text)
{
    g_autoptr(GBytes) body = g_bytes_new(text, strlen(text));
    Entry *entry = archive_add_entry(archive);
    entry->method = g_strdup("GET");
    entry->url = g_strdup(url);
    entry->is_page = g_str_has_suffix(url, "/");
    entry->type = g_strdup(entry->is_page ? "Document" : "Script");
    entry->status = 200;
    entry->server_ms = 0;
    entry->body = archive_writer_add_body(writer, body, NULL);
}

static void finds_what_a_replay_serves(G_GNUC_UNUSED void **state)
{
    scratch_write("dist/index.html", "<p>");
    scratch_write("dist/js/a.js", "1;");
    scratch_write("dist/js/a.js.map", MAP);
    g_autoptr(GError) error = NULL;
    g_autoptr(Archive) archive = archive_new();
    g_autoptr(ArchiveWriter) writer = archive_writer_new("archive", NULL);
    archive->url = g_strdup("https://site.test/shop/");
    archive->final_url = g_strdup(archive->url);
    g_ptr_array_add(archive->mounts, g_strdup(archive->url));
    record(writer, archive, archive->url, "<p>");
    record(writer, archive, "https://tags.test/t.js?id=1", "one");
    record(writer, archive, "https://tags.test/t.js?id=2", "three");
    record(writer, archive, "https://tags.test/u.js?at=1", "four");
    assert_string_equal(archive_writer_commit(writer, archive, &error) ? "" : error->message, "");
    g_autoptr(Archive) opened = archive_open("archive", NULL);
    g_autoptr(Catalog) catalog = catalog_open("dist", opened, NULL);
    Match match;
    const Chunk *own = catalog_by_url(catalog, "https://site.test/shop/js/a.js?v=1", &match);
    assert_int_equal(match, MATCH_PATH);
    assert_string_equal(g_array_index(own->sources, ChunkSource, 0).source->name, "src/a.js");
    assert_ptr_equal(own, catalog_by_url(catalog, "https://site.test/shop/js/a.js", NULL));
    assert_int_equal(catalog_by_url(catalog, "https://tags.test/t.js?id=1", &match)->size_bytes, 3);
    assert_int_equal(match, MATCH_RECORDED);
    assert_string_equal(catalog_by_url(catalog, "https://tags.test/u.js?at=2", NULL)->name, "https://tags.test/u.js");
    assert_string_equal(state_at(catalog, "https://tags.test/t.js?id=3"), "no chunk");
    assert_string_equal(state_at(catalog, "https://site.test/shop/index.html"), "no chunk");
}

static void matches_served_text(G_GNUC_UNUSED void **state)
{
    scratch_write("dist/js/a-B7d0sLmw.js", "1;\n//# debugId=AB\n//# sourceMappingURL=m.map");
    scratch_write("dist/js/m.map", MAP);
    const struct {
        const char *url, *text, *match;
        guint sources;
    } cases[] = {
        {"https://cdn.test/elsewhere.js", "1;\n//# debugId=AB\n//# sourceMappingURL=m.map", "sha256", 1},
        {"https://cdn.test/elsewhere.js", "1;\n//# debugId=ab", "debug-id", 1},
        {"https://site.test/js/a-B7d0sLmw.js", "2;\n//# sourceMappingURL=m.map", "different-build", 0},
        {"https://site.test/js/a-Ck2f9aQx.js", "2;\n//# debugId=ac", "different-build", 0},
        {"https://site.test/js/b.js", "", "none", 0},
    };
    g_autoptr(Catalog) catalog = catalog_open("dist", NULL, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GBytes) text = g_bytes_new(cases[i].text, strlen(cases[i].text));
        Match match;
        const Chunk *chunk = catalog_by_text(catalog, cases[i].url, CHUNK_SCRIPT, text, &match);
        assert_string_equal(match_key(match), cases[i].match);
        assert_true(g_bytes_equal(chunk->text, text));
        assert_int_equal(chunk->sources->len, cases[i].sources);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(finds_maps_in_the_build_alone),
        scratch_test(finds_what_a_replay_serves),
        scratch_test(matches_served_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
