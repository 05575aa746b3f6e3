#include "proxy/match_rules.h"

#include "archives/operation.h"
#include "archives/request.h"
#include "archives/request_body.h"
#include "proxy/likeness.h"

static const char *normal_hash_of(const Entry *entry)
{
    return entry->request_normal_hash ? entry->request_normal_hash : entry->request_hash;
}

/* The mark of a rule that asks only whether it applies. */
static char *mark_if(bool applies)
{
    return applies ? g_strdup("") : NULL;
}

static char *mark_fields(Rule rule, const Archive *archive, const char *endpoint, const GPtrArray *hashed)
{
    if (!hashed->len)
        return NULL;
    return rule == RULE_SAME_FIELDS ? hashed_fields_unnumbered_key(archive, hashed)
                                    : hashed_fields_key(archive, endpoint, hashed);
}

static bool entry_names_operation(const Entry *entry)
{
    for (guint i = 0; i < entry->request_fields->len; i++)
        if (hashed_field_read(entry->request_fields->pdata[i]).role == BODY_OPERATION)
            return true;
    return false;
}

/* The recorder began to keep the clock when it began to keep fields and to learn which bodies change. */
static bool predates_fields(const Archive *archive, const Entry *entry)
{
    return !(archive->clock_ms > 0) && !entry->appended;
}

/* A refusal or a redirect is about the very body that it answered. */
static bool is_plain_success(const Entry *entry)
{
    return entry->status >= 200 && entry->status < 300 && !entry_header(entry, "location");
}

char *rule_mark_entry(Rule rule, const Archive *archive, const char *endpoint, const Entry *entry)
{
    if (!entry->has_request_body)
        return mark_if(rule == RULE_NO_BODY);
    if (!entry->request_hash)
        return mark_if(rule == RULE_UNSEEN);
    bool has_fields = entry->request_fields->len > 0;
    bool never_repeats = archive_field_is_volatile(archive, endpoint, REQUEST_BODY_WHOLE);
    switch (rule) {
    case RULE_SAME_FIELDS:
    case RULE_STEADY_FIELDS:
        return mark_fields(rule, archive, endpoint, entry->request_fields);
    case RULE_SAME_BYTES:
        return g_strdup(entry->request_hash);
    case RULE_SAME_NORMAL:
        return has_fields ? NULL : g_strdup(normal_hash_of(entry));
    case RULE_ONLY_BODY:
        return mark_if(!has_fields && (never_repeats || predates_fields(archive, entry)));
    case RULE_ONE_ANSWER:
        return mark_if(is_plain_success(entry) && !entry_names_operation(entry) &&
                       ((has_fields && !entry->body_bytes) || never_repeats));
    default:
        return NULL;
    }
}

bool rule_allows_both(Rule rule, const Entry *one, const Entry *other)
{
    if (!other->request_hash)
        return true;
    if (rule == RULE_ONLY_BODY)
        return g_str_equal(normal_hash_of(one), normal_hash_of(other));
    return rule != RULE_ONE_ANSWER ||
           (is_plain_success(other) && one->status == other->status && g_strcmp0(one->body, other->body) == 0);
}

/* By its text, as this has to hold for a body with no fields too. */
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

static RuleSubject *with_fields(RuleSubject *subject)
{
    if (!subject->hashed_fields) {
        g_autoptr(GArray) fields = request_body_fields(subject->request->content_type, subject->request->body);
        subject->hashed_fields = request_body_hash_each(subject->archive, fields);
        subject->names_operation = operation_is_named(fields);
        subject->has_loose_time =
            likeness_has_loose_time(subject->archive, subject->endpoint, fields, subject->hashed_fields);
    }
    return subject;
}

const GPtrArray *rule_subject_fields(RuleSubject *subject)
{
    return with_fields(subject)->hashed_fields;
}

void rule_subject_clear(RuleSubject *subject)
{
    g_clear_pointer(&subject->hashed_fields, g_ptr_array_unref);
}

char *rule_mark_request(Rule rule, RuleSubject *subject)
{
    const SiteRequest *request = subject->request;
    if (!request->body || g_bytes_get_size(request->body) == 0) {
        g_autoptr(GBytes) empty = g_bytes_new_static("", 0);
        return rule == RULE_SAME_BYTES ? request_hash_body(subject->archive, empty) : mark_if(rule == RULE_NO_BODY);
    }
    switch (rule) {
    case RULE_SAME_FIELDS:
    case RULE_STEADY_FIELDS:
        return rule == RULE_SAME_FIELDS && with_fields(subject)->has_loose_time
                   ? NULL
                   : mark_fields(rule, subject->archive, subject->endpoint, with_fields(subject)->hashed_fields);
    case RULE_SAME_BYTES:
        return request_hash_body(subject->archive, request->body);
    case RULE_SAME_NORMAL:
        return request_hash_normal_body(subject->archive, request->content_type, request->body);
    case RULE_UNSEEN:
    case RULE_ONLY_BODY:
        return mark_if(!may_be_another_operation(request));
    case RULE_ONE_ANSWER:
        return mark_if(with_fields(subject)->hashed_fields->len ? !subject->names_operation
                                                                : !may_be_another_operation(request));
    default:
        return NULL;
    }
}
