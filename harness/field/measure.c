#include "base/log.h"
#include "harness/field/field.h"
#include "harness/field/reading.h"
#include "harness/pairing/rounds.h"

#include <string.h>

typedef struct {
    FieldRun *field;
    Browser *browser;
} Session;

static bool selects_by(const ConfigVariant *variant, const char *name)
{
    for (guint i = 0; i < variant->cookies->cookies->len; i++)
        if (g_str_equal(((const Cookie *)variant->cookies->cookies->pdata[i])->name, name))
            return true;
    return false;
}

/* A saved login may hold the cookie that selects a variant, with whatever value it had then. */
static SiteState *state_of(const ConfigVariant *variant, const SiteState *login)
{
    SiteState *state = site_state_new();
    for (guint i = 0; login && i < login->cookies->len; i++)
        if (!selects_by(variant, ((const Cookie *)login->cookies->pdata[i])->name))
            site_state_add_cookie(state, login->cookies->pdata[i]);
    for (guint i = 0; login && i < login->items->len; i++)
        site_state_add_item(state, login->items->pdata[i]);
    for (guint i = 0; i < variant->cookies->cookies->len; i++)
        site_state_add_cookie(state, variant->cookies->cookies->pdata[i]);
    return state;
}

static char **cookies_of(const ConfigVariant *variant, const char *const *given)
{
    g_autoptr(GStrvBuilder) cookies = g_strv_builder_new();
    for (; given && *given; given++) {
        g_autofree char *name = g_strndup(*given, strcspn(*given, "="));
        if (!selects_by(variant, g_strstrip(name)))
            g_strv_builder_add(cookies, *given);
    }
    return g_strv_builder_end(cookies);
}

static Load *load_deployed(const Session *session, const ConfigVariant *variant, bool bodies, GError **error)
{
    LoadOptions how = session->field->options.load;
    g_autoptr(SiteState) state = state_of(variant, how.state);
    g_auto(GStrv) cookies = cookies_of(variant, how.cookies);
    /* The browser sees URLs before redaction. */
    g_autofree char *gate = how.gate ? redactor_longest_literal(how.gate) : NULL;
    how.url = variant->url;
    how.state = state;
    how.cookies = (const char *const *)cookies;
    how.gate = gate && *gate ? gate : NULL;
    how.bodies = bodies;
    return load_page(session->browser, &how, error);
}

/* The warm-up's times are not used, so it is the load that reads the bodies. */
static Sample *load_variant(void *data, guint index, G_GNUC_UNUSED uint64_t seed, bool warm_up, GError **error)
{
    const Session *session = data;
    FieldRun *field = session->field;
    g_autoptr(GError) failure = NULL;
    g_autoptr(Load) load = load_deployed(session, field->options.variants->pdata[index], warm_up, &failure);
    if (!load) {
        g_autofree char *message = redactor_message(field->redactor, failure->message);
        g_set_error_literal(error, failure->domain, failure->code, message);
        return NULL;
    }
    Sample *sample = reading_sample(field->redactor, field->options.load.gate, load, error);
    if (sample && warm_up)
        field->fingerprints[index] = reading_fingerprint(load);
    return sample;
}

bool field_measure(FieldRun *field, GError **error)
{
    const FieldOptions *options = &field->options;
    log_progress(options->browser.attach ? "Attaching to Chrome" : "Starting Chrome");
    g_autoptr(Browser) browser = browser_launch(&options->browser, error);
    Session session = {field, browser};
    const RoundsOptions rounds = {
        .runs = options->runs, .allow_busy = options->allow_busy, .loader = load_variant, .data = &session};
    return browser && rounds_play(field->trial, &rounds, error);
}
