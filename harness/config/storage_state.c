#include "harness/config/storage_state.h"

#include "base/log.h"
#include "base/url.h"
#include "harness/config/cookie.h"

static const StrictMember file_members[] = {
    {"cookies", STRICT_LIST, false}, {"origins", STRICT_LIST, false}, {"credentials", STRICT_LIST, false}, {0}};

static const StrictMember origin_members[] = {{"origin", STRICT_TEXT, true},
                                              {"localStorage", STRICT_LIST, false},
                                              {"indexedDB", STRICT_LIST, false},
                                              {"opfs", STRICT_LIST, false},
                                              {0}};

static const StrictMember item_members[] = {{"name", STRICT_ANY_TEXT, true}, {"value", STRICT_ANY_TEXT, true}, {0}};

typedef enum { EXPIRED, NOT_TEXT, NOT_WEB, DATABASES, FILES, PASSKEYS, OMISSIONS } Omission;

static const char *const omission_names[OMISSIONS] = {
    [EXPIRED] = "cookies that have expired",
    [NOT_TEXT] = "localStorage items that are not valid text",
    [NOT_WEB] = "origins that are not http or https",
    [DATABASES] = "IndexedDB databases",
    [FILES] = "files of the origin private file system",
    [PASSKEYS] = "passkeys",
};

typedef struct {
    SiteState *state;
    const char *origin; /* the one being read */
    size_t left_out[OMISSIONS];
} Reader;

static bool read_cookie(json_t *json, const Spot *spot, void *data, GError **error)
{
    Reader *reader = data;
    bool expired;
    if (!cookie_read(json, spot, NULL, reader->state, &expired, error))
        return false;
    if (expired)
        g_ptr_array_remove_index(reader->state->cookies, reader->state->cookies->len - 1);
    reader->left_out[EXPIRED] += expired;
    return true;
}

static bool read_item(json_t *json, const Spot *spot, void *data, GError **error)
{
    Reader *reader = data;
    if (!strict_object(json, item_members, spot, error))
        return false;
    if (reader->state->items->len == STORAGE_STATE_MAX_ITEMS)
        return strict_fail(spot, error, "is past the limit of %d items in all; remove some", STORAGE_STATE_MAX_ITEMS);
    StoredItem item = {(char *)reader->origin, (char *)json_text_at(json, "name"), (char *)json_text_at(json, "value")};
    if (strict_is_plain(json_object_get(json, "name")) && strict_is_plain(json_object_get(json, "value")))
        site_state_add_item(reader->state, &item);
    else
        reader->left_out[NOT_TEXT]++;
    return true;
}

static bool read_origin(json_t *json, const Spot *spot, void *data, GError **error)
{
    Reader *reader = data;
    if (!strict_object(json, origin_members, spot, error))
        return false;
    g_autofree char *text = strict_trimmed(json, "origin");
    g_autofree char *origin = text ? url_origin(text) : NULL;
    if (!origin && text && g_regex_match_simple("^(?!https?:)[a-z][a-z0-9+.-]*://", text, G_REGEX_CASELESS, 0)) {
        reader->left_out[NOT_WEB]++;
        return true;
    }
    if (!origin)
        return strict_fail(SPOT_KEY(spot, "origin"), error, "is not an origin; write it as https://example.com");
    reader->origin = origin;
    reader->left_out[DATABASES] += json_array_size(json_object_get(json, "indexedDB"));
    reader->left_out[FILES] += json_array_size(json_object_get(json, "opfs"));
    return strict_each(json, "localStorage", STORAGE_STATE_MAX_ITEMS, spot, read_item, reader, error);
}

static void log_omissions(const char *path, const Reader *reader)
{
    for (size_t i = 0; i < OMISSIONS; i++)
        if (reader->left_out[i])
            log_line("%s: leaving out %s (%zu); if the site asks for a login, %s", path, omission_names[i],
                     reader->left_out[i], i == EXPIRED ? "save the file again" : "use --attach");
    if (!reader->state->cookies->len && !reader->state->items->len)
        log_line("%s: no cookie or localStorage item is there to use; save the file after logging in", path);
}

SiteState *storage_state_read(const char *path, GError **error)
{
    const Spot *file = SPOT_KEY(NULL, path);
    g_autoptr(json_t) json = strict_load(path, STORAGE_STATE_MAX_MB, error);
    if (json_is_array(json)) {
        strict_fail(file, error, "is a list; if these are cookies, write {\"cookies\": [...]} around them");
        return NULL;
    }
    g_autoptr(SiteState) state = site_state_new();
    Reader reader = {.state = state};
    if (!json || !strict_object(json, file_members, file, error) ||
        !strict_each(json, "cookies", STORAGE_STATE_MAX_COOKIES, file, read_cookie, &reader, error) ||
        !strict_each(json, "origins", STORAGE_STATE_MAX_ORIGINS, file, read_origin, &reader, error))
        return NULL;
    reader.left_out[PASSKEYS] = json_array_size(json_object_get(json, "credentials"));
    log_omissions(path, &reader);
    return g_steal_pointer(&state);
}
