#include "proxy/matcher.h"

#include "archives/request.h"
#include "base/budget.h"
#include "proxy/callback.h"
#include "proxy/likeness.h"
#include "proxy/match_rules.h"
#include "proxy/range.h"
#include "proxy/site_request.h"

#include <string.h>

/* No request that the server takes has a longer one, and its parameters would be costly to take apart. */
enum { MOST_URL_BYTES = 256 << 10 };

/* One URL may be the page, a frame and a fetch, each with its own answer. */
typedef enum { USE_ANY, USE_TOP, USE_FRAME, USE_RESOURCE } Use;

/* A URL is looked up as it is, and then with any JSONP callback. */
typedef enum { FORM_AS_ASKED, FORM_ANY_CALLBACK, FORM_COUNT } Form;

/* The entries with one key. */
typedef struct {
    guint id;
    const Entry *first_seen; /* the first whose request body is known */
    guint offered, barred;   /* a bit for each Rule */
} Group;

/* The entries of a group that one rule offers for one request. */
typedef struct {
    const char *name; /* its key in Matcher.lines */
    GArray *indexes;  /* guint */
    guint next;
} Line;

struct Matcher {
    const Archive *archive;
    Archive literal;    /* a view of the archive in which nothing is volatile */
    GHashTable *groups; /* key to Group */
    GHashTable *lines;  /* line_name or part_name to Line */
    bool *used;         /* by entry */
};

static void line_free(void *data)
{
    Line *line = data;
    g_array_unref(line->indexes);
    g_free(line);
}

static char *line_name(const Group *group, Use use, Rule rule, const char *mark)
{
    return g_strdup_printf("%u %d %d %s", group->id, use, rule, mark);
}

/* How a request may be more like some entries of its line than others, best first. Each is NULL if it cannot tell. */
enum { LIKE_IN_BOTH, LIKE_IN_ORDER, LIKE_IN_VOLATILE_VALUES, LIKE_COUNT };

typedef struct {
    char *marks[LIKE_COUNT];
} Likeness;

