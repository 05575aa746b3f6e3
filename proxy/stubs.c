#include "proxy/stubs.h"

#include "archives/fields.h"
#include "archives/request.h"
#include "base/samples.h"
#include "base/url.h"
#include "proxy/cors.h"
#include "proxy/mime.h"
#include "proxy/reply.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

/* No server answers at once, and a stub that did would flatter the build that calls it. */
static const double USUAL_SERVER_MS = 50, LEAST_SERVER_MS = 1;

/* Where the paths of stubs are when there is no page. */
static const char ANY_ORIGIN[] = "https://any.invalid";

typedef struct {
    Content content;
    Reply *reply;
    double server_ms;
    bool was_asked;
} Answer;

struct Stubs {
    const Archive *archive; /* NULL if there is none */
    Archive *blank;         /* for keys in which no parameter is volatile */
    BodyStore *store;
    GArray *headers;
    GHashTable *by_key; /* to Answer */
    Answer *answers;
    size_t count;
};

static char *key_of(const Stubs *stubs, const char *method, const char *url, bool with_query)
{
    g_autofree char *bare = g_strndup(url, strcspn(url, with_query ? "#" : "?#"));
    g_autofree char *key = request_key(stubs->archive ? stubs->archive : stubs->blank, method, bare);
    return g_strconcat(with_query ? "?" : "", key, NULL);
}

/* As a browser would send it; NULL if it is no URL. */
static char *absolute_url(const Archive *archive, const char *given)
{
    const Entry *page = archive ? archive_page(archive) : NULL;
    const char *base = page ? page->url : archive && archive->url ? archive->url : ANY_ORIGIN;
    g_autofree char *escaped = g_uri_escape_string(given, "%/:@!$&'()*+,;=[]?#|", false);
    g_autofree char *url = *given == '/' ? url_resolve(base, escaped) : g_strdup(escaped);
    g_autoptr(GUri) uri = url ? url_parse(url) : NULL;
    return uri ? g_steal_pointer(&url) : NULL;
}

static GBytes *read_file(const char *path, GError **error)
{
    struct stat status;
    char *text;
    size_t size;
    if (stat(path, &status) != 0)
        error_set(error, "cannot read the stub file %s: %s; check the path after the last = of --stub", path,
                  g_strerror(errno));
    else if (!S_ISREG(status.st_mode))
        error_set(error, "the stub file %s is not a regular file; name a file that holds the answer's body", path);
    else if (status.st_size > STUB_MAX_BYTES)
        error_set(error, "the stub file %s is over %d MB; use a smaller answer", path, STUB_MAX_BYTES / 1000000);
    else if (g_file_get_contents(path, &text, &size, error))
        return g_bytes_new_take(text, size);
    return NULL;
}

static bool is_call(const Entry *entry)
{
    return entry->status / 100 == 2 && !entry->stays_open && !g_str_equal(entry->method, "OPTIONS") &&
           (g_strcmp0(entry->type, "Fetch") == 0 || g_strcmp0(entry->type, "XHR") == 0) && !entry->build_path;
}

static bool starts_with(const char *url, const char *start, const char *followers)
{
    return g_str_has_prefix(url, start) && strchr(followers, url[strlen(start)]);
}

/* The recorded calls that are most like one to `url`: to its endpoint, else to its origin, else any. */
static GPtrArray *find_models(const Archive *archive, const char *method, const char *url)
{
    g_autofree char *origin = url_origin(url);
    g_autofree char *endpoint = g_strndup(url, strcspn(url, "?#"));
    GPtrArray *models = g_ptr_array_new();
    int best = 0;
    for (guint i = 0; archive && i < archive->entries->len; i++) {
        Entry *entry = archive->entries->pdata[i];
        int likeness = !is_call(entry) ? -1
                       : starts_with(entry->url, endpoint, "?") && g_str_equal(entry->method, method)
                           ? 2
                           : starts_with(entry->url, origin, "/");
        if (likeness > best)
            g_ptr_array_set_size(models, 0);
        if (likeness >= best) {
            best = likeness;
            g_ptr_array_add(models, entry);
        }
    }
    return models;
}

/* Servers leave small answers plain, so the model nearest in size shows what this one would get. */
static const Entry *nearest_in_size(const GPtrArray *models, size_t size_bytes)
{
    const Entry *nearest = NULL;
    double least = INFINITY;
    for (guint i = 0; i < models->len; i++) {
        const Entry *entry = models->pdata[i];
        double distance = fabs(log((double)(entry->body_bytes + 1) / (double)(size_bytes + 1)));
        if (entry->body && distance < least) {
            least = distance;
            nearest = entry;
        }
    }
    return nearest;
}

