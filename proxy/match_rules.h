/* The rules by which a request's body chooses among the entries of its URL, best first. Under each rule an entry and a
 * request have a mark or none, and they match if their marks are equal. */
#pragma once

#include "proxy/site.h"

typedef enum {
    RULE_NO_BODY,
    RULE_SAME_FIELDS,   /* but for a JSON-RPC id; not if a volatile one is a time */
    RULE_STEADY_FIELDS, /* but for all made-up ids and volatile fields */
    RULE_SAME_BYTES,
    RULE_SAME_NORMAL,
    /* These guess, and so never take a body that names an operation, unless the URL names it too. */
    RULE_UNSEEN,     /* the recorder could not see the body */
    RULE_ONLY_BODY,  /* the endpoint had one body, whose fields are not known, and it may have changed */
    RULE_ONE_ANSWER, /* it always gave one plain success: an empty one, or to bodies that never repeat */
    RULE_COUNT
} Rule;

/* NULL if the rule does not apply. The caller frees it. */
char *rule_mark_entry(Rule rule, const Archive *archive, const char *endpoint, const Entry *entry);

/* Whether the rule may offer `one` for a URL that also has the entry `other`. */
bool rule_allows_both(Rule rule, const Entry *one, const Entry *other);

/* A request, and what has been worked out about it so far. Only the private members are its own. */
typedef struct {
    const Archive *archive;
    const char *endpoint;
    const SiteRequest *request;
    GPtrArray *hashed_fields;             /* private */
    bool names_operation, has_loose_time; /* private */
} RuleSubject;

/* char *: the hashed fields of its body. The subject owns them. */
const GPtrArray *rule_subject_fields(RuleSubject *subject);

void rule_subject_clear(RuleSubject *subject);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RuleSubject, rule_subject_clear)

/* NULL if the rule does not apply. The caller frees it. */
char *rule_mark_request(Rule rule, RuleSubject *subject);
