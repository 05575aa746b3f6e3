#include "scene.h"

#include "base/files.h"
#include "check.h"

#include <brotli/decode.h>
#include <brotli/encode.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

enum { MAX_TEXT_BYTES = 8 << 20, GZIP_EXTRA_BYTES = 12 };

int scene_set_up(void **state)
{
    Scene *scene = g_new0(Scene, 1);
    scene->folder = g_dir_make_tmp("reprise-scene-XXXXXX", NULL);
    scene->dist = g_build_filename(scene->folder, "dist", NULL);
    g_autofree char *recording = g_build_filename(scene->folder, "archive", NULL);
    scene->archive = archive_new();
    scene->archive->url = g_strdup(PAGE_URL);
    scene->archive->final_url = g_strdup(PAGE_URL);
    scene->writer = archive_writer_new(recording, NULL);
    scene->store = body_store_new(NULL);
    *state = scene;
    return scene->writer && scene->store ? 0 : -1;
}

int scene_tear_down(void **state)
{
    Scene *scene = *state;
    site_free(scene->site);
    body_store_free(scene->store);
    g_clear_pointer(&scene->writer, archive_writer_free);
    archive_free(scene->archive);
    files_remove_tree(scene->folder);
    site_response_clear(&scene->response);
    g_free(scene->text);
    g_free(scene->dist);
    g_free(scene->folder);
    g_free(scene);
    return 0;
}

