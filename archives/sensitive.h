/* What looks like a token or an email address in an archive. A finding says where it is and how to remove it, and holds
 * nothing of the value: URLs are shown without their query, and without a path that has a finding. */
#pragma once

#include "archives/archive.h"

/* More are only counted. Tokens go before email addresses. */
enum { SENSITIVE_MAX_FINDINGS = 20 };

/* One kind, in one place. */
typedef struct {
    const char *kind;  /* "JWT", "email address", "token", ... */
    char *name;        /* what a token is called there; NULL if its shape gave it away */
    guint entry;       /* the number that inspect --entries shows; 0 if it is in no entry or WebSocket */
    char *url;         /* NULL if the place has none */
    char *file;        /* its path in a carried build, which edit does not change; else NULL */
    const char *place; /* "URL", "headers", "body", "messages", "stand-ins", "notes", "build", ... */
    guint count;
    char *pattern; /* for edit --redact */
} Finding;

typedef struct Sensitive Sensitive;

/* Looks at all but the bodies. `archive` must outlive it. */
Sensitive *sensitive_new(const Archive *archive);
void sensitive_free(Sensitive *sensitive);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sensitive, sensitive_free)

/* Looks at the decoded body of that hash, in linear time. It passes over images, media, fonts, and a body that it has
 * seen. */
void sensitive_add_body(Sensitive *sensitive, const char *hash, GBytes *body);

/* Looks for tokens in a file of a carried build, unless it is binary. */
void sensitive_add_build_file(Sensitive *sensitive, const char *path, GBytes *bytes);

/* Finding *, which `sensitive` owns. */
const GPtrArray *sensitive_findings(const Sensitive *sensitive);

/* Appends a line (char *) for each finding, and one that counts those past the limit. */
void sensitive_add_warnings(const Sensitive *sensitive, GPtrArray *warnings);

/* A new array of objects with the members of Finding. */
json_t *sensitive_to_json(const Sensitive *sensitive);

/* " --redact 'REGEX'" for each distinct pattern, also of findings past the limit, but not of those in a build; "" if
 * there is none. The caller frees it. */
char *sensitive_redact_flags(const Sensitive *sensitive);
