#include "recorder/values.h"

#define WORD "(?:(?:[A-Za-z][a-z]{1,12}(?:[A-Z][a-z]{2,12})*|[A-Z]{1,10}|[a-z])\\d{0,2}|\\d{1,4})"
#define UUID "[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}"
#define RUN_START "(?<![A-Za-z\\d])"

typedef enum {
    PUBLIC,
    WORDS,
    SENTINEL,
    ONE_WORD,
    ID,
    PLAIN_ADDRESS,
    WORDS_AND_UUIDS,
    IDS,
    SUSPECT,
    DESCRIPTIVE,
    PATTERN_COUNT
} Pattern;

static const char *const patterns[PATTERN_COUNT] = {
    [PUBLIC] =
        "^(?:.{0,2}|[^A-Za-z\\d\\x80-\\xff]{0,7}"
        "|[a-z]{2}(?:[-_][A-Z][a-z]{3})?(?:[-_](?:[A-Za-z]{2}|419))?|[A-Z]{3}" /* a locale, a currency */
        "|(?:Africa|America|Asia|Atlantic|Australia|Etc|Europe|Indian|Pacific)(?:/[A-Z][-+\\w]{1,20}){1,2}"
        "|-?\\d{1,4}(?:\\.\\d+|0{2,9}|x\\d{1,4})?|v?\\d{1,3}(?:\\.\\d{1,3}){1,2}" /* a count, a size, a version */
        "|(?:(?:1[5-9]|2[0-4])\\d{8}|9{10})(?:\\d{3}){0,2}(?:\\.\\d+)?"           /* a Unix time */
        "|\\d{4}-\\d\\d-\\d\\d(?:[T ][-+\\d:.Z]+)?"
        "|(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[-+\\w ,:]{20,23}GMT[-+\\d]{0,5}(?:[ +]\\([A-Za-z +]{1,40}\\))?"
        "|(?:[A-Za-z]{0,16}\\d{0,4}:(?:[01]|true|false|yes|no)(?:[,|]|$)){1,30}" /* a list of consents */
        "|(?:openid|offline_access)(?: [A-Za-z_.:]{2,24}){1,20}"                 /* OAuth scopes */
        /* What the browser or a library acts on, though the site's code may not spell it. */
        "|(?:text|image|font|audio|video|application)(?:/[a-z\\d+]{3,12})?|[EHPR]S(?:256|384|512)"
        "|(?i:bearer|utf-8|html|json|module|script|style|hidden|high|low|lazy|eager|auto|dark|light|system))$",
    [WORDS] = "^(?=.{0,40}$)[-_./ :,+]*" WORD "(?:[-_./ :,+]+" WORD ")*/?$",
    [SENTINEL] = "(?i)^(?:undefined|null|nil|none|nan|true|false|empty|unset|not[-_]?set|unknown|default"
                 "|\\[object Object\\]|anon|anonymous(?:[-_]?user)?|guest(?:[-_]?user)?|(?:un)?authenticated"
                 "|unauthori[sz]ed|(?:logged|signed)[-_]?(?:out|in)|deleted|removed|expired|invalid|disabled|enabled"
                 "|active|yes|no|on|off|ok|\\d?)$",
    [ONE_WORD] = "^[A-Za-z][a-z]{0,15}$",
    [ID] = "^(?=[-\\w.+/=|:~]++$).*?" RUN_START "(?=[A-Za-z]*+\\d)[A-Za-z\\d]{8}",
    [PLAIN_ADDRESS] = "^(?:https?://[-a-z\\d.:]++|(?=/))(?:[-_./]++(?:[A-Za-z][a-z]{0,14}+\\d{0,2}+|\\d{1,6}+)?+)*+$",
    [WORDS_AND_UUIDS] = "^(?=.*?" UUID ")(?:" UUID "|[A-Za-z][a-z]{0,15}+(?![a-z])|[-_.:/| ])++$",
    [IDS] = RUN_START "(?:" UUID "|(?=[A-Za-z]*+\\d)(?=\\d*+[A-Za-z])[A-Za-z\\d]{20,}+)",
    [SUSPECT] = "(?i:token|secret|sess|session|auth|pass|sid|[cx]srf|jwt|key|creds?|login|remember|ticket)(?![a-z])",
    [DESCRIPTIVE] =
        "(?i)^(?:accept.*|content-.*|sec-.*|user-agent|cache-control|pragma|origin|referer|x-requested-with)$",
};

static const GRegex *regex_of(Pattern pattern)
{
    static GRegex *compiled[PATTERN_COUNT];
    if (g_once_init_enter(&compiled[pattern]))
        g_once_init_leave(&compiled[pattern],
                          g_regex_new(patterns[pattern], G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0, NULL));
    return compiled[pattern];
}

static bool matches(Pattern pattern, const char *text)
{
    return g_regex_match(regex_of(pattern), text, 0, NULL);
}

bool value_is_public(const char *value)
{
    return matches(PUBLIC, value) || matches(SENTINEL, value);
}

bool value_is_words(const char *value)
{
    return matches(WORDS, value);
}

bool value_is_sentinel(const char *value)
{
    return matches(SENTINEL, value);
}

bool value_is_word(const char *value)
{
    return matches(ONE_WORD, value);
}

bool value_is_id(const char *value)
{
    return matches(ID, value);
}

bool value_is_plain_address(const char *value)
{
    return matches(PLAIN_ADDRESS, value);
}

bool value_is_words_and_uuids(const char *value)
{
    return matches(WORDS_AND_UUIDS, value);
}

GPtrArray *value_list_ids(const char *text)
{
    GPtrArray *ids = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex_of(IDS), text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL))
        g_ptr_array_add(ids, g_match_info_fetch(match, 0));
    return ids;
}

bool name_is_suspect(const char *name)
{
    return matches(SUSPECT, name);
}

bool name_is_descriptive_header(const char *name)
{
    return matches(DESCRIPTIVE, name);
}
