#include "browser/secrets.h"

#include <string.h>

static void add(GHashTable *secrets, const char *text)
{
    char *secret = g_strstrip(g_strdup(text));
    if (*secret)
        g_hash_table_add(secrets, secret);
    else
        g_free(secret);
}

static void add_cookie_values(GHashTable *secrets, const char *header, const char *separators)
{
    g_auto(GStrv) cookies = g_strsplit_set(header ? header : "", separators, -1);
    for (char **cookie = cookies; *cookie; cookie++) {
        (*cookie)[strcspn(*cookie, ";")] = '\0';
        const char *equals = strchr(*cookie, '=');
        add(secrets, equals ? equals + 1 : *cookie);
    }
}

/* A page holds the token without the scheme that goes before it. */
static void add_authorization(GHashTable *secrets, const char *header)
{
    if (!header)
        return;
    add(secrets, header);
    add(secrets, header + strcspn(header, " "));
}

void secrets_note_event(GHashTable *secrets, const DevtoolsEvent *event)
{
    const json_t *holder = event->params;
    if (devtools_event_is(event, "Network.requestWillBeSent"))
        holder = json_object_get(holder, "request");
    else if (!g_str_has_suffix(event->method, "ExtraInfo"))
        return;
    const json_t *headers = json_object_get(holder, "headers");
    add_cookie_values(secrets, message_header(headers, "cookie"), ";\n");
    add_cookie_values(secrets, message_header(headers, "set-cookie"), "\n");
    add_authorization(secrets, message_header(headers, "authorization"));
    add_authorization(secrets, message_header(headers, "proxy-authorization"));
}

void secrets_note_cookies(GHashTable *secrets, const json_t *cookies)
{
    for (size_t i = 0; i < json_array_size(cookies); i++)
        add(secrets, message_text(json_array_get(cookies, i), "value"));
}
