#include "browser/workload/elements.h"

#include "browser/workload/input.h"
#include "browser/workload/keys.h"

#include <math.h>
#include <string.h>

enum { ASSERT_POLL_MS = 50, ASSERT_ANSWER_MS = 1000 };

static json_t *describe_step(const Step *step)
{
    return json_pack("{ss? ss? sf si sb sb sb}", "selector", step->selector, "text", step->text, "timeoutMs",
                     step->duration_ms, "count", step->count, "gone", step->gone, "toPress", step->kind != STEP_HOVER,
                     "forTyping", step->kind == STEP_TYPE);
}

/* What covers the element may be a tooltip or a menu that goes as soon as the pointer moves. */
static json_t *locate(Probe *probe, const Step *step, GError **error)
{
    json_t *first_try = describe_step(step);
    json_object_set_new(first_try, "mayBeCovered", json_true());
    g_autoptr(json_t) place = probe_call(probe, "locate", first_try, error);
    if (!message_flag(place, "isCovered"))
        return g_steal_pointer(&place);
    input_point_at(probe, place);
    return probe_call(probe, "locate", describe_step(step), error);
}

static bool point(Probe *probe, const Step *step, GError **error)
{
    g_autoptr(json_t) place = locate(probe, step, error);
    if (!place)
        return false;
    if (step->kind == STEP_HOVER)
        return input_hover(probe, place, error);
    return input_click(probe, place, error) && probe_run(probe, "checkPress", NULL, error);
}

static bool focus(Probe *probe, const Step *step, GError **error)
{
    g_autoptr(json_t) has_focus = probe_call(probe, "hasFocus", describe_step(step), error);
    return has_focus && (json_is_true(has_focus) || point(probe, step, error));
}

static bool strike(Probe *probe, const char *text, GError **error)
{
    for (const char *at = text; *at; at = g_utf8_next_char(at))
        if (!input_stroke(probe, keys_type(g_utf8_get_char(at)), error))
            return false;
    return true;
}

/* The page may move the focus to a password field just after the first key, or away with the last. */
static bool fill_field(Probe *probe, const char *text, GPtrArray *passwords, GError **error)
{
    g_autoptr(json_t) before = probe_call(probe, "isInPassword", NULL, error);
    g_autoptr(json_t) after =
        before && strike(probe, text, error) ? probe_call(probe, "isInPassword", NULL, error) : NULL;
    if (json_is_true(before) || json_is_true(after))
        g_ptr_array_add(passwords, g_strdup(text));
    return after != NULL;
}

/* Enter and Tab may lead to another field. */
static bool type(Probe *probe, const Step *step, GPtrArray *passwords, GError **error)
{
    if ((step->selector && !focus(probe, step, error)) || !probe_run(probe, "watchTyping", describe_step(step), error))
        return false;
    for (const char *at = step->text; *at;) {
        size_t bytes = strcspn(at, "\r\n\t");
        g_autofree char *part = g_strndup(at, MAX(bytes, 1));
        if (!(bytes ? fill_field(probe, part, passwords, error) : strike(probe, part, error)))
            return false;
        at += strlen(part);
    }
    return probe_run(probe, "checkTyping", describe_step(step), error);
}

static bool press(Probe *probe, const Step *step, GError **error)
{
    json_t *events = keys_press(step->text, error);
    return events && input_stroke(probe, events, error);
}

/* Why the result of an evaluation is not true, or NULL if it is. The caller frees it. */
static char *untruth(const json_t *result)
{
    const json_t *details = json_object_get(result, "exceptionDetails"), *object = json_object_get(result, "result");
    const json_t *value = json_object_get(object, "value");
    if (details) {
        g_autofree char *exception = tab_describe_exception(details);
        return g_strdup_printf("threw %.200s", exception);
    }
    if (message_says(object, "type", "function"))
        return g_strdup("is a function, which nothing calls");
    if (message_says(object, "type", "undefined"))
        return g_strdup("is undefined");
    if (json_is_false(value) || json_is_null(value))
        return g_strdup(json_is_null(value) ? "is null" : "is false");
    if (message_says(object, "value", "") && json_is_string(value))
        return g_strdup("is an empty string");
    const char *const zeros[] = {"0", "-0", "0n", "NaN", NULL}, *description = message_text(object, "description");
    return g_strv_contains(zeros, description) ? g_strdup_printf("is %s", description) : NULL;
}

/* In the page's own world, whose variables it is about. Each try follows a frame, and so all input before it. */
static bool assert_expression(Probe *probe, const Step *step, GError **error)
{
    Tab *tab = probe->tab;
    double deadline_ms = devtools_now_ms() + step->duration_ms;
    for (;;) {
        bool is_last = devtools_now_ms() >= deadline_ms;
        if (!probe_run(probe, "frame", NULL, error))
            return false;
        g_autofree char *refusal = NULL;
        json_t *params = json_pack("{ss sb sb}", "expression", step->expression, "awaitPromise", true, "silent", true);
        DevtoolsCommand evaluate = {tab->session, "Runtime.evaluate", params,
                                    fmax(deadline_ms - devtools_now_ms(), ASSERT_ANSWER_MS), &refusal};
        g_autoptr(json_t) result = devtools_try(tab->devtools, evaluate, error);
        if (!result && !refusal)
            return false;
        g_autofree char *fault = result ? untruth(result) : g_strdup("gave no answer");
        if (!fault)
            return true;
        if (is_last)
            return probe_reject(error, "the expression %s", fault);
        if (!devtools_wait(tab->devtools, ASSERT_POLL_MS, error))
            return false;
    }
}

bool elements_play(Probe *probe, const Step *step, GPtrArray *passwords, GError **error)
{
    switch (step->kind) {
    case STEP_TYPE:
        return type(probe, step, passwords, error);
    case STEP_KEY:
        return press(probe, step, error);
    case STEP_WAIT:
        return probe_run(probe, "wait", describe_step(step), error);
    case STEP_PAUSE:
        return devtools_wait(probe->tab->devtools, step->duration_ms, error);
    case STEP_ASSERT:
        return step->expression ? assert_expression(probe, step, error)
                                : probe_run(probe, "assert", describe_step(step), error);
    default:
        return point(probe, step, error);
    }
}
