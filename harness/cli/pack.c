#include "archives/pack/packer.h"
#include "harness/cli/command.h"
#include "harness/cli/output.h"
#include "harness/report/next.h"
#include "harness/report/report.h"

#include <sys/stat.h>

typedef struct {
    const Archive *archive; /* as the receiver will open it */
    const Sensitive *sensitive;
    GPtrArray *warnings;
    json_t *next;
} Packed;

static goffset size_bytes(const Packed *packed)
{
    struct stat status;
    return stat(packed->archive->pack_file, &status) == 0 ? status.st_size : 0;
}

static bool print_json(const Packed *packed, GError **error)
{
    const Archive *archive = packed->archive;
    g_autoptr(json_t) whole = report_archive_json(archive, archive->recorded_at_s, packed->next);
    g_autoptr(json_t) json = json_pack("{so sI sb sb sO so so sO}", "file", json_from_text(archive->pack_file), "bytes",
                                       (json_int_t)size_bytes(packed), "carriesBuild", archive->carries_build,
                                       "complete", archive->gaps->len == 0, "gaps", json_object_get(whole, "gaps"),
                                       "warnings", json_from_texts(packed->warnings), "findings",
                                       sensitive_to_json(packed->sensitive), "next", packed->next);
    return output_json(json, error);
}

static bool print_text(const Packed *packed, GError **error)
{
    const Archive *archive = packed->archive;
    g_autoptr(Text) text = output_new_text();
    g_autofree char *size = g_format_size((guint64)size_bytes(packed));
    text_line(text, TONE_STRONG, "%s", archive->pack_file);
    text_line(text, TONE_PLAIN, "%s; responses: %u; %s", size, archive->entries->len,
              archive->carries_build ? "with the build" : "without the build, which --with-build adds");
    text_line(text, TONE_PLAIN, "It holds real responses of the site: hand it only to those who may see them.");
    if (archive->gaps->len)
        text_line(text, TONE_BAD, "The archive has gaps: %u, which inspect lists.", archive->gaps->len);
    text_list(text, TONE_DOUBTFUL, "warning", packed->warnings);
    next_to_text(text, packed->next);
    return output_text(text, error);
}

/* The commands that remove the findings from the source and pack it again, then those of the receiver. */
static json_t *suggest_next(const Arguments *arguments, const Archive *source, const Packed *packed)
{
    json_t *next = json_object();
    g_autofree char *patterns = sensitive_redact_flags(packed->sensitive);
    if (*patterns) {
        g_autofree char *word = archive_command_word(archive_location(source), "ARCHIVE");
        g_autofree char *redact =
            g_strconcat("reprise edit --archive ", word, source->pack_file ? " --out DIR" : "", patterns, NULL);
        g_autofree char *rest =
            arguments_repeat(arguments, (const FlagId[]){source->pack_file ? FLAG_ARCHIVE : FLAG_NONE, FLAG_NONE});
        g_autofree char *again = g_strconcat(rest, source->pack_file ? " --archive DIR" : "", NULL);
        json_object_set_new(next, "redact", json_from_text(redact));
        json_object_set_new(next, "pack", json_from_text(again));
    }
    json_object_update_new(next, next_for_archive(packed->archive, NULL));
    return next;
}

static Status run_pack(const Arguments *arguments, GError **error)
{
    if (!arguments_require(arguments, FLAG_ARCHIVE, error))
        return STATUS_ERROR;
    g_autoptr(Archive) source = archive_open(arguments_text(arguments, FLAG_ARCHIVE), error);
    if (!source)
        return STATUS_ERROR;
    g_autoptr(Sensitive) sensitive = sensitive_new(source);
    g_autoptr(GPtrArray) warnings = archive_warnings(source, g_get_real_time() / G_USEC_PER_SEC);
    const PackOptions options = {arguments_text(arguments, FLAG_PACK_OUT), arguments_has(arguments, FLAG_WITH_BUILD),
                                 arguments_text(arguments, FLAG_BUILD), sensitive};
    g_autofree char *file = packer_write(source, &options, warnings, error);
    g_autoptr(Archive) written = file ? archive_open_without_runs(file, error) : NULL;
    if (!written)
        return STATUS_ERROR;
    sensitive_add_warnings(sensitive, warnings);
    Packed packed = {written, sensitive, warnings, NULL};
    g_autoptr(json_t) next = packed.next = suggest_next(arguments, source, &packed);
    bool printed = arguments_has(arguments, FLAG_JSON) ? print_json(&packed, error) : print_text(&packed, error);
    return printed ? STATUS_DONE : STATUS_ERROR;
}

const Command pack_command = {
    .name = "pack",
    .summary = "put an archive into one file, to hand it over",
    .usage = "--archive ARCHIVE [--out FILE.tar.zst] [--with-build] [--build DIST]",
    .about =
        (const char *const[]){
            "Writes one .tar.zst, which every --archive accepts, and warns of what looks like a token or an",
            "email address in it. With --with-build the receiver can calibrate with nothing else; --build",
            "names the recorded build if it has moved.", NULL},
    .examples = (const char *const[]){"reprise pack --archive /tmp/example --with-build",
                                      "reprise replay --archive /tmp/example.tar.zst --calibrate", NULL},
    .flags =
        (const FlagId[]){FLAG_ARCHIVE, FLAG_PACK_OUT, FLAG_WITH_BUILD, FLAG_BUILD, FLAG_JSON, FLAG_HELP, FLAG_NONE},
    .run = run_pack,
};