void scene_write(Scene *scene, const char *path, const char *text)
{
    g_autofree char *file = g_build_filename(scene->dist, path, NULL);
    g_autofree char *folder = g_path_get_dirname(file);
    g_mkdir_with_parents(folder, 0700);
    assert_true(g_file_set_contents_full(file, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

char *scene_store(Scene *scene, const char *text)
{
    g_autoptr(GBytes) bytes = g_bytes_new(text, strlen(text));
    char *hash = archive_writer_add_body(scene->writer, bytes, NULL);
    assert_non_null(hash);
    return hash;
}

Entry *scene_record(Scene *scene, const char *method, const char *url, const char *body)
{
    Entry *entry = archive_add_entry(scene->archive);
    entry->method = g_strdup(method);
    entry->url = g_strdup(url);
    entry->type = g_strdup(g_str_has_suffix(url, ".js")    ? "Script"
                           : g_str_has_suffix(url, ".css") ? "Stylesheet"
                                                           : "Fetch");
    entry->status = 200;
    entry->body = body ? scene_store(scene, body) : NULL;
    entry->body_bytes = entry->encoded_bytes = body ? strlen(body) : 0;
    return entry;
}

Entry *scene_record_page(Scene *scene, const char *url, const char *html)
{
    Entry *entry = scene_record(scene, "GET", url, html);
    g_free(entry->type);
    entry->type = g_strdup("Document");
    entry->is_page = true;
    return entry;
}

Entry *scene_record_built(Scene *scene, const char *path, const char *body)
{
    const GPtrArray *mounts = scene->archive->mounts;
    g_autofree char *url = g_strconcat(mounts->len ? mounts->pdata[0] : PAGE_URL, path, NULL);
    Entry *entry = scene_record(scene, "GET", url, body);
    entry->build_path = g_strdup(path);
    return entry;
}

size_t scene_encoded_size(const char *text, Codec codec)
{
    size_t length = strlen(text), size = length * 2 + 1024;
    g_autofree uint8_t *output = g_malloc(size);
    if (codec.encoding == ENCODING_ZSTD)
        return ZSTD_compress(output, size, text, length, codec.level);
    if (codec.encoding == ENCODING_BROTLI) {
        assert_true(
            BrotliEncoderCompress(codec.level, 22, BROTLI_MODE_GENERIC, length, (const uint8_t *)text, &size, output));
        return size;
    }
    assert_int_equal(compress2(output, &size, (const Bytef *)text, length, codec.level), Z_OK);
    return size + (codec.encoding == ENCODING_GZIP ? GZIP_EXTRA_BYTES : 0);
}

void scene_compress(Entry *entry, const char *text, Codec codec)
{
    entry->encoding = g_strdup(encoding_traits[codec.encoding].name);
    entry->encoded_bytes = scene_encoded_size(text, codec);
}

bool scene_try_open(Scene *scene, DocumentMode mode, GError **error)
{
    bool has_archive = scene->archive->entries->len > 0;
    if (has_archive && scene->writer) {
        assert_true(archive_writer_commit(scene->writer, scene->archive, NULL));
        g_clear_pointer(&scene->writer, archive_writer_free);
    }
    site_free(scene->site);
    scene->site = site_new(&(SiteOptions){.archive = has_archive ? scene->archive : NULL,
                                          .dist = g_file_test(scene->dist, G_FILE_TEST_EXISTS) ? scene->dist : NULL,
                                          .document = mode,
                                          .store = scene->store,
                                          .stubs = scene->stubs,
                                          .stub_count = scene->stub_count,
                                          .aliases = scene->aliases,
                                          .alias_count = scene->alias_count},
                           error);
    return scene->site != NULL;
}

void scene_open(Scene *scene, DocumentMode mode)
{
    g_autoptr(GError) error = NULL;
    if (!scene_try_open(scene, mode, &error))
        fail_msg("%s", error->message);
}

char *scene_decode(const char *encoding, GBytes *body, size_t size)
{
    const uint8_t *input = body ? g_bytes_get_data(body, NULL) : NULL;
    if (!encoding || !input)
        return g_strndup(input ? (const char *)input : "", size);
    size_t room = MAX_TEXT_BYTES;
    uint8_t *text = g_malloc0(room + 1), *next = text;
    if (g_str_equal(encoding, "br")) {
        BrotliDecoderState *decoder = BrotliDecoderCreateInstance(NULL, NULL, NULL);
        assert_int_not_equal(BrotliDecoderDecompressStream(decoder, &size, &input, &room, &next, NULL),
                             BROTLI_DECODER_RESULT_ERROR);
        BrotliDecoderDestroyInstance(decoder);
    } else if (g_str_equal(encoding, "zstd")) {
        ZSTD_DCtx *decoder = ZSTD_createDCtx();
        ZSTD_DCtx_setParameter(decoder, ZSTD_d_windowLogMax, 23);
        ZSTD_outBuffer output = {text, room, 0};
        assert_false(ZSTD_isError(ZSTD_decompressStream(decoder, &output, &(ZSTD_inBuffer){input, size, 0})));
        text[output.pos] = 0;
        ZSTD_freeDCtx(decoder);
    } else {
        z_stream stream = {.next_in = input, .avail_in = (uInt)size, .next_out = text, .avail_out = (uInt)room};
        inflateInit2(&stream, MAX_WBITS + (g_str_equal(encoding, "gzip") ? 16 : 0));
        assert_int_not_equal(inflate(&stream, Z_SYNC_FLUSH), Z_DATA_ERROR);
        inflateEnd(&stream);
    }
    return (char *)text;
}

const char *scene_ask(Scene *scene, const char *url, SiteRequest request)
{
    const char *host = url + strcspn(url, ":") + strlen("://");
    g_autofree char *scheme = g_strndup(url, strcspn(url, ":"));
    g_autofree char *authority = g_strndup(host, strcspn(host, "/"));
    request.method = request.method ? request.method : "GET";
    request.scheme = scheme;
    request.authority = authority;
    request.path = host + strlen(authority);
    site_response_clear(&scene->response);
    site_answer(scene->site, &request, &scene->response);

    GBytes *body = scene->response.body;
    if (body && !scene->response.stays_open) {
        g_autofree char *length = g_strdup_printf("%zu", g_bytes_get_size(body));
        assert_string_equal(scene_header(scene, "content-length"), length);
    }
    g_free(scene->text);
    scene->text = scene_decode(scene_header(scene, "content-encoding"), body, body ? g_bytes_get_size(body) : 0);
    return scene->text;
}

const char *scene_get(Scene *scene, const char *url)
{
    return scene_ask(scene, url, (SiteRequest){.accept_encoding = "gzip, deflate, br, zstd"});
}

const char *scene_header(const Scene *scene, const char *name)
{
    for (size_t i = 0; i < scene->response.header_count; i++)
        if (g_str_equal(scene->response.headers[i].name, name))
            return scene->response.headers[i].value;
    return NULL;
}

bool scene_warns(const Scene *scene, const char *part)
{
    const GPtrArray *warnings = site_warnings(scene->site);
    for (guint i = 0; i < warnings->len; i++)
        if (strstr(warnings->pdata[i], part))
            return true;
    return false;
}

char *scene_code(guint32 seed, size_t size)
{
    static const char *const words[] = {"function ", "return ", "const ", "this.", "value",
                                        "=>{",       "});",     "null",   "if("};
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    GString *text = g_string_new(NULL);
    while (text->len < size) {
        g_string_append(text, words[g_rand_int_range(random, 0, G_N_ELEMENTS(words))]);
        if (g_rand_boolean(random))
            g_string_append_printf(text, "v%x", g_rand_int_range(random, 0, g_rand_int_range(random, 1, 300)));
    }
    return g_string_free(g_string_truncate(text, size), false);
}
