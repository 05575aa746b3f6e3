#include "proxy/aliases.h"

#include <string.h>

/* Shorter values occur by chance, and the recorder leaves them as they are. */
enum { LEAST_BYTES = 8 };

/* One way to write an alias. */
typedef struct {
    char *value, *placeholder;
} Form;

struct Aliases {
    GArray *forms; /* Form, the longest value first, as it may hold another */
};

static void clear_form(void *data)
{
    Form *form = data;
    g_free(form->value);
    g_free(form->placeholder);
}

/* Takes both, either of which may be NULL. */
static void add_form(GArray *forms, char *value, char *placeholder)
{
    Form form = {value, placeholder};
    if (value && placeholder && strlen(value) >= LEAST_BYTES && !g_str_equal(value, placeholder) &&
        (forms->len == 0 || !g_str_equal(value, g_array_index(forms, Form, forms->len - 1).value)))
        g_array_append_val(forms, form);
    else
        clear_form(&form);
}

static int longer_first(const void *left, const void *right)
{
    size_t a = strlen(((const Form *)left)->value), b = strlen(((const Form *)right)->value);
    return (a < b) - (a > b);
}

Aliases *aliases_new(const Alias *given, size_t count)
{
    GArray *forms = g_array_new(false, false, sizeof(Form));
    g_array_set_clear_func(forms, clear_form);
    for (size_t i = 0; i < count; i++) {
        const char *value = given[i].value, *placeholder = given[i].placeholder;
        add_form(forms, g_strdup(value), g_strdup(placeholder));
        add_form(forms, g_uri_escape_string(value, NULL, false), g_uri_escape_string(placeholder, NULL, false));
        add_form(forms, g_uri_unescape_string(value, NULL), g_uri_unescape_string(placeholder, NULL));
    }
    g_array_sort(forms, longer_first);
    return g_memdup2(&(Aliases){forms}, sizeof(Aliases));
}

void aliases_free(Aliases *aliases)
{
    g_array_unref(aliases->forms);
    g_free(aliases);
}

/* NULL if `data` lacks the value. */
static GString *replace(const Form *form, const char *data, size_t size)
{
    GString *result = NULL;
    const char *end = data + size;
    size_t length = strlen(form->value);
    for (const char *at; (at = memmem(data, (size_t)(end - data), form->value, length)); data = at + length) {
        result = g_string_append_len(result ? result : g_string_sized_new(size), data, at - data);
        g_string_append(result, form->placeholder);
    }
    return result ? g_string_append_len(result, data, end - data) : NULL;
}

/* NULL if `data` has no alias. */
static GString *replace_all(const Aliases *aliases, const char *data, size_t size)
{
    g_autoptr(GString) result = NULL;
    for (guint i = 0; size && i < aliases->forms->len; i++) {
        GString *next =
            replace(&g_array_index(aliases->forms, Form, i), result ? result->str : data, result ? result->len : size);
        if (next) {
            g_autoptr(GString) earlier = result;
            result = next;
        }
    }
    return g_steal_pointer(&result);
}

GBytes *aliases_mask_bytes(const Aliases *aliases, GBytes *bytes)
{
    GString *masked = replace_all(aliases, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    return masked ? g_string_free_to_bytes(masked) : NULL;
}

SiteRequest *aliases_mask(const Aliases *aliases, const SiteRequest *request)
{
    g_autoptr(GString) path = replace_all(aliases, request->path, strlen(request->path));
    g_autoptr(GBytes) body = request->body ? aliases_mask_bytes(aliases, request->body) : NULL;
    if (!path && !body)
        return NULL;
    SiteRequest masked = *request;
    masked.path = path ? path->str : request->path;
    masked.body = body ? body : request->body;
    return site_request_copy(&masked);
}
