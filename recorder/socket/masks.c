#include "recorder/socket/masks.h"

#include "archives/socket.h"
#include "archives/socket_message.h"

#include <string.h>

/* A shorter value recurs by chance, and a subprotocol's name has no run of that many letters and digits. */
enum { LEAST_CREDENTIAL_BYTES = 8, LEAST_TOKEN_RUN = 16, MOST_CREDENTIALS = 64 };

static void add_credential(GPtrArray *credentials, const char *value)
{
    if (strlen(value) >= LEAST_CREDENTIAL_BYTES && credentials->len < MOST_CREDENTIALS &&
        !g_ptr_array_find_with_equal_func(credentials, value, g_str_equal, NULL))
        g_ptr_array_add(credentials, g_strdup(value));
}

static void add_protocols(GPtrArray *credentials, const char *offered)
{
    g_auto(GStrv) names = socket_split_protocols(offered);
    g_autofree char *token = g_strdup_printf("(?=[\\w-]*\\d)[\\w-]{%d}", LEAST_TOKEN_RUN);
    for (char **name = names; *name; name++)
        if (g_regex_match_simple(token, *name, G_REGEX_RAW, 0))
            add_credential(credentials, *name);
}

static void add_fields(const Archive *archive, GPtrArray *credentials, GBytes *payload)
{
    g_autoptr(GArray) fields = socket_message_fields(archive, payload);
    for (guint i = 0; i < fields->len; i++) {
        const MessageField *field = &g_array_index(fields, MessageField, i);
        const char *space = strrchr(field->value, ' '); /* as after "Bearer" */
        if (field->role == BODY_CREDENTIAL)
            add_credential(credentials, space ? space + 1 : field->value);
    }
}

/* Letters and digits stay letters and digits, so that JSON stays JSON. */
static bool overwrite(LoadMessage *message, const char *credential)
{
    size_t size, length = strlen(credential);
    const char *bytes = g_bytes_get_data(message->payload, &size);
    if (!size || !memmem(bytes, size, credential, length))
        return false;
    char *copy = g_bytes_unref_to_data(message->payload, &size), *end = copy + size;
    for (char *at = copy; (at = memmem(at, (size_t)(end - at), credential, length));)
        for (const char *stop = at + length; at < stop; at++)
            if (g_ascii_isalnum(*at))
                *at = g_ascii_isdigit(*at) ? '1' : 'x';
    message->payload = g_bytes_new_take(copy, size);
    return true;
}

static bool redact(const Secrets *secrets, LoadMessage *message)
{
    g_autoptr(GBytes) before = message->payload;
    message->payload = secrets_redact_bytes(secrets, before);
    return message->payload != before;
}

bool masks_apply(const Archive *archive, const Secrets *secrets, LoadSocket *socket)
{
    g_autoptr(GPtrArray) credentials = g_ptr_array_new_with_free_func(g_free);
    add_protocols(credentials, socket->offered_protocols);
    for (guint i = 0; i < socket->sent->len; i++) {
        LoadMessage *message = &g_array_index(socket->sent, LoadMessage, i);
        /* What `secrets` knows is gone from the server's messages too by the time that these are looked for. */
        add_fields(archive, credentials, message->payload);
        redact(secrets, message);
    }
    bool found = secrets_redact_text(secrets, socket->url);
    for (guint i = 0; i < socket->received->len; i++) {
        LoadMessage *message = &g_array_index(socket->received, LoadMessage, i);
        found |= redact(secrets, message);
        for (guint k = 0; k < credentials->len; k++)
            found |= overwrite(message, credentials->pdata[k]);
    }
    return found;
}
