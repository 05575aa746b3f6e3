#include "harness/config/step.h"

#include "browser/workload/keys.h"
#include "harness/config/selector.h"
#include "harness/config/step_words.h"
#include "harness/config/strict.h"

#include <math.h>
#include <string.h>

enum { SCROLL_PX_S = 1500, REVERSE_PX_S = 6000, TIMEOUT_MS = 5000, INPUT_MS = 100 };
enum { MAX_PX = 10000000, MIN_PX_S = 10, MAX_PX_S = 100000, MAX_TIMES = 1000, MAX_MS = 60000, MAX_COUNT = 1000000 };
enum { MAX_TYPED_CHARACTERS = 2000, MAX_SELECTOR_BYTES = 2000 };

#define KIND(kind) (1u << (kind))
#define WHEEL (KIND(STEP_SCROLL) | KIND(STEP_REVERSE))

/* The keys beside the action, and the actions that take each. */
static const struct {
    StrictMember member;
    unsigned kinds;
} details[] = {
    {{"speed", STRICT_NUMBER, false}, WHEEL},
    {{"stopAtEnd", STRICT_BOOL, false}, WHEEL},
    {{"in", STRICT_TEXT, false}, WHEEL | KIND(STEP_JUMP)},
    {{"times", STRICT_NUMBER, false}, WHEEL | KIND(STEP_JUMP) | KIND(STEP_CLICK) | KIND(STEP_KEY)},
    {{"into", STRICT_TEXT, false}, KIND(STEP_TYPE)},
    {{"gone", STRICT_BOOL, false}, KIND(STEP_WAIT)},
    {{"count", STRICT_NUMBER, false}, KIND(STEP_ASSERT)},
    {{"text", STRICT_TEXT, false}, KIND(STEP_ASSERT)},
    {{"timeout", STRICT_NUMBER, false}, ~(KIND(STEP_PAUSE) | KIND(STEP_KEY))},
    {{"description", STRICT_TEXT, false}, ~0u},
};

/* Scrolls, jumps and assertions have two or three forms. */
static StrictType action_type(StepKind kind, const json_t *value)
{
    if ((kind == STEP_JUMP || kind == STEP_ASSERT) && json_is_object(value))
        return STRICT_OBJECT;
    if ((kind == STEP_SCROLL && !json_is_string(value)) || (kind == STEP_JUMP && json_is_number(value)))
        return STRICT_NUMBER;
    return kind == STEP_REVERSE || kind == STEP_PAUSE ? STRICT_NUMBER : STRICT_TEXT;
}

static bool check_members(json_t *json, StepKind kind, const Spot *spot, GError **error)
{
    const char *name = step_kind_name(kind);
    StrictMember members[G_N_ELEMENTS(details) + 2] = {{name, action_type(kind, json_object_get(json, name)), true}};
    size_t count = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(details); i++) {
        const char *key = details[i].member.key;
        if (details[i].kinds & KIND(kind))
            members[count++] = details[i].member;
        else if (json_object_get(json, key))
            return strict_fail(SPOT_KEY(spot, key), error, "does not go with \"%s\"", name);
    }
    if (json_object_get(json, "selector"))
        return strict_fail(SPOT_KEY(spot, "selector"), error, "is not a known key");
    return strict_object(json, members, spot, error);
}

typedef struct {
    const char *key;
    int least, most;
    const char *unit; /* NULL for a count, which is whole */
} Range;

/* Leaves `*number` as it is if the member is absent. */
static bool read_number(const json_t *json, Range range, const Spot *spot, double *number, GError **error)
{
    if (!json_object_get(json, range.key))
        return true;
    *number = json_number_at(json, range.key, 0);
    if (*number >= range.least && *number <= range.most && (range.unit || *number == floor(*number)))
        return true;
    return strict_fail(SPOT_KEY(spot, range.key), error, "is %.15g; it must be %sfrom %d to %d%s", *number,
                       range.unit ? "" : "a whole number ", range.least, range.most, range.unit ? range.unit : "");
}

