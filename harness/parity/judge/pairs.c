#include "harness/parity/judge/pairs.h"

typedef struct {
    guint tag, selector, text; /* hashes; `text` is 0 for none */
    CaptureBox box;
} Traits;

typedef enum { STEP_BOTH, STEP_BEFORE, STEP_AFTER } Step;

static Traits *traits_of(const Capture *capture)
{
    Traits *traits = g_new(Traits, capture->elements->len + 1);
    for (guint i = 0; i < capture->elements->len; i++) {
        const CaptureElement *element = element_at(capture, i);
        traits[i] = (Traits){selector_tag(element->selector), g_str_hash(element->selector),
                             *element->text ? g_str_hash(element->text) : 0, element->box};
    }
    return traits;
}

/* 0 if they cannot be one element. */
static guint likeness(const Traits *one, const Traits *other)
{
    guint text = one->text && one->text == other->text ? 6 : 0;
    if (one->tag != other->tag)
        return text;
    bool is_same_size = one->box.width == other->box.width && one->box.height == other->box.height;
    bool is_same_place = one->box.x == other->box.x && one->box.y == other->box.y;
    return 1 + text + (one->selector == other->selector ? 4 : 0) + is_same_size + is_same_place;
}

/* The alignment with the greatest sum of likenesses. Its cost is bounded by CAPTURE_ELEMENTS_MAX. */
GArray *pairs_find(const Capture *before, const Capture *after)
{
    size_t rows = before->elements->len, columns = after->elements->len;
    g_autofree Traits *one = traits_of(before), *other = traits_of(after);
    g_autofree guint8 *steps = g_malloc0(rows * columns + 1);
    g_autofree guint *best = g_new0(guint, columns + 1); /* from this row and each column to the end */
    for (size_t row = rows; row-- > 0;) {
        guint diagonal = 0;
        for (size_t column = columns; column-- > 0;) {
            guint like = likeness(&one[row], &other[column]), below = best[column], beside = best[column + 1];
            guint both = like ? diagonal + like : 0, skipped = MAX(below, beside);
            Step skip = below >= beside ? STEP_BEFORE : STEP_AFTER;
            steps[row * columns + column] = (guint8)(like && both >= skipped ? STEP_BOTH : skip);
            best[column] = MAX(both, skipped);
            diagonal = below;
        }
    }
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(Pair));
    for (size_t row = 0, column = 0; row < rows || column < columns;) {
        Step step = row == rows ? STEP_AFTER : STEP_BEFORE;
        if (row < rows && column < columns)
            step = steps[row * columns + column];
        Pair pair = {step == STEP_AFTER ? -1 : (int)row++, step == STEP_BEFORE ? -1 : (int)column++};
        g_array_append_val(pairs, pair);
    }
    return pairs;
}
