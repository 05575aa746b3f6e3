#include "archives/writer.h"
#include "harness/coverage/coverage.h"
#include "harness/profile/profile.h"
#include "harness/report/field.h"

#include <errno.h>
#include <unistd.h>

static bool make_folder(const char *path, GError **error)
{
    if (g_mkdir_with_parents(path, 0700) != 0 || access(path, W_OK) != 0)
        return error_set(error, "cannot write to %s: %s; give another --out", path, g_strerror(errno));
    return true;
}

static char *default_folder(const FieldRun *field, GError **error)
{
    g_autofree char *url = redactor_url(field->redactor, field->options.load.url);
    g_autofree char *archive = archive_default_folder(url, error);
    return archive ? g_strconcat(archive, "+field", NULL) : NULL;
}

char *report_field_prepare(const FieldRun *field, const char *out, GError **error)
{
    g_autofree char *path = out ? g_canonicalize_filename(out, NULL) : default_folder(field, error);
    if (!path || !make_folder(path, error))
        return NULL;
    for (guint i = 0; i < field->trial->variants->len; i++) {
        g_autofree char *folder =
            g_build_filename(path, ((const Variant *)field->trial->variants->pdata[i])->name, NULL);
        if (!make_folder(folder, error))
            return NULL;
    }
    return g_steal_pointer(&path);
}

static bool write_json(const json_t *json, const char *folder, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *dump = json_dumps(json, JSON_PLAIN_NUMBERS | JSON_INDENT(2));
    g_autofree char *text = g_strconcat(dump, "\n", NULL);
    g_autoptr(GError) failure = NULL;
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, &failure) ||
           error_set(error, "cannot write the report: %s; give another --out", failure->message);
}

bool report_field_write(json_t *report, const char *out, GError **error)
{
    json_t *variants = json_object_get(report, "variants");
    for (void *item = json_object_iter(variants); item; item = json_object_iter_next(variants, item)) {
        g_autofree char *folder = g_build_filename(out, json_object_iter_key(item), NULL);
        if (!write_json(json_object_iter_value(item), folder, "runtime-metrics.json", error))
            return false;
    }
    return write_json(report, out, "field-report.json", error);
}

static bool write_or_remove(const json_t *json, const char *folder, const char *name, GError **error)
{
    if (json)
        return write_json(json, folder, name, error);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(json_t) earlier = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? json_load_file(path, 0, NULL) : NULL;
    return !json_object_get(earlier, "field") || unlink(path) == 0 ||
           error_set(error, "cannot remove the earlier %s: %s; give another --out", path, g_strerror(errno));
}

bool report_field_write_diagnoses(const FieldRun *field, const char *out, GError **error)
{
    for (guint i = 0; i < field->trial->variants->len; i++) {
        g_autofree char *folder =
            g_build_filename(out, ((const Variant *)field->trial->variants->pdata[i])->name, NULL);
        if (!write_or_remove(field->diagnoses[i].coverage, folder, COVERAGE_FILE, error) ||
            !write_or_remove(field->diagnoses[i].profile, folder, PROFILE_FILE, error))
            return false;
    }
    return true;
}
