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
static void add_credential(GHashTable *secrets, const char *name, const char *value)
{
    if (g_str_equal(name, "cookie") || g_str_equal(name, "set-cookie")) {
        add_cookie_values(secrets, value, *name == 'c' ? ";\n" : "\n");
        return;
    }
    add(secrets, value);
    if (g_str_has_suffix(name, "authorization") || g_ascii_strncasecmp(value, "bearer ", strlen("bearer ")) == 0)
        add(secrets, value + strcspn(value, " "));
}

static bool names_credential(const char *name)
{
    static const char *const parts[] = {"cookie", "token",  "secret",     "csrf",      "xsrf",   "session", "passw",
                                        "jwt",    "apikey", "credential", "signature", "bearer", "nonce"};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (strstr(name, parts[i]))
            return true;
    if (g_str_has_suffix(name, "-key") || g_str_has_suffix(name, "_key"))
        return !strstr(name, "idempotency") && !g_str_has_prefix(name, "sec-");
    return strstr(name, "auth") && (!strstr(name, "author") || strstr(name, "authoriz"));
}

void secrets_note_event(GHashTable *secrets, const DevtoolsEvent *event)
{
    const json_t *holder = event->params;
    bool is_response = devtools_event_is(event, "Network.responseReceivedExtraInfo");
    if (devtools_event_is(event, "Network.requestWillBeSent") ||
        devtools_event_is(event, "Network.webSocketWillSendHandshakeRequest"))
        holder = json_object_get(holder, "request");
    else if (!g_str_has_suffix(event->method, "ExtraInfo"))
        return;
    json_t *headers = json_object_get(holder, "headers");
    for (void *at = json_object_iter(headers); at; at = json_object_iter_next(headers, at)) {
        g_autofree char *name = g_ascii_strdown(json_object_iter_key(at), -1);
        if (is_response ? g_str_equal(name, "set-cookie") || g_str_equal(name, "authorization")
                        : names_credential(name))
            add_credential(secrets, name, message_text(headers, json_object_iter_key(at)));
    }
}

void secrets_note_cookies(GHashTable *secrets, const SiteState *state)
{
    for (guint i = 0; i < state->cookies->len; i++)
        add(secrets, ((const Cookie *)state->cookies->pdata[i])->value);
}

void secrets_note_given_headers(GHashTable *secrets, const char *const *headers)
{
    for (; headers && *headers; headers++) {
        g_auto(GStrv) parts = g_strsplit(*headers, ":", 2);
        g_autofree char *name = g_ascii_strdown(parts[0], -1);
        add_credential(secrets, name, g_strstrip(parts[1]));
    }
}
