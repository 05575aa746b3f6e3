/* What edit and export did, as in report.h. */
#pragma once

#include "archives/edit/edit.h"
#include "archives/export.h"
#include "harness/report/text.h"

json_t *report_edit_json(const Archive *archive, const Edit *edit, bool dry_run, json_t *next);
void report_edit_text(Text *text, const Archive *archive, const Edit *edit, bool dry_run, json_t *next);

json_t *report_export_json(const Archive *archive, const Export *export);
void report_export_text(Text *text, const Export *export);