static bool read_selector(const json_t *json, const char *key, const Spot *spot, char **selector, GError **error)
{
    const char *text = json_text_at(json, key);
    if (!text)
        return true;
    if (strlen(text) > MAX_SELECTOR_BYTES)
        return strict_fail(SPOT_KEY(spot, key), error, "is past the limit of %d bytes; shorten it", MAX_SELECTOR_BYTES);
    *selector = g_strdup(text);
    const char *fault = selector_fault(text);
    return !fault || strict_fail(SPOT_KEY(spot, key), error, "has a selector that %s", fault);
}

static bool read_wheel(const json_t *json, const Spot *spot, Step *step, GError **error)
{
    const char *key = step_kind_name(step->kind), *end = json_text_at(json, key);
    step->speed_px_s = step->kind == STEP_SCROLL ? SCROLL_PX_S : REVERSE_PX_S;
    step->stops_at_end = end || json_is_true(json_object_get(json, "stopAtEnd"));
    if (!read_number(json, (Range){"speed", MIN_PX_S, MAX_PX_S, " pixels a second"}, spot, &step->speed_px_s, error))
        return false;
    if (end) {
        step->distance_px = g_str_equal(end, "top") ? -INFINITY : INFINITY;
        return g_str_equal(end, "top") || g_str_equal(end, "bottom") ||
               strict_fail(SPOT_KEY(spot, key), error, "must be pixels without quotes, \"bottom\" or \"top\"");
    }
    return read_number(json, (Range){key, -MAX_PX, MAX_PX, " pixels"}, spot, &step->distance_px, error) &&
           (fabs(step->distance_px) >= 1 ||
            strict_fail(SPOT_KEY(spot, key), error, "is less than a pixel, which moves nothing; give a distance"));
}

static bool read_jump(const json_t *json, const Spot *spot, Step *step, GError **error)
{
    static const StrictMember to_members[] = {{"to", STRICT_TEXT, true}, {0}};
    static const char *const places[] = {[JUMP_TOP] = "top", [JUMP_BOTTOM] = "bottom", [JUMP_ENDS] = "ends"};
    const Spot *here = SPOT_KEY(spot, "jump");
    json_t *value = json_object_get(json, "jump");
    if (json_is_object(value)) {
        step->place = JUMP_ELEMENT;
        return strict_object(value, to_members, here, error) &&
               read_selector(value, "to", here, &step->selector, error);
    }
    if (json_is_number(value)) {
        step->place = JUMP_OFFSET;
        return read_number(json, (Range){"jump", 0, MAX_PX, " pixels from the top"}, spot, &step->distance_px, error);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        step->place = (JumpPlace)i;
        if (g_str_equal(places[i], json_string_value(value)))
            return true;
    }
    return strict_fail(here, error, "is not a known place");
}

static bool read_typed(const json_t *json, const Spot *spot, Step *step, GError **error)
{
    GString *text = g_string_new(json_text_at(json, "type"));
    g_string_replace(text, "\r\n", "\n", 0);
    step->text = g_string_free(text, FALSE);
    const Spot *here = SPOT_KEY(spot, "type");
    if (!*step->text)
        return strict_fail(here, error, "is empty; to clear a field, press \"Control+a\" and then \"Backspace\"");
    for (const char *at = step->text; *at; at = g_utf8_next_char(at))
        if (g_unichar_iscntrl(g_utf8_get_char(at)) && !strchr("\n\r\t", *at))
            return strict_fail(here, error, "has a control character; press that with a \"key\" step");
    return read_selector(json, "into", spot, &step->selector, error);
}

static bool read_key(const json_t *json, const Spot *spot, Step *step, GError **error)
{
    step->text = g_strdup(json_text_at(json, "key"));
    g_autoptr(json_t) events = keys_press(step->text, error);
    if (!events)
        g_prefix_error(error, "%s: ", spot->key);
    return events;
}

