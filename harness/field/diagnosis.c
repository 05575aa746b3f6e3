#include "harness/field/diagnosis.h"

#include "base/log.h"
#include "harness/coverage/coverage.h"
#include "harness/lab/store.h"
#include "harness/profile/profile.h"

typedef json_t *Study(const Patient *patient, Catalog *catalog, GError **error);

void diagnosis_clear(Diagnosis *diagnosis)
{
    json_decref(diagnosis->coverage);
    json_decref(diagnosis->profile);
    g_free(diagnosis->build_problem);
}

static Load *load(void *data, const LoadOptions *options, GError **error)
{
    const Patient *patient = data;
    return patient->load(patient->data, options, error);
}

static char *redact(void *data, const char *url)
{
    return redactor_url(((const Patient *)data)->redactor, url);
}

static json_t *take_coverage(const Patient *patient, Catalog *catalog, GError **error)
{
    log_progress("Taking the coverage of %s", patient->name);
    CoverageStudy study = {.options = patient->options,
                           .load = load,
                           .redact = redact,
                           .data = (void *)patient,
                           .catalog = catalog,
                           .is_served = true,
                           .cut = patient->cut};
    return coverage_study(&study, error);
}

static json_t *take_profile(const Patient *patient, Catalog *catalog, GError **error)
{
    log_progress("Profiling %s", patient->name);
    ProfileStudy study = {.options = patient->options,
                          .load = load,
                          .redact = redact,
                          .data = (void *)patient,
                          .catalog = catalog,
                          .is_served = true,
                          .cut = patient->cut};
    return profile_study(&study, NULL, error);
}

/* A message may quote the gate, which is no whole URL. */
static json_t *invalid(const Patient *patient, const char *message)
{
    const char *gate = patient->options.gate;
    g_autofree char *plain = redactor_message(patient->redactor, message);
    g_autofree char *shown = redactor_url(patient->redactor, gate);
    g_autoptr(GString) reason = g_string_new(plain);
    if (gate)
        g_string_replace(reason, gate, shown, 0);
    return json_pack("{so}", "invalidReason", json_from_text(reason->str));
}

static json_t *take(Study *study, const Patient *patient, Catalog *catalog, GError **error)
{
    g_autoptr(GError) cause = NULL;
    json_t *file = study(patient, catalog, &cause);
    if (g_error_matches(cause, REPRISE_ERROR, ERROR_INTERRUPTED)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    file = file ? file : invalid(patient, cause->message);
    json_object_update_new(file, json_pack("{si sb s{ss ss}}", "schemaVersion", STORE_VERSION, "valid", !cause, "field",
                                           "variant", patient->name, "cut", cut_key(patient->cut)));
    return file;
}

bool diagnosis_take(Diagnosis *diagnosis, const Patient *patient, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(Catalog) catalog = catalog_open(patient->build, NULL, &cause);
    if (!catalog) {
        diagnosis->build_problem = g_strdup(cause->message);
        catalog = catalog_open(NULL, NULL, error);
    }
    return catalog && (diagnosis->coverage = take(take_coverage, patient, catalog, error)) &&
           (diagnosis->profile = take(take_profile, patient, catalog, error));
}
