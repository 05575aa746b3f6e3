#include "proxy/matcher.h"

#include "archives/request.h"

#include <string.h>

/* One URL may be the page, a frame and a fetch, each with its own answer. */
typedef enum { USE_ANY, USE_TOP, USE_FRAME, USE_RESOURCE } Use;

typedef enum { RULE_NO_BODY, RULE_EXACT, RULE_NORMAL, RULE_UNSEEN, RULE_ONLY_BODY } Rule;

/* The entries that one rule offers for one request. */
typedef struct {
    const char *name; /* its key in Matcher.lines */
    GArray *indexes;  /* guint */
    guint next;
    bool has_several_bodies;
} Line;

struct Matcher {
    const Archive *archive;
    Archive literal;   /* a view of the archive in which no parameter is volatile */
    GHashTable *lines; /* line_name or part_name to Line */
    bool *used;        /* by entry */
};

static void line_free(void *data)
{
    Line *line = data;
    g_array_unref(line->indexes);
    g_free(line);
}

static char *line_name(const char *key, Use use, Rule rule, const char *hash)
{
    return g_strdup_printf("%d %d %s %s", use, rule, hash ? hash : "", key);
}

static const char *body_of(const Entry *entry)
{
    return entry->request_normal_hash ? entry->request_normal_hash : entry->request_hash;
}

/* The part of a line whose volatile values are equal too. */
static char *part_name(const Line *line, const char *literal_key)
{
    return g_strconcat(line->name, "\n", literal_key, NULL);
}

/* Takes `name`. */
static Line *append_to_line(Matcher *matcher, char *name, guint index)
{
    Line *line = g_hash_table_lookup(matcher->lines, name);
    if (line) {
        g_free(name);
    } else {
        line = g_new0(Line, 1);
        line->name = name;
        line->indexes = g_array_new(false, false, sizeof(guint));
        g_hash_table_insert(matcher->lines, name, line);
    }
    g_array_append_val(line->indexes, index);
    return line;
}

typedef struct {
    const char *usual, *literal;
} Keys;

static void join_line(Matcher *matcher, Keys keys, Use use, Rule rule, const char *hash, guint index)
{
    Line *line = append_to_line(matcher, line_name(keys.usual, use, rule, hash), index);
    if (!g_str_equal(keys.usual, keys.literal))
        append_to_line(matcher, part_name(line, keys.literal), index);
    void **entries = matcher->archive->entries->pdata;
    const Entry *first = entries[g_array_index(line->indexes, guint, 0)];
    line->has_several_bodies |= g_strcmp0(body_of(first), body_of(entries[index])) != 0;
}

static void add_entry(Matcher *matcher, Keys keys, Use use, guint index)
{
    const Entry *entry = matcher->archive->entries->pdata[index];
    if (!entry->has_request_body) {
        join_line(matcher, keys, use, RULE_NO_BODY, NULL, index);
    } else if (!entry->request_hash) {
        join_line(matcher, keys, use, RULE_UNSEEN, NULL, index);
    } else {
        join_line(matcher, keys, use, RULE_EXACT, entry->request_hash, index);
        join_line(matcher, keys, use, RULE_NORMAL, body_of(entry), index);
        join_line(matcher, keys, use, RULE_ONLY_BODY, NULL, index);
    }
}

Matcher *matcher_new(const Archive *archive)
{
    Matcher *matcher = g_new0(Matcher, 1);
    matcher->archive = archive;
    matcher->literal = *archive;
    matcher->literal.volatile_params = g_ptr_array_new();
    matcher->lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, line_free);
    matcher->used = g_new0(bool, archive->entries->len + 1);
    /* The documents up to the page are the redirects that led to it. */
    Use document_use = archive_page(archive) ? USE_TOP : USE_FRAME;
    for (guint i = 0; i < archive->entries->len; i++) {
        const Entry *entry = archive->entries->pdata[i];
        g_autofree char *key = request_key(archive, entry->method, entry->url);
        g_autofree char *literal = request_key(&matcher->literal, entry->method, entry->url);
        bool is_document = entry->is_page || g_strcmp0(entry->type, "Document") == 0;
        add_entry(matcher, (Keys){key, literal}, USE_ANY, i);
        add_entry(matcher, (Keys){key, literal}, is_document ? document_use : USE_RESOURCE, i);
        if (entry->is_page)
            document_use = USE_FRAME;
    }
    return matcher;
}

void matcher_free(Matcher *matcher)
{
    g_hash_table_unref(matcher->lines);
    g_ptr_array_unref(matcher->literal.volatile_params);
    g_free(matcher->used);
    g_free(matcher);
}

static void rewind_line(G_GNUC_UNUSED void *name, void *line, G_GNUC_UNUSED void *context)
{
    ((Line *)line)->next = 0;
}

