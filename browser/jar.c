#include "browser/jar.h"

#include "browser/cookies.h"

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

static bool set_state(Context *context, const SiteState *state, json_t **jar, GError **error)
{
    g_autoptr(json_t) listed = json_array();
    for (guint i = 0; i < state->cookies->len; i++)
        json_array_append_new(listed, cookie_to_json(state->cookies->pdata[i]));
    g_autoptr(json_t) cookies = cookies_by_identity(listed);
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
    if (!jar || (options->state && !set_state(context, options->state, &jar, error)))
        return false;
    for (const char *const *text = options->cookies; text && *text; text++)
        if (!set_option(context, *text, options->url, &jar, error))
            return false;
    return true;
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
    for (void *at = json_object_iter(replaced); jar && at; at = json_object_iter_next(replaced, at))
        if (!put_back(context, json_object_get(jar, json_object_iter_key(at)), json_object_iter_value(at), error))
            return false;
    return jar != NULL;
}