static void likeness_clear(Likeness *likeness)
{
    for (size_t i = 0; i < LIKE_COUNT; i++)
        g_free(likeness->marks[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Likeness, likeness_clear)

/* The part of a line that has one mark of a Likeness. */
static char *part_name(const Line *line, const char *mark)
{
    return g_strconcat(line->name, "\n", mark, NULL);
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

/* A request, recorded or asked, as far as its URL goes. It owns nothing. */
typedef struct {
    const char *method;
    const RequestParts *parts;
    bool is_script;
    Form form;
} Address;

/* NULL if the URL has no such form. */
static char *key_of(const Archive *view, const Address *address)
{
    return address->form == FORM_AS_ASKED
               ? request_parts_key(view, address->method, address->parts)
               : callback_free_key(view, address->method, address->parts, address->is_script);
}

static Likeness likeness_of(const Matcher *matcher, const Address *address, const char *key, const GPtrArray *hashed)
{
    g_autoptr(RequestParts) timeless = likeness_without_times(address->parts);
    char *literal = key_of(&matcher->literal, &(Address){address->method, timeless, address->is_script, address->form});
    if (g_strcmp0(literal, key) == 0)
        g_clear_pointer(&literal, g_free);
    char *order = likeness_order(matcher->archive, address->parts, hashed);
    return (Likeness){{order && literal ? g_strconcat(order, literal, NULL) : NULL, order, literal}};
}

static Group *join_group(Matcher *matcher, const char *key, const Entry *entry)
{
    Group *group = g_hash_table_lookup(matcher->groups, key);
    if (!group) {
        group = g_new0(Group, 1);
        group->id = g_hash_table_size(matcher->groups);
        g_hash_table_insert(matcher->groups, g_strdup(key), group);
    }
    if (!group->first_seen && entry->request_hash)
        group->first_seen = entry;
    for (Rule rule = 0; rule < RULE_COUNT && entry->request_hash; rule++)
        group->barred |= rule_allows_both(rule, group->first_seen, entry) ? 0 : 1U << rule;
    return group;
}

static void add_entry(Matcher *matcher, const Address *address, Use use, guint index)
{
    g_autofree char *key = key_of(matcher->archive, address);
    if (!key)
        return;
    const Entry *entry = matcher->archive->entries->pdata[index];
    g_auto(Likeness) likeness = likeness_of(matcher, address, key, entry->request_fields);
    Group *group = join_group(matcher, key, entry);
    const Use uses[] = {USE_ANY, use};
    for (Rule rule = 0; rule < RULE_COUNT; rule++) {
        g_autofree char *mark = rule_mark_entry(rule, matcher->archive, address->parts->endpoint, entry);
        for (size_t i = 0; mark && i < G_N_ELEMENTS(uses); i++) {
            group->offered |= 1U << rule;
            Line *line = append_to_line(matcher, line_name(group, uses[i], rule, mark), index);
            for (size_t k = 0; k < LIKE_COUNT; k++)
                if (likeness.marks[k])
                    append_to_line(matcher, part_name(line, likeness.marks[k]), index);
        }
    }
}

/* The request keys of the responses from which byte ranges can be cut. */
static GHashTable *find_cuttable(const Archive *archive)
{
    GHashTable *keys = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < archive->entries->len; i++) {
        const Entry *entry = archive->entries->pdata[i];
        bool is_part = entry->status == 206 && range_given(entry_header(entry, "content-range"), &(Range){0});
        if (is_part || (entry->status == 200 && entry->body_bytes && !entry->stays_open))
            g_hash_table_add(keys, request_key(archive, entry->method, entry->url));
    }
    return keys;
}

/* A 416 is about the range that was asked, which is not recorded. Those responses refuse the right ranges themselves.
 * `*cuttable` is filled on first need. */
static bool is_needless_refusal(const Archive *archive, const Entry *entry, GHashTable **cuttable)
{
    if (entry->status != 416 || !g_str_equal(entry->method, "GET"))
        return false;
    const char *content_range = entry_header(entry, "content-range");
    if (content_range && g_ascii_strncasecmp(content_range, "bytes", strlen("bytes")) != 0)
        return false;
    if (!*cuttable)
        *cuttable = find_cuttable(archive);
    g_autofree char *key = request_key(archive, entry->method, entry->url);
    return g_hash_table_contains(*cuttable, key);
}

Matcher *matcher_new(const Archive *archive)
{
    Matcher *matcher = g_new0(Matcher, 1);
    matcher->archive = archive;
    Archive *literal = &matcher->literal;
    *literal = *archive;
    literal->volatile_params = literal->volatile_fields = literal->ignored_params = g_ptr_array_new();
    matcher->groups = g_hash_table_new_full(text_hash, g_str_equal, g_free, g_free);
    matcher->lines = g_hash_table_new_full(text_hash, g_str_equal, g_free, line_free);
    matcher->used = g_new0(bool, archive->entries->len + 1);
    /* The documents up to the page are the redirects that led to it. */
    Use document_use = archive_page(archive) ? USE_TOP : USE_FRAME;
    g_autoptr(GHashTable) cuttable = NULL;
    for (guint i = 0; i < archive->entries->len; i++) {
        const Entry *entry = archive->entries->pdata[i];
        if (strlen(entry->url) > MOST_URL_BYTES || is_needless_refusal(archive, entry, &cuttable))
            continue;
        bool is_document = entry->is_page || g_strcmp0(entry->type, "Document") == 0;
        g_autoptr(RequestParts) parts = request_parts_new(archive, entry->url);
        for (Form form = 0; form < (is_document ? FORM_ANY_CALLBACK : FORM_COUNT); form++)
            add_entry(matcher, &(Address){entry->method, parts, callback_entry_is_script(entry), form},
                      is_document ? document_use : USE_RESOURCE, i);
        if (entry->is_page)
            document_use = USE_FRAME;
    }
    return matcher;
}

void matcher_free(Matcher *matcher)
{
    g_hash_table_unref(matcher->groups);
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

/* Over plain HTTP a browser shows only whether it navigates, and not in which frame. */
static Use use_of(const SiteRequest *request)
{
    const char *fetch_dest = request->fetch_dest;
    if (!fetch_dest)
        return !request->accept || g_str_has_prefix(request->accept, "text/html") ? USE_ANY : USE_RESOURCE;
    if (g_str_equal(fetch_dest, "document"))
        return USE_TOP;
    return g_str_has_suffix(fetch_dest, "frame") ? USE_FRAME : USE_RESOURCE;
}

static Line *find_line(const Matcher *matcher, const Group *group, Use use, Rule rule, const char *mark)
{
    g_autofree char *name = line_name(group, use, rule, mark);
    Line *line = g_hash_table_lookup(matcher->lines, name);
    return line || use == USE_ANY ? line : find_line(matcher, group, USE_ANY, rule, mark);
}

/* Its first entry that has not answered yet, or else its last. */
static guint next_in_line(const Matcher *matcher, Line *line)
{
    while (line->next + 1 < line->indexes->len && matcher->used[g_array_index(line->indexes, guint, line->next)])
        line->next++;
    return g_array_index(line->indexes, guint, line->next);
}

/* The search for one request's entry. */
typedef struct {
    bool found;
    bool is_final; /* false for a failure that has been replayed: its retry may stand in a later line */
    guint index;
} Search;

static void consider_line(const Matcher *matcher, Line *line, Search *search)
{
    if (search->is_final)
        return;
    guint index = next_in_line(matcher, line);
    const Entry *entry = matcher->archive->entries->pdata[index];
    search->is_final = entry->status != 0 || !matcher->used[index];
    if (search->is_final || !search->found)
        search->index = index;
    search->found = true;
}

static void consider_parts(const Matcher *matcher, const Line *line, const Likeness *likeness, Search *search)
{
    for (size_t i = 0; i < LIKE_COUNT; i++) {
        g_autofree char *name = likeness->marks[i] ? part_name(line, likeness->marks[i]) : NULL;
        Line *part = name ? g_hash_table_lookup(matcher->lines, name) : NULL;
        if (part)
            consider_line(matcher, part, search);
    }
}

static void search_group(const Matcher *matcher, const Address *address, RuleSubject *subject, Search *search)
{
    g_autofree char *key = key_of(matcher->archive, address);
    const Group *group = key ? g_hash_table_lookup(matcher->groups, key) : NULL;
    for (Rule rule = 0; group && rule < RULE_COUNT && !search->is_final; rule++) {
        /* A mark costs a pass over the body, so none is made in vain. */
        g_autofree char *mark = group->offered & ~group->barred & 1U << rule ? rule_mark_request(rule, subject) : NULL;
        Line *line = mark ? find_line(matcher, group, use_of(subject->request), rule, mark) : NULL;
        if (!line)
            continue;
        if (line->indexes->len > 1) {
            g_auto(Likeness) likeness = likeness_of(matcher, address, key, rule_subject_fields(subject));
            consider_parts(matcher, line, &likeness, search);
        }
        consider_line(matcher, line, search);
    }
}

static bool peek(const Matcher *matcher, const SiteRequest *request, const char *method, guint *index)
{
    g_autofree char *url = site_request_url(request);
    g_autoptr(RequestParts) parts = request_parts_new(matcher->archive, url);
    g_auto(RuleSubject) subject = {.archive = matcher->archive, .endpoint = parts->endpoint, .request = request};
    /* Over plain HTTP, Chrome does not say what a request is for. */
    bool is_script = !request->fetch_dest || g_str_equal(request->fetch_dest, "script");
    Search search = {0};
    for (Form form = 0; form < FORM_COUNT && !search.is_final; form++)
        search_group(matcher, &(Address){method, parts, is_script, form}, &subject, &search);
    if (search.found)
        *index = search.index;
    return search.found;
}

bool matcher_match(Matcher *matcher, const SiteRequest *request, guint *index)
{
    if (!peek(matcher, request, request->method, index))
        return g_str_equal(request->method, "HEAD") && peek(matcher, request, "GET", index);
    matcher->used[*index] = true;
    return true;
}
