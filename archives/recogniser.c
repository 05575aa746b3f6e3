#include "archives/recogniser.h"

#include "archives/request.h"
#include "archives/socket_message.h"

/* Each set of loose fields costs a hash of every message. A protocol has a handful. */
enum { MOST_LOOSE_SETS = 64 };

/* Recorded messages that look alike. */
typedef struct {
    GArray *indexes; /* int, rising */
    guint next;      /* those before it were heard */
} Alike;

struct Recogniser {
    const Archive *archive;
    bool *heard;
    GHashTable *by_hash, *by_key; /* to Alike * */
    GHashTable *by_order;         /* the same, by order_name */
    GHashTable *loose_sets;       /* the joined names to a ClientMessage's loose_fields */
};

static void free_alike(void *alike)
{
    g_array_unref(((Alike *)alike)->indexes);
    g_free(alike);
}

static GHashTable *table_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_alike);
}

static void file_under(GHashTable *table, const char *name, int index)
{
    Alike *alike = g_hash_table_lookup(table, name);
    if (!alike) {
        alike = g_memdup2(&(Alike){g_array_new(FALSE, FALSE, sizeof(int)), 0}, sizeof *alike);
        g_hash_table_insert(table, (char *)name, alike);
    }
    g_array_append_val(alike->indexes, index);
}

static const char *order_name(bool binary, bool has_fields)
{
    return has_fields ? "fields" : binary ? "binary" : "text";
}

static void note_loose_set(Recogniser *recogniser, GPtrArray *names)
{
    if (g_hash_table_size(recogniser->loose_sets) >= MOST_LOOSE_SETS)
        return;
    GString *joined = g_string_new(NULL);
    for (guint i = 0; i < names->len; i++)
        g_string_append(joined, names->pdata[i]);
    g_hash_table_insert(recogniser->loose_sets, g_string_free(joined, FALSE), names);
}

Recogniser *recogniser_new(const Archive *archive, const Socket *socket)
{
    Recogniser *recogniser = g_new(Recogniser, 1);
    *recogniser = (Recogniser){.archive = archive,
                               .heard = g_new0(bool, socket->client_messages->len),
                               .by_hash = table_new(),
                               .by_key = table_new(),
                               .by_order = table_new(),
                               .loose_sets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    for (int i = 0; i < (int)socket->client_messages->len; i++) {
        const ClientMessage *message = socket->client_messages->pdata[i];
        file_under(recogniser->by_hash, message->hash, i);
        if (message->by_order)
            file_under(recogniser->by_order, order_name(message->binary, message->key), i);
        if (message->key) {
            file_under(recogniser->by_key, message->key, i);
            note_loose_set(recogniser, message->loose_fields);
        }
    }
    return recogniser;
}

void recogniser_free(Recogniser *recogniser)
{
    GHashTable *tables[] = {recogniser->by_hash, recogniser->by_key, recogniser->by_order, recogniser->loose_sets};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    g_free(recogniser->heard);
    g_free(recogniser);
}

typedef struct {
    int unheard; /* the first such; G_MAXINT if there is none */
    int heard;   /* the last of a kind that is used up; -1 if there is none */
} Found;

static void look_up(const Recogniser *recogniser, GHashTable *table, const char *name, Found *found)
{
    Alike *alike = g_hash_table_lookup(table, name);
    if (!alike)
        return;
    const int *indexes = &g_array_index(alike->indexes, int, 0);
    while (alike->next < alike->indexes->len && recogniser->heard[indexes[alike->next]])
        alike->next++;
    if (alike->next < alike->indexes->len)
        found->unheard = MIN(found->unheard, indexes[alike->next]);
    else
        found->heard = MAX(found->heard, indexes[alike->next - 1]);
}

static void look_up_fields(const Recogniser *recogniser, GBytes *payload, bool binary, Found *found)
{
    g_autoptr(GArray) fields = socket_message_fields(recogniser->archive, payload);
    GHashTableIter sets;
    g_hash_table_iter_init(&sets, recogniser->loose_sets);
    for (void *loose; fields->len && g_hash_table_iter_next(&sets, NULL, &loose);) {
        g_autofree char *key = socket_message_key(recogniser->archive, fields, loose);
        look_up(recogniser, recogniser->by_key, key, found);
    }
    if (found->unheard != G_MAXINT || found->heard >= 0)
        return;
    look_up(recogniser, recogniser->by_order, order_name(binary, fields->len), found);
    found->heard = -1; /* order says nothing of a repeat */
}

Hearing recogniser_hear(Recogniser *recogniser, bool binary, GBytes *payload, int *index)
{
    Found found = {G_MAXINT, -1};
    g_autofree char *hash = request_hash_body(recogniser->archive, payload);
    look_up(recogniser, recogniser->by_hash, hash, &found);
    if (found.unheard == G_MAXINT)
        look_up_fields(recogniser, payload, binary, &found);
    if (found.unheard == G_MAXINT) {
        *index = found.heard;
        return found.heard < 0 ? HEARD_UNKNOWN : HEARD_AGAIN;
    }
    *index = found.unheard;
    recogniser->heard[*index] = true;
    return HEARD_FIRST;
}
