#include "base/log.h"
#include "harness/config/selection.h"
#include "harness/field/field.h"
#include "harness/field/gate.h"
#include "harness/field/reading.h"
#include "harness/pairing/rounds.h"

typedef struct {
    FieldRun *field;
    Browser *browser;
    GPtrArray *gates; /* for each variant, gate_literal, if the cut needs it and one was found; else NULL */
} Session;

/* How a variant is loaded. It owns what `how` has beyond the field's options. */
typedef struct {
    LoadOptions how;
    SiteState *state;
    char **cookies;
    char *gate;
} Selected;

static void selected_clear(Selected *selected)
{
    site_state_free(selected->state);
    g_strfreev(selected->cookies);
    g_free(selected->gate);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Selected, selected_clear)

static Selected select_variant(const FieldRun *field, const ConfigVariant *variant)
{
    LoadOptions how = field->options.load;
    SiteState *state = selection_state(variant, how.state);
    char **cookies = selection_cookies(variant, how.cookies);
    /* The browser sees URLs before redaction. */
    char *gate = how.gate ? redactor_longest_literal(how.gate) : NULL;
    how.url = variant->url;
    how.state = state;
    how.cookies = (const char *const *)cookies;
    how.gate = gate && *gate ? gate : NULL;
    return (Selected){how, state, cookies, gate};
}

static Load *load_as(const Session *session, const LoadOptions *how, GError **error)
{
    g_autoptr(GError) failure = NULL;
    Load *load = load_page(session->browser, how, &failure);
    if (!load) {
        g_autofree char *message = redactor_message(session->field->redactor, failure->message);
        g_set_error_literal(error, failure->domain, failure->code, message);
    }
    return load;
}

static Load *load_deployed(const Session *session, const ConfigVariant *variant, bool bodies, GError **error)
{
    g_auto(Selected) selected = select_variant(session->field, variant);
    selected.how.bodies = bodies;
    return load_as(session, &selected.how, error);
}

/* The warm-up's times are not used, so it is the load that reads the bodies. */
static Sample *load_variant(void *data, guint index, G_GNUC_UNUSED uint64_t seed, bool warm_up, GError **error)
{
    const Session *session = data;
    FieldRun *field = session->field;
    g_autoptr(Load) load = load_deployed(session, field->options.variants->pdata[index], warm_up, error);
    if (!load)
        return NULL;
    Sample *sample = reading_sample(field->redactor, field->options.load.gate, load, error);
    if (sample && warm_up)
        field->fingerprints[index] = reading_fingerprint(load);
    if (sample && field->options.diagnoses && field->options.cut == CUT_GATE && !session->gates->pdata[index] &&
        gate_find(field->redactor, field->options.load.gate, load))
        session->gates->pdata[index] = gate_literal(field->redactor, field->options.load.gate, load, NULL);
    return sample;
}

/* The user's profile keeps what a site stores, so each variant that was loaded ahead of another is looked at again. */
static bool check_still_selected(const Session *session, GError **error)
{
    FieldRun *field = session->field;
    for (guint i = 0; i + 1 < field->options.variants->len; i++) {
        const ConfigVariant *variant = field->options.variants->pdata[i];
        log_progress("Checking %s", variant->name);
        g_autoptr(GError) failure = NULL;
        g_autoptr(Load) load = load_deployed(session, variant, true, &failure);
        g_autofree char *fingerprint = load ? reading_fingerprint(load) : NULL;
        if (load) {
            field_check_fingerprint(field, i, fingerprint);
        } else if (g_error_matches(failure, REPRISE_ERROR, ERROR_INVALID_LOAD)) {
            trial_warn(field->trial, "%s: whether it was still served after the rounds is not known: %s", variant->name,
                       failure->message);
        } else {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
    }
    return true;
}

/* A page that got an error is no more to be studied than to be timed. */
static Load *load_to_study(void *data, const LoadOptions *how, GError **error)
{
    const Session *session = data;
    g_autoptr(Load) load = load_as(session, how, error);
    g_autoptr(Sample) sample =
        load ? reading_sample(session->field->redactor, session->field->options.load.gate, load, error) : NULL;
    return sample ? g_steal_pointer(&load) : NULL;
}

static bool diagnose(Session *session, GError **error)
{
    FieldRun *field = session->field;
    for (guint i = 0; i < field->options.variants->len; i++) {
        const ConfigVariant *variant = field->options.variants->pdata[i];
        g_auto(Selected) selected = select_variant(field, variant);
        if (field->options.cut == CUT_GATE)
            selected.how.gate = session->gates->pdata[i];
        Patient patient = {variant->name,   variant->build, selected.how, field->options.cut,
                           field->redactor, load_to_study,  session};
        if (!diagnosis_take(&field->diagnoses[i], &patient, error))
            return false;
    }
    return true;
}

bool field_measure(FieldRun *field, GError **error)
{
    const FieldOptions *options = &field->options;
    log_progress(options->browser.attach ? "Attaching to Chrome" : "Starting Chrome");
    g_autoptr(Browser) browser = browser_launch(&options->browser, error);
    g_autoptr(GPtrArray) gates = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(gates, (int)options->variants->len);
    Session session = {field, browser, gates};
    const RoundsOptions rounds = {.allow_busy = options->allow_busy, .loader = load_variant, .data = &session};
    if (!browser || !(field->renderer = browser_renderer(browser, error)))
        return false;
    field->chrome_version = g_strdup(browser_version(browser));
    return rounds_play(field->trial, &rounds, error) &&
           (!browser_is_attached(browser) || check_still_selected(&session, error)) &&
           (!options->diagnoses || diagnose(&session, error));
}
