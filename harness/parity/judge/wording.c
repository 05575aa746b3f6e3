#include "harness/parity/judge/wording.h"

#include "base/budget.h"

#include <string.h>

enum { VARYING_MAX = 2000 };

/* A line of text or a name. */
typedef struct {
    const char *key, *text;
    const char *holder; /* the line's selector, or the role */
    CaptureBox box;
    bool moving;
} Item;

/* One build's items. */
typedef struct {
    GArray *items[RENDERS_MAX];
    GHashTable *counts[RENDERS_MAX]; /* by key */
    guint count;
} Side;

static void side_clear(Side *side)
{
    for (guint r = 0; r < side->count; r++) {
        g_array_unref(side->items[r]);
        g_hash_table_unref(side->counts[r]);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Side, side_clear)

static guint count_up(GHashTable *counts, const char *key)
{
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, key)) + 1;
    g_hash_table_insert(counts, (void *)key, GUINT_TO_POINTER(count));
    return count;
}

static bool is_moving(const Capture *capture, CaptureBox box)
{
    for (guint i = 0; i < capture->moving->len; i++)
        if (box_same_spot(g_array_index(capture->moving, CaptureBox, i), box))
            return true;
    return false;
}

static Item item_at(Findings *findings, const Capture *capture, FindingKind kind, guint index)
{
    if (kind == FINDING_TEXT) {
        const CaptureLine *line = &g_array_index(capture->lines, CaptureLine, index);
        return (Item){line->text, line->text, line->selector, line->box, line->moving};
    }
    const CaptureName *name = &g_array_index(capture->names, CaptureName, index);
    return (Item){findings_format(findings, "%s %s", name->role, name->name), name->name, name->role, name->box,
                  is_moving(capture, name->box)};
}

static void side_read(Side *side, Findings *findings, const Renders *renders, FindingKind kind)
{
    g_assert(renders->count > 0);
    for (; side->count < renders->count; side->count++) {
        const Capture *capture = renders->at[side->count].capture;
        GArray *items = side->items[side->count] = g_array_new(FALSE, FALSE, sizeof(Item));
        GHashTable *counts = side->counts[side->count] = g_hash_table_new(text_hash, g_str_equal);
        for (guint i = 0; i < (kind == FINDING_TEXT ? capture->lines : capture->names)->len; i++) {
            Item item = item_at(findings, capture, kind, i);
            g_array_append_val(items, item);
            count_up(counts, item.key);
        }
    }
}

typedef struct {
    guint least, most;
} Range;

static Range range_of(const Side *side, const char *key)
{
    Range range = {G_MAXUINT, 0};
    for (guint r = 0; r < side->count; r++) {
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(side->counts[r], key));
        range = (Range){MIN(range.least, count), MAX(range.most, count)};
    }
    return range;
}

static GPtrArray *varying_items(const Side *side)
{
    GPtrArray *varying = g_ptr_array_new();
    for (guint r = 0; r < side->count; r++)
        for (guint i = 0; i < side->items[r]->len && varying->len < VARYING_MAX; i++) {
            Item *item = &g_array_index(side->items[r], Item, i);
            Range range = range_of(side, item->key);
            if (item->moving || range.least != range.most)
                g_ptr_array_add(varying, item);
        }
    return varying;
}

static bool stands_among(const Item *item, const GPtrArray *items)
{
    for (guint i = 0; i < items->len; i++) {
        const Item *other = items->pdata[i];
        if (box_same_spot(item->box, other->box) && selector_same_tag(item->holder, other->holder))
            return true;
    }
    return false;
}

static bool has_at(const Side *side, guint render, const Item *item)
{
    for (guint i = 0; i < side->items[render]->len; i++) {
        const Item *other = &g_array_index(side->items[render], Item, i);
        if (box_overlap(item->box, other->box) > 0 || g_str_equal(item->holder, other->holder))
            return true;
    }
    return false;
}

/* The original always says something there, and the current build never does. */
static bool is_silenced(const Item *item, const Side *before, const Side *after)
{
    for (guint r = 0; r < before->count; r++)
        if (!has_at(before, r, item) || (r < after->count && has_at(after, r, item)))
            return false;
    return true;
}

/* The items of which `side` always has more than `other`. */
static GPtrArray *surplus(const Side *side, const Side *other, const GPtrArray *varying)
{
    GPtrArray *items = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(text_hash, g_str_equal);
    for (guint i = 0; i < side->items[0]->len; i++) {
        Item *item = &g_array_index(side->items[0], Item, i);
        guint place = count_up(seen, item->key);
        if (place > range_of(other, item->key).most && place <= range_of(side, item->key).least &&
            !stands_among(item, varying))
            g_ptr_array_add(items, item);
    }
    return items;
}

static char *letters_of(const GPtrArray *items)
{
    GString *letters = g_string_new(NULL);
    for (guint i = 0; i < items->len; i++)
        for (const char *at = ((const Item *)items->pdata[i])->text; *at; at++)
            if (*at != ' ')
                g_string_append_c(letters, *at);
    return g_string_free(letters, FALSE);
}

