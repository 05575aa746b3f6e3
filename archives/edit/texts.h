/* Every text of an archive that came from the site or the user, but for the bodies. */
#pragma once

#include "archives/archive.h"

typedef enum {
    TEXT_URL,
    TEXT_HOST,
    TEXT_HEADER,
    TEXT_STAND_IN,   /* its value */
    TEXT_BUILD_PATH, /* the build's folder, or a file in it */
    TEXT_SETTING,    /* one that Chrome would refuse once changed; it may be set to NULL */
    TEXT_OTHER,
} TextKind;

/* `*text` is not NULL, and may be changed in place. `entry` is the number of the entry or WebSocket that has it, or 0.
 */
typedef bool TextVisitor(void *data, char **text, TextKind kind, guint entry, GError **error);

/* Stops at the first failure. */
bool texts_visit(Archive *archive, TextVisitor *visit, void *data, GError **error);
