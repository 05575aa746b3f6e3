/* PCRE limits the backtracking from one place, but not the work for a whole text, and cannot be stopped. So a long text
 * is searched on a thread that can be left behind, and that shares nothing but its Search. */
#include "archives/edit/pattern.h"

#include "base/interrupt.h"

#include <string.h>

enum { MOST_UNWATCHED_BYTES = 1024, POLL_US = 100 * 1000 };

typedef enum { SEARCH_DONE = 1, SEARCH_EMPTY_MATCH, SEARCH_RAN_AWAY } Outcome;

typedef struct {
    GRegex *regex;
    GBytes *text;
    GArray *extents;
    GAsyncQueue *ended; /* gets the search itself */
    Outcome outcome;
} Search;

static bool refuse_empty(guint number, GError **error)
{
    return error_set(
        error,
        "--redact number %u matches the empty text; make it match at least one character, as with + in place of *",
        number);
}

Pattern *pattern_new(const char *text, guint number, GError **error)
{
    g_autoptr(GError) cause = NULL;
    bool asks_for_utf8 = g_str_has_prefix(text, "(*") && strstr(text, "(*UTF");
    g_autoptr(GRegex) regex = asks_for_utf8 ? NULL : g_regex_new(text, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, &cause);
    if (!regex) {
        const char *reason = cause ? g_strrstr(cause->message, ": ") : NULL; /* what comes before quotes the pattern */
        error_set(
            error,
            "--redact number %u is not a valid regex%s; put a backslash before each character that stands for itself",
            number, reason ? reason : " for raw bytes");
        return NULL;
    }
    if (g_regex_match(regex, "", 0, NULL)) {
        refuse_empty(number, error);
        return NULL;
    }
    return g_memdup2(&(Pattern){g_steal_pointer(&regex), number, PATTERN_PATIENCE_MS}, sizeof(Pattern));
}

void pattern_free(Pattern *pattern)
{
    if (pattern)
        g_regex_unref(pattern->regex);
    g_free(pattern);
}

/* False if the match is empty and has no group. */
static bool add_match(const GMatchInfo *match, GArray *extents)
{
    bool has_group = false;
    for (int group = g_match_info_get_match_count(match) - 1; group >= has_group; group--) {
        int start = -1, end = -1;
        g_match_info_fetch_pos(match, group, &start, &end);
        has_group |= group > 0 && start >= 0;
        if (end > start)
            g_array_append_val(extents, ((Extent){(size_t)start, (size_t)end}));
        else if (group == 0)
            return false;
    }
    return true;
}

static Outcome search_with(const GRegex *regex, GBytes *text, GArray *extents)
{
    size_t size;
    const char *data = g_bytes_get_data(text, &size);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GMatchInfo) match = NULL;
    for (bool found = g_regex_match_full(regex, size ? data : "", (gssize)size, 0, 0, &match, &cause); found;
         found = g_match_info_next(match, &cause))
        if (!add_match(match, extents))
            return SEARCH_EMPTY_MATCH;
    return cause ? SEARCH_RAN_AWAY : SEARCH_DONE;
}

/* The compiled form has a small stack, which a repeated group outgrows within a few kilobytes. */
static Outcome search_text(const GRegex *regex, GBytes *text, GArray *extents)
{
    guint before = extents->len;
    Outcome outcome = search_with(regex, text, extents);
    if (outcome != SEARCH_RAN_AWAY)
        return outcome;
    g_autoptr(GRegex) interpreted = g_regex_new(g_regex_get_pattern(regex), G_REGEX_RAW, 0, NULL);
    return search_with(interpreted, text, g_array_set_size(extents, before));
}

static void clear_search(void *data)
{
    Search *search = data;
    g_regex_unref(search->regex);
    g_bytes_unref(search->text);
    g_array_unref(search->extents);
    g_async_queue_unref(search->ended);
}

static void *run_search(void *data)
{
    Search *search = data;
    search->outcome = search_text(search->regex, search->text, search->extents);
    g_async_queue_push(search->ended, search);
    g_atomic_rc_box_release_full(search, clear_search);
    return NULL;
}

static Outcome search_watched(const Pattern *pattern, GBytes *text, GArray *extents)
{
    Search *search = g_atomic_rc_box_new0(Search);
    *search = (Search){g_regex_ref(pattern->regex), g_bytes_ref(text), g_array_new(FALSE, FALSE, sizeof(Extent)),
                       g_async_queue_new(), SEARCH_RAN_AWAY};
    GThread *thread = g_thread_new("redact", run_search, g_atomic_rc_box_acquire(search));
    int64_t deadline_us = g_get_monotonic_time() + pattern->patience_ms * 1000 + (int64_t)g_bytes_get_size(text);
    bool ended = false;
    while (!ended && !interrupt_signal() && g_get_monotonic_time() < deadline_us)
        ended = g_async_queue_timeout_pop(search->ended, POLL_US);
    Outcome outcome = ended ? search->outcome : SEARCH_RAN_AWAY;
    if (ended) {
        g_thread_join(thread);
        g_array_append_vals(extents, search->extents->data, search->extents->len);
    } else {
        g_thread_unref(thread);
    }
    g_atomic_rc_box_release_full(search, clear_search);
    return outcome;
}

bool pattern_find(const Pattern *pattern, GBytes *text, GArray *extents, GError **error)
{
    Outcome outcome = g_bytes_get_size(text) > MOST_UNWATCHED_BYTES ? search_watched(pattern, text, extents)
                                                                    : search_text(pattern->regex, text, extents);
    if (!interrupt_check(error))
        return false;
    if (outcome == SEARCH_RAN_AWAY)
        return error_set(error,
                         "--redact number %u backtracks too much, so nothing was changed; take out nested repeats, or "
                         "bound them, as in \\w{1,64}",
                         pattern->number);
    return outcome == SEARCH_DONE || refuse_empty(pattern->number, error);
}
