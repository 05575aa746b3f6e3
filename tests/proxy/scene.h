/* A recording and a dist in a temporary folder, and a site made of them. Any failure fails the test. */
#pragma once

#include "archives/writer.h"
#include "proxy/codec.h"
#include "proxy/site.h"

#define PAGE_URL "https://app.test/"

typedef struct {
    char *folder, *dist;
    Archive *archive;
    ArchiveWriter *writer;
    BodyStore *store;
    const Stub *stubs; /* borrowed, like the aliases; for the next scene_open */
    const Alias *aliases;
    size_t stub_count, alias_count;
    Site *site;
    SiteResponse response; /* the latest */
    char *text;            /* its body, decoded */
} Scene;

int scene_set_up(void **state);
int scene_tear_down(void **state);
#define scene_test(test) cmocka_unit_test_setup_teardown(test, scene_set_up, scene_tear_down)

void scene_write(Scene *scene, const char *path, const char *text);

/* Stores a body. The caller frees the hash. */
char *scene_store(Scene *scene, const char *text);

/* Records a 200. `body` may be NULL. */
Entry *scene_record(Scene *scene, const char *method, const char *url, const char *body);
Entry *scene_record_page(Scene *scene, const char *url, const char *html);
Entry *scene_record_built(Scene *scene, const char *path, const char *body);

/* Says that the real server sent `entry`, whose body is `text`, with this codec. */
void scene_compress(Entry *entry, const char *text, Codec codec);

/* Finishes the recording, if it has entries, and makes scene->site anew; with the dist, if a file was written. */
bool scene_try_open(Scene *scene, DocumentMode mode, GError **error);
void scene_open(Scene *scene, DocumentMode mode);

/* Fills in what `request` lacks from `url`, as a GET. Returns scene->text. */
const char *scene_ask(Scene *scene, const char *url, SiteRequest request);
const char *scene_get(Scene *scene, const char *url);

/* Of the latest response; NULL if it has none. */
const char *scene_header(const Scene *scene, const char *name);

bool scene_warns(const Scene *scene, const char *part);

/* Text that compresses much as code does. The caller frees it. */
char *scene_code(guint32 seed, size_t size);

/* What the library's one-shot call makes of `text`. */
size_t scene_encoded_size(const char *text, Codec codec);

/* As much as the first `size` bytes of `body` decode to. The caller frees it. */
char *scene_decode(const char *encoding, GBytes *body, size_t size);
