/* The demo app: a small page with one module for each case that the lab's loop must get right. It is a folder that
 * holds DEMO_MARK; its build is the folder `dist` in it. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "harness/report/text.h"

#define DEMO_FOLDER "reprise-demo"
#define DEMO_MARK "reprise-demo.json"

/* What it sets in window.__ready, as --features takes them. */
#define DEMO_FEATURES "i18n,hero_data,charts,markdown,analytics,badges"

/* `folder` may be NULL. */
bool demo_is_at(const char *folder);

/* The real path of the demo app: the current folder, the current target's project, or DEMO_FOLDER here. The error says
 * to run gen. The caller frees it. */
char *demo_find(GError **error);

/* Writes each file that is missing; with `force`, each that differs too. Adds the paths of those written to `written`,
 * and of those that differ and were left to `kept`. It refuses a folder that holds anything but the demo app. */
bool demo_generate(const char *app, bool force, json_t *written, json_t *kept, GError **error);

/* A new object from each feature with a marked block to "static", "deferred" or "edited"; null if `app`, which may be
 * NULL, is not the demo app, or its source cannot be read. */
json_t *demo_modes(const char *app);

/* One line for such an object; nothing for null. */
void demo_modes_text(Text *text, const json_t *modes);

/* Rewrites the block of `feature`, a name or the path of its module, unless it is so already. Returns its name, which
 * is static; NULL on failure. */
const char *demo_set_mode(const char *app, const char *feature, bool is_deferred, bool *has_changed, GError **error);
