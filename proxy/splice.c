#include "proxy/splice.h"

typedef struct {
    size_t start, end;
    GString *text; /* NULL for a mark */
    size_t other_offset, marked_bytes;
    size_t result_offset;
} Edit;

struct Splice {
    GArray *edits; /* Edit */
    GArray *marks; /* Edit: once applied, the marks by other_offset */
};

static void clear_edit(void *data)
{
    Edit *edit = data;
    if (edit->text)
        g_string_free(edit->text, true);
}

Splice *splice_new(void)
{
    Splice *splice = g_new(Splice, 1);
    splice->edits = g_array_new(false, false, sizeof(Edit));
    g_array_set_clear_func(splice->edits, clear_edit);
    splice->marks = g_array_new(false, false, sizeof(Edit));
    return splice;
}

void splice_free(Splice *splice)
{
    g_array_unref(splice->edits);
    g_array_unref(splice->marks);
    g_free(splice);
}

void splice_replace(Splice *splice, size_t start, size_t end, const char *text, size_t size)
{
    Edit edit = {.start = start, .end = end, .text = g_string_new_len(text, (gssize)size)};
    g_array_append_val(splice->edits, edit);
}

void splice_mark(Splice *splice, size_t offset, size_t other_offset, size_t size)
{
    Edit edit = {.start = offset, .end = offset, .other_offset = other_offset, .marked_bytes = size};
    g_array_append_val(splice->edits, edit);
}

static int by_start(const void *left, const void *right)
{
    const Edit *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->end > a->start) - (b->end > b->start);
}

static int by_other_offset(const void *left, const void *right)
{
    const Edit *a = left, *b = right;
    return (a->other_offset > b->other_offset) - (a->other_offset < b->other_offset);
}

GString *splice_apply(Splice *splice, const char *source, size_t start, size_t end, bool marks_only)
{
    GString *result = g_string_sized_new(end - start);
    g_array_sort(splice->edits, by_start);
    size_t done = start;
    for (guint i = 0; i < splice->edits->len; i++) {
        Edit *edit = &g_array_index(splice->edits, Edit, i);
        if (edit->start < done || edit->end > end || (edit->text && marks_only))
            continue;
        g_string_append_len(result, source + done, (gssize)(edit->start - done));
        done = edit->end;
        edit->result_offset = result->len;
        if (edit->text)
            g_string_append_len(result, edit->text->str, (gssize)edit->text->len);
        else
            g_array_append_val(splice->marks, *edit);
    }
    g_array_sort(splice->marks, by_other_offset);
    return g_string_append_len(result, source + done, (gssize)(end - done));
}

size_t splice_follow(const Splice *splice, size_t other_offset)
{
    guint low = 0, high = splice->marks->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (g_array_index(splice->marks, Edit, middle).other_offset <= other_offset)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return 0;
    const Edit *mark = &g_array_index(splice->marks, Edit, low - 1);
    return mark->result_offset + MIN(other_offset - mark->other_offset, mark->marked_bytes);
}
