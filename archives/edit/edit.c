#include "archives/edit/edit.h"

#include "archives/edit/steps.h"

void edit_warn(Edit *edit, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_ptr_array_add(edit->warnings, g_strdup_vprintf(format, values));
    va_end(values);
}

void edit_note_unmatched(Edit *edit, char *flag, const char *advice)
{
    edit_warn(edit, "%s matched nothing, so it removed nothing; %s", flag, advice);
    g_ptr_array_add(edit->unmatched, flag);
}

static ArchiveWriter *open_writer(const Archive *archive, const char *out, GError **error)
{
    if (!out && archive->pack_file) {
        error_set(error, "%s is a pack, which is not changed in place; give --out DIR, and pack that again",
                  archive->pack_file);
        return NULL;
    }
    g_autoptr(ArchiveWriter) writer = archive_writer_new(out ? out : archive->folder, error);
    return writer && archive_writer_keep_bodies(writer, archive, error) ? g_steal_pointer(&writer) : NULL;
}

Edit *edit_archive(Archive *archive, const EditOptions *options, GError **error)
{
    bool redacts = options->patterns && *options->patterns;
    g_autoptr(Censor) censor = redacts ? censor_new(options->patterns, error) : NULL;
    if (redacts && !censor)
        return NULL;
    g_autoptr(ArchiveWriter) writer = options->dry_run ? NULL : open_writer(archive, options->out, error);
    if (!options->dry_run && !writer)
        return NULL;
    g_autoptr(Edit) edit = g_new0(Edit, 1);
    edit->redacted.matches = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    edit->unmatched = g_ptr_array_new_with_free_func(g_free);
    edit->warnings = g_ptr_array_new_with_free_func(g_free);
    if (!drop_from_archive(archive, options, edit, error) ||
        (censor && !redact_archive(archive, censor, writer, edit, error)))
        return NULL;
    edit->written = writer && (edit->changed || options->out);
    return !edit->written || archive_writer_commit(writer, archive, error) ? g_steal_pointer(&edit) : NULL;
}

void edit_free(Edit *edit)
{
    if (!edit)
        return;
    g_array_unref(edit->redacted.matches);
    g_ptr_array_unref(edit->unmatched);
    g_ptr_array_unref(edit->warnings);
    g_free(edit);
}
