#include "browser/find.h"
#include "browser/flags.h"
#include "browser/instance.h"

/* Quiet is at most one step of the CPU counters in QUIET_STEPS steps of ours. */
enum { QUIET_STEP_MS = 50, QUIET_STEPS = 4, QUIET_CPU_MS = 10, QUIET_STEPS_MAX = 30 };

static void stop(Browser *browser)
{
    g_clear_pointer(&browser->meter, cpu_meter_free);
    g_clear_pointer(&browser->process, process_free);
    g_clear_pointer(&browser->devtools, devtools_free);
}

static bool explain_failed_start(const Browser *browser, const GError *cause, GError **error)
{
    if (cause->code != ERROR_INVALID_LOAD) {
        g_propagate_error(error, g_error_copy(cause));
        return false;
    }
    g_autofree char *words = process_last_words(browser->process);
    return error_set(error, "%s did not start (%s); check --chrome-arg, or name a working Chrome with --chrome",
                     browser->program, *words ? words : cause->message);
}

bool browser_revive(Browser *browser, GError **error)
{
    if (browser->devtools && !devtools_is_broken(browser->devtools))
        return true;
    stop(browser);
    int fd = -1;
    browser->process = process_start(browser->program, browser->flags, &fd, error);
    if (!browser->process)
        return false;
    g_autoptr(GError) cause = NULL;
    browser->devtools = devtools_connect(transport_pipe_new(fd), &cause);
    if (!browser->devtools) {
        explain_failed_start(browser, cause, error);
        stop(browser);
        return false;
    }
    browser->meter = cpu_meter_new(process_id(browser->process));
    return true;
}

bool browser_await_quiet(Browser *browser, GError **error)
{
    double used_ms[QUIET_STEPS_MAX];
    for (int step = 0; step < QUIET_STEPS_MAX; step++) {
        used_ms[step] = cpu_meter_read(browser->meter).chrome_ms;
        if (step >= QUIET_STEPS && used_ms[step] - used_ms[step - QUIET_STEPS] <= QUIET_CPU_MS)
            break;
        if (!devtools_wait(browser->devtools, QUIET_STEP_MS, error))
            return false;
    }
    return true;
}

Browser *browser_launch(const BrowserOptions *options, GError **error)
{
    g_autoptr(Browser) browser = g_new0(Browser, 1);
    if (!(browser->program = find_chrome(options->path, error)) ||
        !(browser->flags = flags_for_launch(options->flags, error)) || !browser_revive(browser, error))
        return NULL;
    browser->version = g_strdup(devtools_version(browser->devtools));
    return g_steal_pointer(&browser);
}

bool browser_is_attached(const Browser *browser)
{
    return browser->address != NULL;
}

const char *browser_version(const Browser *browser)
{
    return browser->version;
}

void browser_free(Browser *browser)
{
    if (!browser)
        return;
    stop(browser);
    g_clear_pointer(&browser->flags, g_ptr_array_unref);
    g_free(browser->program);
    g_free(browser->version);
    g_free(browser);
}