static bool read_assertion(const json_t *json, const Spot *spot, Step *step, GError **error)
{
    static const StrictMember script_members[] = {{"js", STRICT_TEXT, true}, {0}};
    const Spot *here = SPOT_KEY(spot, "assert");
    json_t *value = json_object_get(json, "assert");
    double count = -1;
    if (!read_number(json, (Range){"count", 0, MAX_COUNT, NULL}, spot, &count, error))
        return false;
    step->count = (int)count;
    step->text = g_strdup(json_text_at(json, "text"));
    if (step->text && !*step->text)
        return strict_fail(SPOT_KEY(spot, "text"), error, "is empty, and so is in any element; remove it");
    if (!json_is_object(value))
        return read_selector(json, "assert", spot, &step->selector, error);
    if (!strict_object(value, script_members, here, error))
        return false;
    if (step->text || step->count >= 0)
        return strict_fail(SPOT_KEY(spot, step->text ? "text" : "count"), error, "goes with a selector, not with js");
    step->expression = strict_trimmed(value, "js");
    return step->expression || strict_fail(SPOT_KEY(here, "js"), error, "is empty; write an expression");
}

static bool read_action(const json_t *json, const Spot *spot, Step *step, GError **error)
{
    switch (step->kind) {
    case STEP_SCROLL:
    case STEP_REVERSE:
        return read_wheel(json, spot, step, error);
    case STEP_JUMP:
        return read_jump(json, spot, step, error);
    case STEP_TYPE:
        if (g_utf8_strlen(json_text_at(json, "type"), -1) > MAX_TYPED_CHARACTERS)
            return strict_fail(SPOT_KEY(spot, "type"), error, "is past the limit of %d characters; shorten it",
                               MAX_TYPED_CHARACTERS);
        return read_typed(json, spot, step, error);
    case STEP_KEY:
        return read_key(json, spot, step, error);
    case STEP_PAUSE:
        return read_number(json, (Range){"pause", 1, MAX_MS, " ms"}, spot, &step->duration_ms, error);
    case STEP_ASSERT:
        return read_assertion(json, spot, step, error);
    default:
        step->gone = json_is_true(json_object_get(json, "gone"));
        return read_selector(json, step_kind_name(step->kind), spot, &step->selector, error);
    }
}

static bool read_times(const json_t *json, const Spot *spot, Step *step, GError **error)
{
    bool takes_turns = step->kind == STEP_JUMP && step->place == JUMP_ENDS;
    double times = takes_turns ? 2 : 1;
    if (!read_number(json, (Range){"times", 1, MAX_TIMES, NULL}, spot, &times, error))
        return false;
    step->times = (guint)times;
    return step->kind != STEP_JUMP || takes_turns || step->times == 1 ||
           strict_fail(SPOT_KEY(spot, "times"), error,
                       "goes only with \"ends\": a second jump to one place moves nothing");
}

bool step_read(json_t *json, const char *place, Step *step, GError **error)
{
    if (!step_words_kind(json, &step->kind, error)) {
        g_prefix_error(error, "%s: ", place);
        return false;
    }
    const Spot *spot = SPOT_KEY(NULL, place);
    step->duration_ms = TIMEOUT_MS;
    step->count = -1;
    g_autoptr(GError) fault = NULL;
    if (check_members(json, step->kind, spot, &fault) && read_action(json, spot, step, &fault) &&
        read_times(json, spot, step, &fault) && read_selector(json, "in", spot, &step->scroller, &fault) &&
        read_number(json, (Range){"timeout", 0, MAX_MS, " ms"}, spot, &step->duration_ms, &fault))
        return true;
    return error_set(error, "%s%s The step's form is %s", fault->message,
                     g_str_has_suffix(fault->message, "?") ? "" : ".", step_words_example(step->kind));
}

double step_least_ms(const Step *step)
{
    if (step->kind == STEP_PAUSE)
        return step->duration_ms;
    if (step->kind == STEP_TYPE)
        return (double)g_utf8_strlen(step->text, -1) * INPUT_MS;
    if (step->kind == STEP_WAIT || step->kind == STEP_ASSERT || step->stops_at_end)
        return 0;
    if (!(KIND(step->kind) & WHEEL))
        return step->times * INPUT_MS;
    return step->times * (step->kind == STEP_REVERSE ? 2 : 1) * fabs(step->distance_px) / step->speed_px_s * 1000;
}