/* Without a change to the picture, a wrapper may join or split lines, and a minifier drop spaces. */
static bool is_rewrapped(const Findings *findings, const GPtrArray *lost, const GPtrArray *added, const Image *picture)
{
    g_autofree char *before = letters_of(lost), *after = letters_of(added);
    bool looks_same = !findings->reasons[FINDING_PIXELS]->len;
    for (guint i = 0; i < lost->len; i++)
        looks_same &= ((const Item *)lost->pdata[i])->box.y < picture->height;
    return lost->len && (lost->len != added->len || looks_same) && g_str_equal(before, after);
}

static const char *describe(Findings *findings, FindingKind kind, const Item *item)
{
    if (kind == FINDING_TEXT)
        return findings_format(findings, "the text %s in %s", findings_quote(findings, item->text), item->holder);
    if (!*item->text)
        return findings_format(findings, "the unnamed %s at %d,%d", item->holder, item->box.x, item->box.y);
    return findings_format(findings, "the %s named %s", item->holder, findings_quote(findings, item->text));
}

/* Long texts often differ past the part that is quoted. This is `text` from a word shortly before they do. */
static const char *near_change(Findings *findings, const char *text, const char *other)
{
    enum { LEAD_BYTES = 30 };
    size_t same = 0, start = 0;
    while (text[same] && text[same] == other[same])
        same++;
    for (size_t i = 0; i + LEAD_BYTES < same; i++)
        if (text[i] == ' ')
            start = i + 1;
    return start ? findings_format(findings, "...%s", text + start) : text;
}

static bool report_change(Findings *findings, FindingKind kind, const GPtrArray *lost, const GPtrArray *added)
{
    Item before = *(const Item *)lost->pdata[0];
    for (guint i = 0; i < added->len; i++) {
        const Item *after = added->pdata[i];
        bool is_same_holder = g_str_equal(before.holder, after->holder);
        bool is_in_place = box_same_spot(before.box, after->box) && (is_same_holder || kind == FINDING_TEXT);
        if (!is_in_place && !(is_same_holder && lost->len == added->len))
            continue;
        const char *now = findings_quote(findings, near_change(findings, after->text, before.text));
        before.text = near_change(findings, before.text, after->text);
        if (kind == FINDING_NAMES)
            now = *after->text ? findings_format(findings, "named %s", now) : "unnamed";
        findings_add(findings, kind, "%s is now %s%s", describe(findings, kind, &before), now,
                     findings_more(findings, MAX(lost->len, added->len)));
        return true;
    }
    return false;
}

static int by_key(const void *one, const void *other)
{
    return strcmp((*(const Item *const *)one)->key, (*(const Item *const *)other)->key);
}

static void sign(Findings *findings, const char *what, GPtrArray *items)
{
    g_ptr_array_sort(items, by_key);
    for (guint i = 0; i < items->len; i++)
        findings_sign(findings, what, ((const Item *)items->pdata[i])->key);
}

static void judge_kind(Findings *findings, const Renders *originals, const Renders *currents, FindingKind kind)
{
    g_auto(Side) before = {0}, after = {0};
    side_read(&before, findings, originals, kind);
    side_read(&after, findings, currents, kind);
    g_autoptr(GPtrArray) varying = varying_items(&before), also_varying = varying_items(&after);
    g_autoptr(GPtrArray) lost = surplus(&before, &after, varying), added = surplus(&after, &before, varying);
    findings->may_be_noise |= varying->len || also_varying->len || (lost->len && added->len);
    if (varying->len)
        findings_note(findings, "not judged: %s, which varies between renders of the original%s",
                      describe(findings, kind, varying->pdata[0]),
                      findings_more(findings, varying->len / before.count));
    if (kind == FINDING_TEXT && is_rewrapped(findings, lost, added, originals->at[0].shots[SHOT_FULL]))
        return;
    if (!lost->len || !report_change(findings, kind, lost, added)) {
        if (lost->len)
            findings_add(findings, kind, "%s is gone%s", describe(findings, kind, lost->pdata[0]),
                         findings_more(findings, lost->len));
        if (added->len)
            findings_add(findings, kind, "%s is new%s", describe(findings, kind, added->pdata[0]),
                         findings_more(findings, added->len));
    }
    for (guint i = 0; kind == FINDING_TEXT && !lost->len && i < varying->len; i++) {
        const Item *item = varying->pdata[i];
        if (is_silenced(item, &before, &after)) {
            findings_add(findings, kind, "%s, or any other in its place, is gone", describe(findings, kind, item));
            findings_sign(findings, "silenced", item->holder);
            break;
        }
    }
    sign(findings, kind == FINDING_TEXT ? "lost text" : "lost name", lost);
    sign(findings, kind == FINDING_TEXT ? "new text" : "new name", added);
}

void wording_judge(Findings *findings, const Renders *originals, const Renders *currents)
{
    judge_kind(findings, originals, currents, FINDING_TEXT);
    judge_kind(findings, originals, currents, FINDING_NAMES);
}