static void imitate(const Stubs *stubs, Answer *answer, const GPtrArray *models, const Mime *mime)
{
    g_autoptr(GArray) times = samples_new();
    for (guint i = 0; i < models->len; i++)
        samples_add(times, ((const Entry *)models->pdata[i])->server_ms);
    answer->server_ms = times->len ? MAX(samples_median(times), LEAST_SERVER_MS) : USUAL_SERVER_MS;
    const Entry *model = nearest_in_size(models, g_bytes_get_size(answer->content.bytes));
    if (model && mime->kind != KIND_PACKED)
        answer->content.recipe = recipe_of_entry(model);
    answer->reply = reply_new(&(ReplyPlan){
        .source = SOURCE_STUB,
        .status = 200,
        .headers = stubs->headers,
        .content_type = mime->content_type,
        .header_bytes = model ? model->header_bytes : 0,
        .content = &answer->content,
    });
}

static bool add_stub(Stubs *stubs, const Stub *stub, Answer *answer, GError **error)
{
    g_autofree char *method = g_ascii_strup(stub->method, -1);
    g_autofree char *url = absolute_url(stubs->archive, stub->url);
    if (!text_is_token(method) || !url)
        return error_set(error,
                         "the stub for %s needs a method and an http or https URL or a path, as in --stub 'GET "
                         "/api/items=items.json'",
                         stub->file);
    g_autofree char *key = key_of(stubs, method, url, strchr(url, '?'));
    if (!g_hash_table_insert(stubs->by_key, g_steal_pointer(&key), answer))
        return error_set(error, "the stub for %s has the method and URL of an earlier one; give each call one --stub",
                         stub->file);
    answer->content.bytes = read_file(stub->file, error);
    if (!answer->content.bytes)
        return false;
    g_autoptr(GPtrArray) models = find_models(stubs->archive, method, url);
    imitate(stubs, answer, models, mime_of_path(stub->file));
    return true;
}

Stubs *stubs_new(const SiteOptions *options, GError **error)
{
    if (options->stub_count > STUBS_MAX) {
        error_set(error, "there are over %d stubs; record the calls with record --append", STUBS_MAX);
        return NULL;
    }
    Stubs *stubs = g_new(Stubs, 1);
    *stubs = (Stubs){options->archive,
                     archive_new(),
                     options->store,
                     headers_new(),
                     g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                     g_new0(Answer, options->stub_count),
                     options->stub_count};
    headers_add(stubs->headers, "cross-origin-resource-policy", "cross-origin");
    for (size_t i = 0; i < stubs->count; i++) {
        if (!add_stub(stubs, &options->stubs[i], &stubs->answers[i], error)) {
            stubs_free(stubs);
            return NULL;
        }
    }
    return stubs;
}

void stubs_free(Stubs *stubs)
{
    for (size_t i = 0; i < stubs->count; i++) {
        g_bytes_unref(stubs->answers[i].content.bytes);
        reply_free(stubs->answers[i].reply);
    }
    g_free(stubs->answers);
    g_hash_table_unref(stubs->by_key);
    g_array_unref(stubs->headers);
    archive_free(stubs->blank);
    g_free(stubs);
}

static const Answer *find_at(const Stubs *stubs, const char *method, const char *origin, const char *path)
{
    g_autofree char *url = g_strconcat(origin, path, NULL);
    g_autofree char *exact = key_of(stubs, method, url, true), *loose = key_of(stubs, method, url, false);
    const Answer *answer = g_hash_table_lookup(stubs->by_key, exact);
    return answer ? answer : g_hash_table_lookup(stubs->by_key, loose);
}

bool stubs_find(const Stubs *stubs, const char *method, const SiteRequest *request, guint *index)
{
    if (stubs->count == 0)
        return false;
    g_autofree char *origin = g_strconcat(request->scheme, "://", request->authority, NULL);
    const Answer *answer = find_at(stubs, method, origin, request->path);
    if (!answer && !stubs->archive)
        answer = find_at(stubs, method, ANY_ORIGIN, request->path);
    if (!answer)
        return g_str_equal(method, "HEAD") && stubs_find(stubs, "GET", request, index);
    *index = (guint)(answer - stubs->answers);
    return true;
}

bool stubs_answer(Stubs *stubs, guint index, const SiteRequest *request, SiteResponse *response, GError **error)
{
    Answer *answer = &stubs->answers[index];
    answer->was_asked = true;
    if (!reply_fill(answer->reply, request, stubs->store, stubs->archive, response, error))
        return false;
    response->server_us = reply_us(answer->server_ms);
    cors_allow(response, request);
    return true;
}

bool stubs_was_asked(const Stubs *stubs, size_t index)
{
    return index < stubs->count && stubs->answers[index].was_asked;
}
