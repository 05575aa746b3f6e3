/* Loads of https://shop.test/ that no browser made: three timing runs and a body load, each with its page. */
#pragma once

#include "archives/writer.h"
#include "base/scratch.h"
#include "recorder/capture.h"
#include "recorder/top_up.h"

#define SHOP "https://shop.test"

enum { SCENE_RUNS = 3, SCENE_BODIES = SCENE_RUNS, SCENE_LOADS };

typedef struct Scene {
    Load *loads[SCENE_LOADS];
    GPtrArray *server_times; /* a GArray of ServerTimes for each load */
    LoadOptions options;
    const char *const *mounts;
    GPtrArray *texts;    /* what the loads point to */
    struct Scene *plays; /* with scene_play */
} Scene;

Scene *scene_new(const char *page_url, const char *page_body);
void scene_free(Scene *scene);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scene, scene_free)

/* Gives the scene a workload, and returns a scene that it owns: of that, the body load is what the workload asked for
 * after the load, and run 0 is the timed play. */
Scene *scene_play(Scene *scene);

/* A GET that was answered 200 after 10 ms on a busy link. Only the body load keeps `body`. */
LoadRequest *scene_add(Scene *scene, int load, const char *type, const char *url, const char *body);

/* The same in every load. Returns the body load's. */
LoadRequest *scene_add_to_all(Scene *scene, const char *type, const char *url, const char *body);

/* The times of the request last added to a load. */
ServerTimes *scene_last_times(Scene *scene, int load);

void scene_add_header(Scene *scene, LoadRequest *request, const char *name, const char *value);

Capture scene_capture(const Scene *scene, GPtrArray *empty_runs);

/* Writes the archive to the folder "out", and opens it. `build` may be NULL. */
Archive *scene_record(Scene *scene, const char *build);

/* Tops up the archive in "out". The fitted network has a group for api.test. */
Additions *scene_append(Scene *scene);

/* The nth entry with this URL, or NULL. */
const Entry *scene_entry(const Archive *archive, const char *url, int nth);

char *scene_read_body(const Archive *archive, const char *hash);

/* The notes, or the gaps' URLs, with a space between them. */
char *scene_notes(const Archive *archive);
char *scene_gaps(const Archive *archive);
