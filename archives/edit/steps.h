/* The two steps of an edit. Each changes `archive` in memory, and adds what it did to `edit`. */
#pragma once

#include "archives/edit/censor.h"
#include "archives/edit/edit.h"
#include "archives/writer.h"

bool drop_from_archive(Archive *archive, const EditOptions *options, Edit *edit, GError **error);

/* `writer` gets the changed bodies; it is NULL in a dry run. */
bool redact_archive(Archive *archive, Censor *censor, ArchiveWriter *writer, Edit *edit, GError **error);

void edit_warn(Edit *edit, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Takes `flag`. */
void edit_note_unmatched(Edit *edit, char *flag, const char *advice);
