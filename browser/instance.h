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

    /* These change with each launch, and are NULL after one that failed. */
    Process *process;
    Devtools *devtools;
    CpuMeter *meter;
};

/* Launches Chrome again if it has died or hung. */
bool browser_revive(Browser *browser, GError **error);

/* Waits, for 1.5 s at most, until Chrome has finished what it was doing, such as starting a renderer. */
bool browser_await_quiet(Browser *browser, GError **error);