void matcher_rewind(Matcher *matcher)
{
    memset(matcher->used, 0, matcher->archive->entries->len * sizeof(bool));
    g_hash_table_foreach(matcher->lines, rewind_line, NULL);
}

static Use use_of(const char *fetch_dest)
{
    if (!fetch_dest)
        return USE_ANY;
    if (g_str_equal(fetch_dest, "document"))
        return USE_TOP;
    return g_str_has_suffix(fetch_dest, "frame") ? USE_FRAME : USE_RESOURCE;
}

static Line *find_line(const Matcher *matcher, const char *key, Use use, Rule rule, const char *hash)
{
    g_autofree char *name = line_name(key, use, rule, hash);
    Line *line = g_hash_table_lookup(matcher->lines, name);
    return line || use == USE_ANY ? line : find_line(matcher, key, USE_ANY, rule, hash);
}

/* An archive keeps only hashes of request bodies, so it cannot say which operation a recorded one named. */
static bool may_be_another_operation(const SiteRequest *request)
{
    static GRegex *operations;
    if (g_once_init_enter(&operations)) {
        const char *pattern =
            /* A field that names the operation, in JSON or in a form. */
            "(?|\"(?:operationName|operation|op|method|action|command)\"\\s*:\\s*\"([^\"]+)"
            "|(?:^|&)(?:operationName|operation|op|method|action|command)=([^&]+)"
            "|name=\"(?:operation|op|method|action|command)\"\\r\\n\\r\\n([^\\r]+)"
            /* GraphQL, as text or by the id of a stored query. */
            "|(?:^|\"query\"\\s*:\\s*\")(?:\\s|\\\\n)*+(?:query|mutation|subscription)\\b\\s*(\\w*)"
            "|\"query\"\\s*:\\s*\"(?:\\s|\\\\n)*+(?:\\{|fragment\\b)()"
            "|\\b(?:sha256Hash|doc_id|documentId|queryId)(?:\"\\s*:\\s*\"?|=)([\\w:-]+))";
        g_once_init_leave(&operations, g_regex_new(pattern, G_REGEX_RAW, 0, NULL));
    }
    size_t size;
    const char *body = g_bytes_get_data(request->body, &size);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match_full(operations, body, (gssize)size, 0, 0, &match, NULL))
        return false;
    g_autofree char *name = g_match_info_fetch(match, 1);
    g_auto(GStrv) words = g_strsplit_set(request->path, "/?&=", -1);
    return !name || !*name || !g_strv_contains((const char *const *)words, name);
}

static Line *choose_line(const Matcher *matcher, const SiteRequest *request, const char *key)
{
    Use use = use_of(request->fetch_dest);
    bool is_empty = !request->body || g_bytes_get_size(request->body) == 0;
    Line *line = is_empty ? find_line(matcher, key, use, RULE_NO_BODY, NULL) : NULL;
    if (line)
        return line;
    g_autoptr(GBytes) body = is_empty ? g_bytes_new_static("", 0) : g_bytes_ref(request->body);
    g_autofree char *exact = request_hash_body(matcher->archive, body);
    line = find_line(matcher, key, use, RULE_EXACT, exact);
    if (line || is_empty)
        return line;
    g_autofree char *normal = request_hash_normal_body(matcher->archive, request->content_type, body);
    line = find_line(matcher, key, use, RULE_NORMAL, normal);
    if (line || may_be_another_operation(request))
        return line;
    line = find_line(matcher, key, use, RULE_UNSEEN, NULL);
    if (line)
        return line;
    line = find_line(matcher, key, USE_ANY, RULE_ONLY_BODY, NULL);
    return line && !line->has_several_bodies ? line : NULL;
}

static Line *narrow_line(const Matcher *matcher, Line *line, const char *method, const char *url)
{
    if (line->indexes->len == 1)
        return line;
    g_autofree char *literal = request_key(&matcher->literal, method, url);
    g_autofree char *name = part_name(line, literal);
    Line *part = g_hash_table_lookup(matcher->lines, name);
    return part ? part : line;
}

static bool peek(Matcher *matcher, const SiteRequest *request, const char *method, guint *index)
{
    g_autofree char *url = g_strconcat(request->scheme, "://", request->authority, request->path, NULL);
    g_autofree char *key = request_key(matcher->archive, method, url);
    Line *line = choose_line(matcher, request, key);
    if (!line)
        return false;
    line = narrow_line(matcher, line, method, url);
    while (line->next + 1 < line->indexes->len && matcher->used[g_array_index(line->indexes, guint, line->next)])
        line->next++;
    *index = g_array_index(line->indexes, guint, line->next);
    return true;
}

bool matcher_match(Matcher *matcher, const SiteRequest *request, guint *index)
{
    if (!peek(matcher, request, request->method, index))
        return g_str_equal(request->method, "HEAD") && peek(matcher, request, "GET", index);
    matcher->used[*index] = true;
    return true;
}
