#include "browser/jar.h"

#include "browser/cookies.h"

#include <string.h>

/* No identity is this key of Context.replaced_cookies. It has the page's host, and the jar that the load began with. */
static const char at_start[] = "start";

json_t *jar_read(Context *context, GError **error)
{
    g_autoptr(json_t) jar = context_call(context, "Storage.getCookies", json_object(), NULL, error);
    return jar ? cookies_by_identity(json_object_get(jar, "cookies")) : NULL;
}

/* Takes `cookie`. Chrome drops some without a word, so only reading the jar tells whether it was set. One at a time,
 * as a bad one would take the rest with it. */
static bool offer(Context *context, json_t *cookie, GError **error)
{
    if (message_flag(cookie, "session"))
        json_object_del(cookie, "expires");
    g_autofree char *refusal = NULL;
    g_autoptr(json_t) set =
        context_call(context, "Storage.setCookies", json_pack("{s[o]}", "cookies", cookie), &refusal, error);
    return set || refusal;
}

static bool holds(const json_t *jar, const char *identity, const json_t *cookie)
{
    return json_equal(json_object_get(json_object_get(jar, identity), "value"), json_object_get(cookie, "value"));
}

/* Sets `cookies` and brings `*jar` up to date. `*refused`, which `cookies` owns, is the name of one that is not in. */
static bool set_all(Context *context, json_t *cookies, json_t **jar, const char **refused, GError **error)
{
    for (void *at = json_object_iter(cookies); at; at = json_object_iter_next(cookies, at)) {
        const char *identity = json_object_iter_key(at);
        json_t *earlier = json_object_get(*jar, identity);
        if (!json_object_get(context->replaced_cookies, identity))
            json_object_set(context->replaced_cookies, identity, earlier ? earlier : json_null());
        if (!offer(context, json_copy(json_object_iter_value(at)), error))
            return false;
    }
    json_decref(*jar);
    *jar = jar_read(context, error);
    for (void *at = json_object_iter(cookies); at; at = json_object_iter_next(cookies, at))
        if (!holds(*jar, json_object_iter_key(at), json_object_iter_value(at)))
            *refused = message_text(json_object_iter_value(at), "name");
    return *jar != NULL;
}

static bool set_state(Context *context, const LoadOptions *options, json_t **jar, GError **error)
{
    g_autoptr(json_t) cookies = cookies_for_state(options->state, options->url, *jar);
    const char *refused = NULL;
    if (!set_all(context, cookies, jar, &refused, error))
        return false;
    if (refused)
        browser_warn_once(context->browser, "Chrome refuses the cookie \"%.40s\", so the page loads without it",
                          refused);
    return true;
}

static bool set_option(Context *context, const char *text, const char *url, json_t **jar, GError **error)
{
    g_autoptr(json_t) cookies = cookies_for_option(text, url, *jar, error);
    const char *refused = NULL;
    if (!cookies || !set_all(context, cookies, jar, &refused, error))
        return false;
    return !refused || error_set(error,
                                 "Chrome refuses the cookie \"%.40s\"; keep it under 4 kB and free of control "
                                 "characters, and use https for a __Secure- or __Host- name",
                                 refused);
}

bool jar_fill(Context *context, const LoadOptions *options, GError **error)
{
    g_autoptr(json_t) jar = jar_read(context, error);
    if (!jar || (options->state && !set_state(context, options, &jar, error)))
        return false;
    for (const char *const *text = options->cookies; text && *text; text++)
        if (!set_option(context, *text, options->url, &jar, error))
            return false;
    /* A site may answer the query or cookie that selects a build with a cookie that keeps the browser on it. */
    if (browser_is_attached(context->browser) && options->url &&
        (strchr(options->url, '?') || json_object_size(context->replaced_cookies))) {
        g_autofree char *host = cookie_host(options->url);
        json_object_set_new(context->replaced_cookies, at_start, json_pack("{ss sO}", "host", host, "jar", jar));
    }
    return true;
}

static void note_created(json_t *replaced, json_t *jar)
{
    const json_t *start = json_object_get(replaced, at_start);
    if (!start)
        return;
    g_autoptr(json_t) created = cookies_created(json_object_get(start, "jar"), jar, message_text(start, "host"));
    json_object_update_missing(replaced, created);
    json_object_del(replaced, at_start);
}

static bool put_back(Context *context, json_t *present, json_t *original, GError **error)
{
    /* A cookie that is not secure cannot replace one that is. */
    if (present && (json_is_null(original) || message_flag(present, "secure") > message_flag(original, "secure"))) {
        json_t *expired = json_copy(present);
        json_object_update_new(expired, json_pack("{sb si}", "session", false, "expires", 1));
        if (!offer(context, expired, error))
            return false;
    }
    return json_is_null(original) || offer(context, json_copy(original), error);
}

bool jar_restore(Context *context, GError **error)
{
    json_t *replaced = context->replaced_cookies;
    if (!json_object_size(replaced))
        return true;
    g_autoptr(json_t) jar = jar_read(context, error);
    if (jar)
        note_created(replaced, jar);
    for (void *at = json_object_iter(replaced); jar && at; at = json_object_iter_next(replaced, at))
        if (!put_back(context, json_object_get(jar, json_object_iter_key(at)), json_object_iter_value(at), error))
            return false;
    return jar != NULL;
}
