#include "base/log.h"
#include "browser/attach/dial.h"
#include "browser/find.h"
#include "browser/flags.h"
#include "browser/instance.h"

/* Quiet is at most one step of the CPU counters in QUIET_STEPS steps of ours. */
enum { QUIET_STEP_MS = 25, QUIET_STEPS = 4, QUIET_CPU_MS = 10, QUIET_STEPS_MAX = 60 };

static void stop(Browser *browser)
{
    g_clear_pointer(&browser->meter, cpu_meter_free);
    g_clear_pointer(&browser->cpu_by_process, json_decref);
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

static bool launch(Browser *browser, GError **error)
{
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

static bool attach(Browser *browser, GError **error)
{
    bool is_local = false;
    Transport *transport = dial_chrome(browser->address, &is_local, error);
    if (!transport || !(browser->devtools = devtools_connect(transport, error)))
        return false;
    browser->meter = is_local ? cpu_meter_new(0) : NULL;
    browser->cpu_by_process = json_object();
    return true;
}

bool browser_revive(Browser *browser, GError **error)
{
    if (browser->devtools && !devtools_is_broken(browser->devtools))
        return true;
    stop(browser);
    return browser_is_attached(browser) ? attach(browser, error) : launch(browser, error);
}

/* The user's Chrome shares its process group with other programs, or is in a sandbox, so it has to count itself. */
static double ask_cpu_ms(Browser *browser)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) result =
        devtools_call(browser->devtools, (DevtoolsCommand){.method = "SystemInfo.getProcessInfo"}, &cause);
    if (cause)
        devtools_abort(browser->devtools, (ErrorCode)cause->code, "%s", cause->message);
    const json_t *processes = json_object_get(result, "processInfo");
    json_t *known = browser->cpu_by_process;
    for (size_t i = 0; i < json_array_size(processes); i++) {
        const json_t *process = json_array_get(processes, i);
        g_autofree char *id = g_strdup_printf("%.0f", json_number_at(process, "id", 0));
        json_object_set(known, id, json_object_get(process, "cpuTime"));
    }
    double total_ms = 0;
    for (void *at = json_object_iter(known); at; at = json_object_iter_next(known, at))
        total_ms += 1000 * json_number_value(json_object_iter_value(at));
    return total_ms;
}

CpuReading browser_read_cpu(Browser *browser)
{
    if (!browser->meter)
        return (CpuReading){.at_ms = devtools_now_ms()};
    double asked_ms = browser_is_attached(browser) ? ask_cpu_ms(browser) : 0;
    CpuReading reading = cpu_meter_read(browser->meter);
    reading.chrome_ms += asked_ms;
    return reading;
}

void browser_warn_once(Browser *browser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    char *line = log_printable(text);
    if (g_hash_table_add(browser->warnings, line))
        log_line("%s", line);
}

bool browser_await_quiet(Browser *browser, GError **error)
{
    double used_ms[QUIET_STEPS_MAX];
    for (int step = 0; step < QUIET_STEPS_MAX; step++) {
        used_ms[step] = browser_read_cpu(browser).chrome_ms;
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
    browser->warnings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    browser->address = g_strdup(options->attach);
    if (!options->attach && (!(browser->program = find_chrome(options->path, error)) ||
                             !(browser->flags = flags_for_launch(options->flags, error))))
        return NULL;
    if (!browser_revive(browser, error))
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

char *browser_renderer(Browser *browser, GError **error)
{
    g_autoptr(json_t) system =
        devtools_call(browser->devtools, (DevtoolsCommand){.method = "SystemInfo.getInfo"}, error);
    if (!system)
        return NULL;
    const json_t *gpu = json_object_get(system, "gpu");
    const char *compositing = json_text_at(json_object_get(gpu, "featureStatus"), "gpu_compositing");
    const char *name = json_text_at(json_object_get(gpu, "auxAttributes"), "glRenderer");
    if (!name || !compositing || !g_str_has_prefix(compositing, "enabled"))
        return g_strdup("software");
    const char *raster = message_text(json_object_get(gpu, "featureStatus"), "rasterization");
    return g_strconcat(name, g_str_has_prefix(raster, "enabled") ? "" : " (software raster)", NULL);
}

void browser_free(Browser *browser)
{
    if (!browser)
        return;
    stop(browser);
    g_clear_pointer(&browser->flags, g_ptr_array_unref);
    g_hash_table_unref(browser->warnings);
    g_free(browser->address);
    g_free(browser->program);
    g_free(browser->version);
    g_free(browser);
}
