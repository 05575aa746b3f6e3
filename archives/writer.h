/* Writes an archive so that, whenever the program stops, its folder holds the old archive or the new one, whole. */
#pragma once

#include "archives/archive.h"

typedef struct ArchiveWriter ArchiveWriter;

/* A folder named after the page, inside one under the temporary folder that is the user's alone. The caller frees it.
 */
char *archive_default_folder(const char *url, GError **error);

/* The same, named after `variant` too unless that is NULL. */
char *archive_variant_folder(const char *url, const char *variant, GError **error);

/* Refuses a folder in a git work tree, and one that is neither empty nor an archive. Changes nothing in `folder`. */
ArchiveWriter *archive_writer_new(const char *folder, GError **error);

/* Stores a body and returns its hash, which the caller frees. */
char *archive_writer_add_body(ArchiveWriter *writer, GBytes *body, GError **error);

/* Makes this a changed copy of `source`: any opened archive, from a folder or a pack, the writer's own or another. The
 * commit takes from it each body that the result names and that was not added, and no other, and the build if it
 * carries one. In place, this and the commit fail if something else has replaced the source since it was opened.
 * `source` must last until the commit, and may be the archive that is changed and committed:
 *
 *   archive = archive_open(...); writer = archive_writer_new(out ? out : archive->folder, ...);
 *   archive_writer_keep_bodies(writer, archive, ...);
 *   drop entries; entry->body = archive_writer_add_body(writer, changed, ...);
 *   archive_writer_commit(writer, archive, ...);
 */
bool archive_writer_keep_bodies(ArchiveWriter *writer, const Archive *source, GError **error);

/* Puts `archive` and the bodies that it names in place, owner-only, and sets archive->folder and each entry's
 * body_bytes; it is then no pack. Fails rather than write what archive_open would refuse. */
bool archive_writer_commit(ArchiveWriter *writer, Archive *archive, GError **error);

/* Discards what was not committed. */
void archive_writer_free(ArchiveWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ArchiveWriter, archive_writer_free)
