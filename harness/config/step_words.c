#include "harness/config/step_words.h"

#include "base/error.h"
#include "base/log.h"
#include "base/nearest.h"

#include <string.h>

enum { KINDS = STEP_ASSERT + 1, MOST_SHOWN_CHARACTERS = 40 };

static const struct {
    const char *example;
    const char *synonyms; /* the words of other tools, in lower case and between spaces */
} actions[KINDS] = {
    [STEP_SCROLL] = {"{\"scroll\": 3000, \"speed\": 1500, \"in\": \".list\"}",
                     " wheel wheelscroll mousewheel scrollby scrolldown scrollup swipe "},
    [STEP_REVERSE] = {"{\"reverse\": 600, \"times\": 6}", " reversal reversals rapidreversals "},
    [STEP_JUMP] = {"{\"jump\": \"bottom\"}, with \"top\", \"bottom\", \"ends\", pixels or {\"to\": \"#footer\"}",
                   " jumps jumpto scrollto scrollintoview "},
    [STEP_HOVER] = {"{\"hover\": \".card\"}", " move mousemove mouseover moveto "},
    [STEP_CLICK] = {"{\"click\": \"#menu\"}", " tap dblclick doubleclick check focus "},
    [STEP_TYPE] = {"{\"type\": \"some text\", \"into\": \"#search\"}",
                   " fill input typetext sendkeys write change presssequentially "},
    [STEP_KEY] = {"{\"key\": \"Enter\"} or {\"key\": \"Control+a\"}", " press keys keypress presskey keydown keyup "},
    [STEP_WAIT] = {"{\"wait\": \".list\", \"timeout\": 5000}; to wait for a time, write {\"pause\": 200}",
                   " waitfor waitforselector waitforelement waitselector waituntil "},
    [STEP_PAUSE] = {"{\"pause\": 200}, in ms", " sleep delay idle waitfortimeout waitms "},
    [STEP_ASSERT] = {"{\"assert\": \".hit\", \"count\": 3, \"text\": \"cat\"} or "
                     "{\"assert\": {\"js\": \"window.hits === 3\"}}",
                     " expect verify asserttext assertvisible eval evaluate js waitforfunction waitforexpression "},
};

/* Keys that go with an action, here or elsewhere, and so are no slip for one. */
static const char details[] = " selector speed in into times timeout gone count text description stopatend value name ";

const char *step_words_example(StepKind kind)
{
    return actions[kind].example;
}

/* "wait_for" is " waitfor ". */
static char *spaced_letters(const char *word)
{
    GString *letters = g_string_new(" ");
    for (; *word; word++)
        if (!strchr(" -_", *word))
            g_string_append_c(letters, g_ascii_tolower(*word));
    return g_string_free(g_string_append_c(letters, ' '), FALSE);
}

static bool kind_meant(const char *word, StepKind *kind)
{
    g_autofree char *letters = spaced_letters(word);
    for (StepKind each = 0; each < (StepKind)KINDS; each++) {
        g_autofree char *own = spaced_letters(step_kind_name(each));
        if (g_str_equal(letters, own) || strstr(actions[each].synonyms, letters)) {
            *kind = each;
            return true;
        }
    }
    return false;
}

static StepKind kind_nearest(const char *word)
{
    const char *names[KINDS + 1] = {0};
    for (StepKind each = 0; each < (StepKind)KINDS; each++)
        names[each] = step_kind_name(each);
    StepKind kind = 0;
    if (!kind_meant(word, &kind))
        kind_meant(nearest_name(word, names), &kind);
    return kind;
}

static bool fail_word(const char *word, GError **error)
{
    g_autofree char *start = g_utf8_substring(word, 0, MIN(g_utf8_strlen(word, -1), MOST_SHOWN_CHARACTERS));
    g_autofree char *shown = log_printable(start), *letters = spaced_letters(word);
    if (strstr(" goto navigate open visit url ", letters))
        return error_set(error,
                         "\"%s\" is not an action; a workload starts on the loaded page, so click a link, "
                         "or load another page with --page",
                         shown);
    StepKind kind = kind_nearest(word);
    return error_set(error, "\"%s\" is not an action; did you mean \"%s\"? Write it as %s", shown, step_kind_name(kind),
                     actions[kind].example);
}

/* {"action": "click", "selector": ...}. With "type" that is also how to type the word "click". */
static bool check_not_tagged(json_t *step, GError **error)
{
    size_t of_typing = 0;
    for (const char *const *key = (const char *const[]){"type", "into", "timeout", "description", NULL}; *key; key++)
        of_typing += json_object_get(step, *key) != NULL;
    for (const char *const *tag = (const char *const[]){"action", "do", "kind", "op", "step", "command", "type", NULL};
         *tag; tag++) {
        const char *word = json_text_at(step, *tag);
        StepKind kind;
        if (!word || (g_str_equal(*tag, "type") && (of_typing == json_object_size(step) || !kind_meant(word, &kind))))
            continue;
        return error_set(error, "the action is the step's key, not the value of \"%s\"; write it as %s", *tag,
                         actions[kind_nearest(word)].example);
    }
    return true;
}

static bool fail_no_action(json_t *step, GError **error)
{
    const char *stranger = NULL;
    for (void *at = json_object_iter(step); at; at = json_object_iter_next(step, at)) {
        const char *key = json_object_iter_key(at);
        g_autofree char *letters = spaced_letters(key);
        StepKind kind;
        if (kind_meant(key, &kind))
            return fail_word(key, error);
        if (!stranger && !strstr(details, letters))
            stranger = key;
    }
    if (stranger)
        return fail_word(stranger, error);
    return error_set(error,
                     "it has no action; give it one of the keys scroll, reverse, jump, hover, click, type, key, "
                     "wait, pause and assert, as in %s",
                     actions[STEP_CLICK].example);
}

bool step_words_kind(json_t *step, StepKind *kind, GError **error)
{
    if (!json_is_object(step))
        return error_set(error, "it is not an object in { }; write a step as %s", actions[STEP_CLICK].example);
    if (!check_not_tagged(step, error))
        return false;
    const char *found = NULL;
    for (StepKind each = 0; each < (StepKind)KINDS; each++) {
        const char *name = step_kind_name(each);
        if (!json_object_get(step, name))
            continue;
        if (found)
            return error_set(error, "it has two actions, \"%s\" and \"%s\"; give each a step of its own", found, name);
        found = name;
        *kind = each;
    }
    return found || fail_no_action(step, error);
}
