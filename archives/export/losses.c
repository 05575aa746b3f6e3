#include "archives/export/losses.h"

#include "archives/selection.h"

#include <string.h>

static void warn(GPtrArray *warnings, guint count, const char *what, const char *consequence)
{
    if (count)
        g_ptr_array_add(warnings, g_strdup_printf("%s (%u): %s", what, count, consequence));
}

/* Entries whose method and URL an earlier one has too, with another answer. */
static guint count_shadowed(const Archive *archive)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    guint count = 0;
    for (guint i = 0; i < archive->entries->len; i++) {
        Entry *entry = archive->entries->pdata[i];
        if (!entry->status)
            continue;
        g_autofree char *call = g_strjoin(" ", entry->method, entry->url, NULL);
        const Entry *first = g_hash_table_lookup(firsts, call);
        if (!first)
            g_hash_table_insert(firsts, g_steal_pointer(&call), entry);
        else if (entry->status != 206)
            count += first->status != entry->status || g_strcmp0(first->body, entry->body) != 0;
    }
    return count;
}

void losses_add_warnings(const Archive *archive, GPtrArray *warnings)
{
    guint posts = 0, hashed = 0, failures = 0, streams = 0, hints = 0;
    for (guint i = 0; i < archive->entries->len; i++) {
        const Entry *entry = archive->entries->pdata[i];
        posts += entry->has_request_body;
        hashed += strstr(entry->url, "redacted-") != NULL;
        streams += entry->pauses->len || entry->stays_open;
        hints += entry->hints->len > 0;
    }
    for (guint number = 1; number <= selection_count(archive); number++)
        failures += selection_at(archive, number).status == 0;
    warn(warnings, archive->gaps->len, "gaps", "the HAR has no entry for them");
    warn(warnings, posts, "requests with a body",
         "an archive keeps only its hash, so the HAR has no postData and answers any body alike");
    warn(warnings, count_shadowed(archive), "later answers to a repeated method and URL",
         "Playwright always serves the first");
    warn(warnings, hashed, "URLs with a hashed credential",
         "Playwright finds them only if the page asks for the redacted- value");
    warn(warnings, archive->volatile_params->len + archive->ignored_params->len,
         "query parameters that change between loads", "Playwright matches whole URLs, so it may miss those requests");
    warn(warnings, failures, "failed requests",
         "the HAR leaves them out, so Playwright fails each, or serves its retry at once");
    warn(warnings, streams, "streamed responses", "a HAR has no pauses, so each comes whole and ends");
    warn(warnings, hints, "Early Hints", "a HAR has no place for them");
    warn(warnings, archive->sockets->len, "WebSockets",
         "the HAR has the server's messages but not the client's, and Playwright serves none");
    warn(warnings, archive->stand_ins->cookies->len + archive->stand_ins->items->len,
         "stand-ins for cookies and localStorage", "the HAR has none, so the page may start logged out");
}
