#include "harness/pairing/chain.h"

enum { NONE = -1 };

static const LoadRequest *request_at(const Load *load, int index)
{
    return load->requests->pdata[index];
}

static int find_gate(const Run *run)
{
    for (guint i = 0; run->gate_url && i < run->requests->len; i++) {
        const RunRequest *request = &g_array_index(run->requests, RunRequest, i);
        if (request->start_ms == run->rows_ms[ROW_GATE_START] && g_str_equal(request->url, run->gate_url))
            return (int)i;
    }
    return NONE;
}

/* A document runs its inline scripts before it has ended, so its end says nothing of when they could run. */
static bool held_up_longer(const LoadRequest *one, const LoadRequest *other)
{
    return one->is_page == other->is_page ? one->end_ms > other->end_ms : other->is_page;
}

/* Always an earlier request, so the chain ends. */
static int waited_for(const Load *load, GHashTable *first_by_url, int index)
{
    const LoadRequest *request = request_at(load, index);
    char *alone[] = {request->initiator_url, NULL};
    int last = NONE;
    for (char **url = request->initiator_stack && *request->initiator_stack ? request->initiator_stack : alone; *url;
         url++) {
        int found = GPOINTER_TO_INT(g_hash_table_lookup(first_by_url, *url)) - 1;
        if (found != NONE && found < index &&
            (last == NONE || held_up_longer(request_at(load, found), request_at(load, last))))
            last = found;
    }
    return last;
}

GArray *chain_find(const Load *load, const Run *run)
{
    g_autoptr(GHashTable) first_by_url = g_hash_table_new(g_str_hash, g_str_equal);
    int page = NONE;
    for (int i = (int)load->requests->len; i-- > 0;) {
        g_hash_table_insert(first_by_url, request_at(load, i)->url, GINT_TO_POINTER(i + 1));
        page = request_at(load, i)->is_page ? i : page;
    }
    GArray *chain = g_array_new(FALSE, FALSE, sizeof(guint));
    int at = find_gate(run);
    for (; at > page; at = waited_for(load, first_by_url, at))
        g_array_prepend_vals(chain, &(guint){(guint)at}, 1);
    if (chain->len && page != NONE)
        g_array_prepend_vals(chain, &(guint){(guint)page}, 1);
    return chain;
}
