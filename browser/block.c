#include "browser/block.h"

static GPtrArray *patterns_of(const Tab *tab)
{
    GPtrArray *patterns = g_ptr_array_new_with_free_func(g_free);
    for (const char *const *given = tab->options->block; given && *given; given++) {
        g_autofree char *part = g_strstrip(g_utf8_make_valid(*given, -1));
        if (!*part)
            continue;
        char *pattern = g_strconcat("*", part, "*", NULL);
        g_ptr_array_add(patterns, pattern);
        /* Chrome writes hosts in lower case, whatever the user did. */
        g_ptr_array_add(patterns, g_ascii_strdown(pattern, -1));
    }
    return patterns;
}

static bool intercepts(const Tab *tab)
{
    return tab->options->bodies || tab->context->browser->intercepts_frames;
}

bool block_holds_frames(const Tab *tab)
{
    g_autoptr(GPtrArray) patterns = patterns_of(tab);
    return patterns->len && intercepts(tab);
}

void block_add_commands(const Tab *tab, json_t *commands)
{
    g_autoptr(GPtrArray) patterns = patterns_of(tab);
    if (patterns->len)
        json_object_set_new(commands, "Network.setBlockedURLs", json_pack("{so}", "urls", json_from_texts(patterns)));
}

bool block_matches_frame(const Tab *tab, const json_t *params)
{
    if (message_says(params, "frameId", tab->id))
        return false;
    g_autoptr(GPtrArray) patterns = patterns_of(tab);
    for (guint i = 0; i < patterns->len; i++)
        if (g_pattern_match_simple(patterns->pdata[i], message_text(json_object_get(params, "request"), "url")))
            return true;
    return false;
}

void block_note_event(Tab *tab, const DevtoolsEvent *event)
{
    if (!intercepts(tab) && devtools_event_is(event, "Network.requestWillBeSent") &&
        message_says(event->params, "type", "Document") && block_matches_frame(tab, event->params)) {
        tab->context->browser->intercepts_frames = true;
        devtools_abort(tab->devtools, ERROR_INVALID_LOAD,
                       "a frame matches --block, which is now applied to frames too");
    }
}
