#include "harness/graph/survey.h"

#include "base/budget.h"
#include "harness/graph/search.h"
#include "proxy/document.h"

#include <string.h>

enum { SURVEY_VERSION = 1 };

void survey_free(Survey *survey)
{
    if (!survey)
        return;
    g_free(survey->file);
    startup_free(survey->startup);
    g_clear_pointer(&survey->catalog, catalog_free);
    g_clear_pointer(&survey->graphs, g_ptr_array_unref);
    g_clear_pointer(&survey->dist, dist_free);
    g_ptr_array_unref(survey->files);
    g_ptr_array_unref(survey->notes);
    g_free(survey);
}

static bool read_graphs(Survey *survey, const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return error_set(error, "%s is not a file; name an esbuild metafile, webpack's stats or " SURVEY_FILE, path);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, &cause);
    g_clear_pointer(&survey->graphs, g_ptr_array_unref);
    if (!file ||
        !(survey->graphs = graph_parse(g_mapped_file_get_contents(file), g_mapped_file_get_length(file), &cause)))
        return error_set(error, "cannot read %s: %s", path, cause->message);
    g_free(survey->file);
    survey->file = g_canonicalize_filename(path, NULL);
    return true;
}

/* From each end of a path, in whole segments, to its file. */
static GHashTable *index_ends(const Dist *dist)
{
    GHashTable *ends = g_hash_table_new(text_hash, g_str_equal);
    for (guint i = 0; i < dist->files->len; i++) {
        DistFile *file = dist->files->pdata[i];
        for (const char *slash = file->path; (slash = strchr(slash, '/'));)
            g_hash_table_insert(ends, (char *)++slash, file);
    }
    return ends;
}

/* esbuild names an output from the project's folder, and webpack from its own, which may be within the dist. */
static const DistFile *find_file(const Dist *dist, GHashTable *ends, const char *name)
{
    const DistFile *file = dist_file(dist, name);
    for (const char *slash = name; !file && (slash = strchr(slash, '/'));)
        file = dist_file(dist, ++slash);
    return file ? file : g_hash_table_lookup(ends, name);
}

static bool has_digest(const DistFile *file, const char *sha256)
{
    g_autoptr(GBytes) bytes = dist_read(file, NULL);
    g_autofree char *digest = bytes ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes) : NULL;
    return g_strcmp0(digest, sha256) == 0;
}

/* Sets `files`. What is wrong, which the caller frees; NULL if each output is in the dist as the graph has it. */
static char *find_difference(Survey *survey, const Graph *graph)
{
    g_autoptr(GHashTable) ends = index_ends(survey->dist);
    g_ptr_array_set_size(survey->files, 0);
    for (guint i = 0; i < graph->outputs->len; i++) {
        const Output *output = graph_output(graph, i);
        const DistFile *file = find_file(survey->dist, ends, output->name);
        g_ptr_array_add(survey->files, (DistFile *)file);
        /* Plugins remove the empty script of an entry that is only styles. */
        if (!file && output->size_bytes)
            return g_strdup_printf("%s is not in the dist", output->name);
        if (file && output->has_size && file->size_bytes != output->size_bytes)
            return g_strdup_printf("%s has %" G_GUINT64_FORMAT " bytes, not %" G_GUINT64_FORMAT, file->path,
                                   file->size_bytes, output->size_bytes);
        if (file && output->sha256 && !has_digest(file, output->sha256))
            return g_strdup_printf("%s has changed", file->path);
    }
    return NULL;
}

/* The outputs (guint) of `graph` that are entries or style sheets, and that the page's HTML loads. */
static GArray *find_page_outputs(const Survey *survey, const Graph *graph, const Archive *archive)
{
    GArray *outputs = g_array_new(false, false, sizeof(guint));
    if (!survey->dist)
        return outputs;
    Entry page = {.url = !archive || !archive->url ? "https://app.test/"
                         : archive->final_url      ? archive->final_url
                                                   : archive->url};
    const DistFile *source = document_source(survey->dist, &page);
    g_autoptr(GBytes) html = source ? dist_read(source, NULL) : NULL;
    g_autoptr(GPtrArray) files = html ? document_files(html, page.url, survey->dist) : g_ptr_array_new();
    g_autofree bool *is_named = g_new0(bool, survey->dist->files->len);
    for (guint i = 0; i < files->len; i++)
        is_named[((const DistFile *)files->pdata[i])->index] = true;
    bool has_entry = false;
    for (guint i = 0; i < graph->outputs->len; i++) {
        const Output *output = graph_output(graph, i);
        const DistFile *file = survey->files->pdata[i];
        if (file && is_named[file->index] && (output->is_entry || graph_is_style(output->name))) {
            g_array_append_val(outputs, i);
            has_entry |= output->is_entry;
        }
    }
    return has_entry ? outputs : g_array_set_size(outputs, 0);
}

