/* The inside of a Browser, for this layer alone. */
#pragma once

#include "browser/browser.h"
#include "browser/cpu.h"
#include "browser/devtools.h"
#include "browser/process.h"

struct Browser {
    char *address; /* BrowserOptions.attach */
    char *program;
    GPtrArray *flags;
    char *version;
    bool intercepts_frames; /* see block.h */
    GHashTable *warnings;   /* those already given */

    /* These change with each launch, and are NULL after one that failed. */
    Process *process; /* NULL if attached */
    Devtools *devtools;
    CpuMeter *meter;        /* NULL for a Chrome on another machine */
    json_t *cpu_by_process; /* if attached: the seconds that each has had, also those that have ended */
};

/* Launches Chrome, or connects to it, again if it has died or hung. */
bool browser_revive(Browser *browser, GError **error);

/* Waits, for 1.5 s at most, until Chrome has finished what it was doing, such as starting a renderer. */
bool browser_await_quiet(Browser *browser, GError **error);

/* Of a Chrome on another machine nothing is counted. The user's other tabs count as Chrome. */
CpuReading browser_read_cpu(Browser *browser);

/* Logs what would otherwise be said on every load. It may hold text from a page or an archive. */
void browser_warn_once(Browser *browser, const char *format, ...) G_GNUC_PRINTF(2, 3);
