#include "recorder/call_keys.h"

#include "archives/request.h"
#include "archives/request_body.h"

#include <string.h>

struct CallKeys {
    GHashTable *by_request; /* LoadRequest * to its key */
};

/* The request's key, then a line with its body's if that is known. */
static char *full_key(const Archive *archive, const LoadRequest *request)
{
    g_autofree char *key = request_key(archive, request->method, request->url);
    if (!request->request_body)
        return g_steal_pointer(&key);
    g_autofree char *body =
        request_body_key(archive, request->url, request->request_content_type, request->request_body);
    return g_strconcat(key, "\n", body, NULL);
}

static void forget_unique_body(void *request, void *key, void *shared)
{
    if (((const LoadRequest *)request)->request_body && !g_hash_table_contains(shared, key))
        *strrchr(key, '\n') = '\0';
}

CallKeys *call_keys_new(const Archive *archive, const Capture *capture)
{
    CallKeys *keys = g_new(CallKeys, 1);
    keys->by_request = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) first_loads = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) shared = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) loads = capture_loads(capture);
    for (guint l = 0; l < loads->len; l++) {
        Load *load = loads->pdata[l];
        for (guint i = 0; i < load->requests->len; i++) {
            if (!capture_reaches_server(load->requests->pdata[i]))
                continue;
            char *key = full_key(archive, load->requests->pdata[i]);
            g_hash_table_insert(keys->by_request, load->requests->pdata[i], key);
            const Load *first = g_hash_table_lookup(first_loads, key);
            if (!first)
                g_hash_table_insert(first_loads, key, load);
            else if (first != load)
                g_hash_table_add(shared, key);
        }
    }
    g_hash_table_foreach(keys->by_request, forget_unique_body, shared);
    return keys;
}

void call_keys_free(CallKeys *keys)
{
    g_hash_table_unref(keys->by_request);
    g_free(keys);
}

const char *call_key(const CallKeys *keys, const LoadRequest *request)
{
    return g_hash_table_lookup(keys->by_request, request);
}