/* Of several compilers that wrote to the dist, it takes one that the page loads. */
static bool match_dist(Survey *survey, const Archive *archive, GError **error)
{
    g_autofree char *first_difference = NULL;
    Graph *fitting = NULL;
    for (guint i = 0; i < survey->graphs->len; i++) {
        Graph *graph = survey->graphs->pdata[i];
        g_autofree char *difference = find_difference(survey, graph);
        if (!difference && survey->graphs->len == 1)
            return (survey->graph = graph);
        g_autoptr(GArray) outputs = difference ? NULL : find_page_outputs(survey, graph, archive);
        if (outputs && outputs->len)
            return (survey->graph = graph);
        fitting = fitting || difference ? fitting : graph;
        if (!first_difference)
            first_difference = g_steal_pointer(&difference);
    }
    if (!fitting)
        return error_set(error, "%s is the graph of another build than %s: %s; build again, so that both are written",
                         survey->file, survey->dist->root, first_difference);
    g_free(find_difference(survey, survey->graph = fitting));
    return true;
}

static bool has_file(const char *folder, const char *path)
{
    g_autofree char *file = g_build_filename(folder, path, NULL);
    return g_file_test(file, G_FILE_TEST_IS_REGULAR);
}

/* The dist that the graph lies in or beside; or NULL. esbuild names an output from whatever folder it was run in. */
static char *guess_dist(const Survey *survey, const Graph *graph)
{
    g_autofree char *folder = g_path_get_dirname(survey->file);
    const char *path = graph_output(graph, 0)->name, *slash;
    if (graph->format != GRAPH_ESBUILD) {
        g_autofree char *beside = g_build_filename(folder, graph->folder, NULL);
        return g_strdup(has_file(folder, path) ? folder : has_file(beside, path) ? beside : NULL);
    }
    while ((slash = strchr(path, '/')) && (slash == path || g_str_has_prefix(path, "../") || !has_file(folder, path)))
        path = slash + 1;
    if (!has_file(folder, path))
        return NULL;
    g_autofree char *beside = g_strdup_printf("%s/%.*s", folder, slash ? (int)(slash - path) : 0, path);
    return g_strdup(has_file(folder, "index.html") && !has_file(beside, "index.html") ? folder : beside);
}

static bool open_alone(Survey *survey, const char *path, GError **error)
{
    if (!read_graphs(survey, path, error))
        return false;
    for (guint i = 0; i < survey->graphs->len; i++) {
        g_autofree char *dist = guess_dist(survey, survey->graphs->pdata[i]);
        if (dist && (survey->dist = dist_open(dist, NULL, NULL)) && match_dist(survey, NULL, NULL))
            return true;
        g_clear_pointer(&survey->dist, dist_free);
    }
    survey->graph = survey->graphs->pdata[0];
    g_ptr_array_add(survey->notes, g_strdup_printf("The graph%s was not checked against a build; name one with --dist.",
                                                   survey->graphs->len > 1 ? " is the first compiler's, and" : ""));
    return true;
}

static bool open_for_dist(Survey *survey, const SurveyOptions *options, GError **error)
{
    if (!(survey->dist = dist_open(options->dist, options->archive, error)))
        return false;
    if (options->file)
        return read_graphs(survey, options->file, error) && match_dist(survey, options->archive, error);
    g_autoptr(GPtrArray) paths = search_graphs(survey->dist->root, options->app);
    g_autoptr(GError) refusal = NULL;
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(GError) cause = NULL;
        if (read_graphs(survey, paths->pdata[i], &cause) && match_dist(survey, options->archive, &cause))
            return true;
        /* An app may have a meta.json of its own. */
        if (!refusal && cause && cause->domain == REPRISE_ERROR && !strstr(cause->message, GRAPH_NOT_ONE))
            refusal = g_steal_pointer(&cause);
    }
    if (refusal)
        return error_set(error, "%s", refusal->message);
    g_autofree char *advice = search_advice(survey->dist->root, options->app);
    return error_set(error, "there is no module graph in or beside %s; %s (or name one with --graph FILE)",
                     survey->dist->root, advice);
}

Survey *survey_find(const SurveyOptions *options, GError **error)
{
    g_autoptr(Survey) survey = g_new(Survey, 1);
    *survey = (Survey){.files = g_ptr_array_new(), .notes = g_ptr_array_new_with_free_func(g_free)};
    bool is_open = options->dist ? open_for_dist(survey, options, error) : open_alone(survey, options->file, error);
    return is_open ? g_steal_pointer(&survey) : NULL;
}

static bool is_end_of(const char *path, const char *end)
{
    return g_str_has_suffix(path, end) && (strlen(path) == strlen(end) || path[strlen(path) - strlen(end) - 1] == '/');
}

