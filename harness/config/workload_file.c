#include "harness/config/workload_file.h"

#include "base/log.h"
#include "harness/config/step.h"
#include "harness/config/strict.h"

enum { MAX_MB = 1, MAX_PHASES = 50, MAX_STEPS = 1000, MAX_NAME_CHARACTERS = 60, MAX_MINUTES = 10 };

static const char built_in_name[] = "scroll";

static const char built_in[] =
    "{\"phases\": ["
    "{\"name\": \"scroll\", \"steps\": [{\"scroll\": 2400, \"stopAtEnd\": true}]},"
    "{\"name\": \"reversals\", \"steps\": [{\"reverse\": 600, \"times\": 6, \"stopAtEnd\": true}]},"
    "{\"name\": \"jumps\", \"steps\": [{\"jump\": \"top\"}, {\"jump\": \"ends\", \"times\": 11}]}]}";

#define FORM "{\"phases\": [{\"name\": \"open\", \"steps\": [{\"click\": \"#menu\"}]}]}"

static const StrictMember file_members[] = {
    {"phases", STRICT_LIST, true}, {"name", STRICT_TEXT, false}, {"description", STRICT_TEXT, false}, {0}};

static const StrictMember phase_members[] = {
    {"name", STRICT_TEXT, true},         {"steps", STRICT_LIST, true},
    {"measured", STRICT_BOOL, false},    {"heightMayChange", STRICT_BOOL, false},
    {"description", STRICT_TEXT, false}, {0}};

typedef struct {
    Workload *workload;
    size_t steps;
    double least_ms;
    bool any_measured;
} Reader;

/* Whoever gets the outer members wrong is shown the whole form. */
static bool check_object(json_t *json, const StrictMember *members, const Spot *spot, GError **error)
{
    g_autoptr(GError) fault = NULL;
    return strict_object(json, members, spot, &fault) ||
           error_set(error, "%s%s A workload's form is " FORM, fault->message,
                     g_str_has_suffix(fault->message, "?") ? "" : ".");
}

static bool check_name(const char *name, const Workload *workload, const Spot *spot, GError **error)
{
    if (!name)
        return strict_fail(spot, error, "is empty; name the phase");
    if (g_utf8_strlen(name, -1) > MAX_NAME_CHARACTERS)
        return strict_fail(spot, error, "is past the limit of %d characters; shorten it", MAX_NAME_CHARACTERS);
    g_autofree char *printable = log_printable(name);
    if (!g_str_equal(printable, name))
        return strict_fail(spot, error, "has a control character; remove it");
    for (guint i = 0; i < workload->phases->len; i++)
        if (g_str_equal(g_array_index(workload->phases, Phase, i).name, name))
            return strict_fail(spot, error, "is \"%s\", as is that of phase %u; give each its own", name, i + 1);
    return true;
}

static bool read_steps(Reader *reader, const json_t *steps, Phase *phase, GError **error)
{
    const char *path = reader->workload->name;
    if (!json_array_size(steps))
        return error_set(error, "%s: phase \"%s\" has no steps; add one, such as {\"scroll\": 3000}", path,
                         phase->name);
    for (guint i = 0; i < json_array_size(steps); i++) {
        g_autofree char *place = g_strdup_printf("%s: phase \"%s\", step %u", path, phase->name, i + 1);
        if (++reader->steps > MAX_STEPS)
            return error_set(error, "%s: it is past the limit of %d steps in all; remove some", place, MAX_STEPS);
        g_array_set_size(phase->steps, i + 1);
        Step *step = &g_array_index(phase->steps, Step, i);
        if (!step_read(json_array_get(steps, i), place, step, error))
            return false;
        reader->least_ms += step_least_ms(step);
        if (reader->least_ms > MAX_MINUTES * 60e3)
            return error_set(error, "%s: with it the workload takes %.0f s, past the limit of %d minutes; shorten it",
                             place, reader->least_ms / 1000, MAX_MINUTES);
    }
    return true;
}

static bool read_phase(json_t *json, const Spot *item, void *data, GError **error)
{
    Reader *reader = data;
    g_autofree char *place = g_strdup_printf("%s: phase %zu", reader->workload->name, item->index + 1);
    const Spot *spot = SPOT_KEY(NULL, place);
    if (!json_is_object(json))
        return error_set(error, "%s is not an object in { }. A workload's form is " FORM, place);
    if (!check_object(json, phase_members, spot, error))
        return false;
    g_autofree char *name = strict_trimmed(json, "name");
    if (!check_name(name, reader->workload, SPOT_KEY(spot, "name"), error))
        return false;
    Phase *phase = workload_add_phase(reader->workload, name);
    phase->is_measured = !json_is_false(json_object_get(json, "measured"));
    phase->height_may_change = json_is_true(json_object_get(json, "heightMayChange"));
    reader->any_measured |= phase->is_measured;
    return read_steps(reader, json_object_get(json, "steps"), phase, error);
}

static bool read_workload(json_t *json, Workload *workload, GError **error)
{
    const Spot *file = SPOT_KEY(NULL, workload->name);
    Reader reader = {.workload = workload};
    if (!check_object(json, file_members, file, error) ||
        !strict_each(json, "phases", MAX_PHASES, file, read_phase, &reader, error))
        return false;
    if (!workload->phases->len)
        return strict_fail(SPOT_KEY(file, "phases"), error, "is empty. A workload's form is " FORM);
    return reader.any_measured ||
           error_set(error, "%s: no phase is measured; remove \"measured\": false from one", workload->name);
}

Workload *workload_read(const char *path, GError **error)
{
    bool is_built_in = !path || g_str_equal(path, built_in_name);
    g_autoptr(json_t) json = is_built_in ? json_loads(built_in, 0, NULL) : strict_load(path, MAX_MB, error);
    g_autoptr(Workload) workload = workload_new(is_built_in ? built_in_name : path);
    return json && read_workload(json, workload, error) ? g_steal_pointer(&workload) : NULL;
}
