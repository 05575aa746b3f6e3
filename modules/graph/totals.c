#include "modules/graph/totals.h"

#include "base/budget.h"

struct Totals {
    GHashTable *by_name;
    GPtrArray *rows;
};

Totals *totals_new(void)
{
    Totals *totals = g_new(Totals, 1);
    *totals =
        (Totals){g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL), g_ptr_array_new_with_free_func(g_free)};
    return totals;
}

void totals_free(Totals *totals)
{
    g_hash_table_unref(totals->by_name);
    g_ptr_array_unref(totals->rows);
    g_free(totals);
}

Row *totals_row(Totals *totals, const char *name)
{
    Row *row = g_hash_table_lookup(totals->by_name, name);
    if (!row) {
        row = g_new(Row, 1);
        *row = (Row){.name = g_strdup(name), .module = G_MAXUINT};
        g_hash_table_insert(totals->by_name, row->name, row);
        g_ptr_array_add(totals->rows, row);
    }
    return row;
}

static uint64_t change_of(const Row *row)
{
    return MAX(row->before_bytes, row->after_bytes) - MIN(row->before_bytes, row->after_bytes);
}

static int by_change(const void *one, const void *other)
{
    uint64_t first = change_of(*(Row *const *)one), second = change_of(*(Row *const *)other);
    return (first < second) - (first > second);
}

GPtrArray *totals_changes(const Totals *totals)
{
    GPtrArray *changes = g_ptr_array_new();
    for (guint i = 0; i < totals->rows->len; i++)
        if (change_of(totals->rows->pdata[i]))
            g_ptr_array_add(changes, totals->rows->pdata[i]);
    g_ptr_array_sort(changes, by_change);
    return changes;
}
