#include "harness/field/field.h"

#include <math.h>
#include <string.h>

static void add_secrets(Redactor *redactor, const char *const *pairs, char separator)
{
    for (; pairs && *pairs; pairs++) {
        const char *value = strchr(*pairs, separator);
        g_auto(GStrv) words = g_strsplit(value ? value + 1 : "", " ", -1);
        for (char **word = words; *word; word++)
            redactor_add_secret(redactor, *word);
    }
}

FieldRun *field_new(const FieldOptions *options)
{
    FieldRun *field = g_new(FieldRun, 1);
    *field = (FieldRun){.options = *options,
                        .trial = trial_new(&options->rule),
                        .redactor = redactor_new(options->redact),
                        .fingerprints = g_new0(char *, options->variants->len),
                        .diagnoses = g_new0(Diagnosis, options->variants->len),
                        .outliers = g_ptr_array_new_with_free_func((GDestroyNotify)outliers_free)};
    for (guint i = 0; i < options->variants->len; i++) {
        const ConfigVariant *variant = options->variants->pdata[i];
        trial_add_variant(field->trial, variant->name, variant->build);
    }
    add_secrets(field->redactor, options->load.cookies, '=');
    add_secrets(field->redactor, options->load.headers, ':');
    for (guint i = 0; options->load.state && i < options->load.state->cookies->len; i++)
        redactor_add_secret(field->redactor, ((const Cookie *)options->load.state->cookies->pdata[i])->value);
    return field;
}

void field_free(FieldRun *field)
{
    for (guint i = 0; i < field->trial->variants->len; i++) {
        g_free(field->fingerprints[i]);
        diagnosis_clear(&field->diagnoses[i]);
    }
    g_free(field->diagnoses);
    g_free(field->fingerprints);
    g_free(field->chrome_version);
    g_free(field->renderer);
    g_ptr_array_unref(field->outliers);
    redactor_free(field->redactor);
    trial_free(field->trial);
    g_free(field);
}

void field_check_fingerprint(FieldRun *field, guint index, const char *fingerprint)
{
    const GPtrArray *variants = field->trial->variants;
    bool changed = *fingerprint && g_strcmp0(fingerprint, field->fingerprints[index]) != 0;
    for (guint i = 0; changed && i < variants->len; i++)
        if (g_strcmp0(fingerprint, field->fingerprints[i]) == 0)
            g_ptr_array_add(field->trial->invalid_reasons,
                            g_strdup_printf("%s now gets the files of %s, so the site remembers that choice in your "
                                            "Chrome; give each variant a cookie or query that selects it, or use "
                                            "--storage-state in place of --attach",
                                            ((const Variant *)variants->pdata[index])->name,
                                            ((const Variant *)variants->pdata[i])->name));
}

static void warn_of_landing(FieldRun *field, Variant *variant, const char *asked)
{
    for (guint i = 0; !place_is_login(asked) && i < variant->samples->len; i++) {
        const char *url = variant_sample(variant, i)->final_url;
        if (place_is_login(url)) {
            variant->breakage = g_strdup_printf("%s ended at a login page", variant->name);
            trial_add_concern(field->trial, variant, CONCERN_LOGIN_PAGE,
                              "the page ended at %s, which looks like a login page; give --attach, --storage-state, "
                              "--cookie or --header, or name that page as the URL if it is the one to measure",
                              url);
            return;
        }
    }
    g_autoptr(Archive) plain = archive_new();
    g_autofree char *place = place_key(plain, asked, PLACE_PATH);
    const Sample *median = variant_median_sample(variant);
    if (!g_str_equal(median->places[PLACE_PATH], place))
        trial_warn(field->trial, "%s: the page moved on to %s, so that is what was measured", variant->name,
                   median->final_url);
}

static void warn_of_same_files(FieldRun *field, guint index)
{
    const char *fingerprint = field->fingerprints[index];
    for (guint i = 0; fingerprint && *fingerprint && i < index; i++)
        if (g_strcmp0(fingerprint, field->fingerprints[i]) == 0) {
            trial_add_concern(field->trial, field->trial->variants->pdata[index], CONCERN_SAME_FILES,
                              "it loaded the very same HTML, scripts and styles as %s, so its cookie or query seems to "
                              "have had no effect; check them in the config",
                              ((const Variant *)field->trial->variants->pdata[i])->name);
            return;
        }
}

static void warn_of_gate(FieldRun *field, const Variant *variant)
{
    if (field->options.load.gate && isnan(variant->rows_ms[ROW_GATE_START]))
        trial_warn(field->trial,
                   "%s: no fetch or XHR matched the gate, so there is no critical path; write the gate as the report "
                   "writes URLs, with :id for an id",
                   variant->name);
    else if (variant->rows_ms[ROW_AFTER_GATE] < 0)
        trial_warn(field->trial,
                   "%s: the gate ended after the LCP, so the LCP did not wait for it; name another gate, or ignore the "
                   "element that painted first",
                   variant->name);
}

static void find_outliers(FieldRun *field, const Variant *candidate)
{
    Outliers *outliers = outliers_find(field->trial, candidate);
    g_ptr_array_add(field->outliers, outliers);
    if (outliers->without.verdict != candidate->comparison.verdict)
        trial_warn(field->trial,
                   "%s: the verdict is %s without the pairs in which the server was slow; more --runs settle it",
                   candidate->name, verdict_name(outliers->without.verdict));
}

void field_conclude(FieldRun *field)
{
    const GPtrArray *variants = field->trial->variants;
    for (guint i = 0; i < variants->len; i++) {
        warn_of_landing(field, variants->pdata[i], ((const ConfigVariant *)field->options.variants->pdata[i])->url);
        warn_of_same_files(field, i);
    }
    trial_conclude(field->trial);
    for (guint i = 0; i < variants->len; i++) {
        warn_of_gate(field, variants->pdata[i]);
        if (i > 0)
            find_outliers(field, variants->pdata[i]);
    }
}