static bool is_entry_named(const Graph *graph, const Output *output, const char *word)
{
    for (guint i = 0; output->is_entry && i < output->roots->len; i++)
        if (is_end_of(graph_module(graph, g_array_index(output->roots, guint, i))->name, word))
            return true;
    g_autofree char *stem = dist_unhashed(output->name), *wanted = dist_unhashed(word);
    return output->roots->len && (is_end_of(stem, wanted) || is_end_of(wanted, stem));
}

static GArray *choose_outputs(Survey *survey, const SurveyOptions *options, GError **error)
{
    const Graph *graph = survey->graph;
    g_autoptr(GArray) outputs = find_page_outputs(survey, graph, options->archive);
    if (outputs->len && !options->entry)
        return g_steal_pointer(&outputs);
    g_array_set_size(outputs, 0);
    /* Of those with the name asked for, one with its very hash is the only one. */
    for (guint i = 0; options->entry && i < graph->outputs->len && !outputs->len; i++)
        if (is_end_of(graph_output(graph, i)->name, options->entry) && graph_output(graph, i)->roots->len)
            g_array_append_val(outputs, i);
    bool is_chosen = outputs->len > 0;
    const char *example = NULL;
    for (guint i = 0; i < graph->outputs->len && !is_chosen; i++) {
        const Output *output = graph_output(graph, i);
        example = example || !output->is_entry ? example : output->name;
        if (options->entry ? is_entry_named(graph, output, options->entry) : output->is_entry)
            g_array_append_val(outputs, i);
    }
    if (!outputs->len) {
        if (example)
            error_set(error, "%s is no entry of %s; give --entry one such as %s", options->entry, survey->file,
                      example);
        else
            error_set(error, "%s has no entry; name the script that the page loads with --entry", survey->file);
        return NULL;
    }
    if (outputs->len > 1)
        g_ptr_array_add(survey->notes, g_strdup_printf("No HTML says which of %u entries the page loads, so all count; "
                                                       "choose one, as with --entry %s.",
                                                       outputs->len, example));
    return g_steal_pointer(&outputs);
}

static GArray *find_modules(const Graph *graph, const char *const *lists, bool is_lenient, GError **error)
{
    g_autoptr(GArray) modules = g_array_new(false, false, sizeof(guint));
    for (; lists && *lists; lists++) {
        g_auto(GStrv) words = g_strsplit(*lists, ",", -1);
        for (char **word = words; *word; word++) {
            if (!*g_strstrip(*word))
                continue;
            g_autoptr(GArray) found = graph_find(graph, *word, is_lenient ? NULL : error);
            if (found)
                g_array_append_vals(modules, found->data, found->len);
            else if (!is_lenient)
                return NULL;
        }
    }
    return g_steal_pointer(&modules);
}

static const Chunk *chunk_of(void *data, guint output)
{
    Survey *survey = data;
    const DistFile *file = survey->dist ? survey->files->pdata[output] : NULL;
    if (!file || (!survey->catalog && !(survey->catalog = catalog_open(survey->dist->root, NULL, NULL))))
        return NULL;
    g_autofree char *path = g_uri_escape_string(file->path, "/", false);
    g_autofree char *url = g_strconcat("https://app.test/", path, NULL);
    const Chunk *chunk = catalog_by_url(survey->catalog, url, NULL);
    if (chunk && chunk->map_state != MAP_USED && chunk->map_state != MAP_ABSENT)
        g_ptr_array_add(survey->notes, g_strdup_printf("%s: %s", file->path, chunk->map_problem));
    return chunk;
}

static void note_splitting(Survey *survey)
{
    for (guint i = 0; i < survey->graph->outputs->len; i++) {
        const Output *output = graph_output(survey->graph, i);
        if (!output->is_entry && !graph_is_style(output->name))
            return;
    }
    g_ptr_array_add(survey->notes,
                    g_strdup("Nothing is split off yet. For that, esbuild needs --splitting and --format=esm."));
}

Survey *survey_open(const SurveyOptions *options, GError **error)
{
    g_autoptr(Survey) survey = survey_find(options, error);
    g_autoptr(GArray) outputs = survey ? choose_outputs(survey, options, error) : NULL;
    g_autoptr(GArray) roots = outputs ? find_modules(survey->graph, options->roots, options->is_past, error) : NULL;
    g_autoptr(GArray) kept = roots ? find_modules(survey->graph, options->kept, options->is_past, error) : NULL;
    if (!kept)
        return NULL;
    if (survey->graph->format == GRAPH_ESBUILD && !options->is_past)
        note_splitting(survey);
    survey->startup = startup_new(survey->graph, &(StartupOptions){outputs, roots, kept, chunk_of, survey});
    return g_steal_pointer(&survey);
}

json_t *survey_describe(const Survey *survey)
{
    json_t *json =
        json_pack("{si so so so}", "schemaVersion", SURVEY_VERSION, "graph", json_from_text(survey->file), "dist",
                  json_from_text(survey->dist ? survey->dist->root : NULL), "notes", json_from_texts(survey->notes));
    json_object_update_new(json, answer_load(survey->startup));
    return json;
}
