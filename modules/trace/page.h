/* Which of a trace's processes worked for the page, as far as the trace says. */
#pragma once

#include "modules/trace/intake.h"

/* Sets of gint64 *, which point into the Intake. */
typedef struct {
    GHashTable *pids;     /* its renderers; in a trace that is not a browser's, every process */
    GHashTable *top_pids; /* those of them that held its main frame */
    bool is_named;        /* false if they are only all that were not ruled out */
} Page;

Page page_find(const Intake *intake);
void page_clear(Page *page);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Page, page_clear)

/* Whether it is a thread of the GPU process, which rasters for every page. */
bool page_is_gpu(const Track *track);

/* Whether it is where a process runs its documents' scripts. */
bool page_is_main(const Track *track);
