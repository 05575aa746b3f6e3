#include "proxy/matcher.h"

#include "archives/request.h"
#include "proxy/callback.h"
#include "proxy/match_rules.h"

#include <string.h>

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

/* A request, recorded or asked, as far as its URL goes. It owns nothing. */
typedef struct {
    const char *method;
    RequestParts *parts;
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
    g_autofree char *literal = key_of(&matcher->literal, address);
    const Entry *entry = matcher->archive->entries->pdata[index];
    Group *group = join_group(matcher, key, entry);
    const Use uses[] = {USE_ANY, use};
    for (Rule rule = 0; rule < RULE_COUNT; rule++) {
        g_autofree char *mark = rule_mark_entry(rule, matcher->archive, address->parts->endpoint, entry);
        for (size_t i = 0; mark && i < G_N_ELEMENTS(uses); i++) {
            group->offered |= 1U << rule;
            Line *line = append_to_line(matcher, line_name(group, uses[i], rule, mark), index);
            if (!g_str_equal(key, literal))
                append_to_line(matcher, part_name(line, literal), index);
        }
    }
}

Matcher *matcher_new(const Archive *archive)
{
    Matcher *matcher = g_new0(Matcher, 1);
    matcher->archive = archive;
    Archive *literal = &matcher->literal;
    *literal = *archive;
    literal->volatile_params = literal->volatile_fields = literal->ignored_params = g_ptr_array_new();
    matcher->groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    matcher->lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, line_free);
    matcher->used = g_new0(bool, archive->entries->len + 1);
    /* The documents up to the page are the redirects that led to it. */
    Use document_use = archive_page(archive) ? USE_TOP : USE_FRAME;
    for (guint i = 0; i < archive->entries->len; i++) {
        const Entry *entry = archive->entries->pdata[i];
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

static Line *narrow_line(const Matcher *matcher, Line *line, const Address *address)
{
    if (line->indexes->len == 1)
        return line;
    g_autofree char *literal = key_of(&matcher->literal, address);
    g_autofree char *name = part_name(line, literal);
    Line *part = g_hash_table_lookup(matcher->lines, name);
    return part ? part : line;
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
        consider_line(matcher, narrow_line(matcher, line, address), search);
        consider_line(matcher, line, search);
    }
}

static bool peek(const Matcher *matcher, const SiteRequest *request, const char *method, guint *index)
{
    g_autofree char *url = g_strconcat(request->scheme, "://", request->authority, request->path, NULL);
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
