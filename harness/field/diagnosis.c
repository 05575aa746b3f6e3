#include "harness/field/diagnosis.h"

#include "base/log.h"
#include "harness/coverage/coverage.h"
#include "harness/lab/store.h"
#include "harness/profile/profile.h"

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

/* Takes `file`, which is NULL if there is a `cause`. */
static json_t *conclude(json_t *file, const GError *cause, const Patient *patient, GError **error)
{
    if (g_error_matches(cause, REPRISE_ERROR, ERROR_INTERRUPTED)) {
        g_propagate_error(error, g_error_copy(cause));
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
    if (!catalog)
        return false;
    Study study = {patient->options, load, redact, (void *)patient, catalog, true, patient->cut};
    g_clear_error(&cause);
    log_progress("Taking the coverage of %s", patient->name);
    json_t *coverage = coverage_study(&study, &cause);
    if (!(diagnosis->coverage = conclude(coverage, cause, patient, error)))
        return false;
    g_clear_error(&cause);
    log_progress("Profiling %s", patient->name);
    json_t *profile = profile_study(&study, NULL, &cause);
    diagnosis->profile = conclude(profile, cause, patient, error);
    return diagnosis->profile != NULL;
}
