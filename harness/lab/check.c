#include "harness/lab/check.h"

const char *check_state_name(CheckState state)
{
    static const char *const names[CHECK_STATE_COUNT] = {"OPEN", "clear", "UNKNOWN", "PENDING"};
    return names[state];
}

void check_add(json_t *result, const char *id, CheckState state, const char *next, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *summary = g_strdup_vprintf(format, values);
    va_end(values);
    if (!json_is_array(json_object_get(result, "checks")))
        json_object_set_new(result, "checks", json_array());
    json_array_append_new(json_object_get(result, "checks"),
                          json_pack("{s:s, s:s, s:o, s:o}", "id", id, "state", check_state_name(state), "summary",
                                    json_from_text(summary), "next", json_from_text(next)));
}

CheckState check_state(const json_t *check)
{
    for (CheckState state = 0; state < CHECK_STATE_COUNT; state++)
        if (g_strcmp0(json_text_at(check, "state"), check_state_name(state)) == 0)
            return state;
    return CHECK_UNKNOWN;
}

void check_print(Text *text, const json_t *result)
{
    static const Tone tones[CHECK_STATE_COUNT] = {TONE_BAD, TONE_GOOD, TONE_DOUBTFUL, TONE_DOUBTFUL};
    size_t i;
    const json_t *check;
    json_array_foreach(json_object_get(result, "checks"), i, check)
    {
        CheckState state = check_state(check);
        const char *id = json_text_at(check, "id"), *summary = json_text_at(check, "summary");
        const char *next = json_text_at(check, "next");
        text_add(text, tones[state], "%-9s", check_state_name(state));
        text_add(text, TONE_STRONG, "%s", id ? id : "?");
        text_line(text, TONE_PLAIN, ": %s", summary ? summary : "");
        if (next && state != CHECK_CLEAR)
            text_line(text, TONE_FAINT, "%-9s%s", "", next);
    }
}
