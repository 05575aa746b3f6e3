#include "harness/demo/module.h"

#include "harness/demo/files.h"

#include <string.h>

#define NAME "[A-Za-z_$][\\w$]*+"
#define QUOTED "['\"]([^'\"\\\\]++)['\"]"

typedef enum { FORM_IMPORT, FORM_EXPORT, FORM_DYNAMIC, FORM_OTHER, FORM_AS, FORM_COUNT } Form;

static const GRegex *form(Form which)
{
    static const char *const patterns[FORM_COUNT] = {
        [FORM_IMPORT] = "^import\\s*+(?:(?:(\\{[\\w$,\\s]*+\\})|\\*\\s*+as\\s++(" NAME "))\\s*+from\\s*+)?" QUOTED
                        "\\s*+;?\\s*+(?://.*)?$",
        [FORM_EXPORT] = "^export\\s++((?:(?:async\\s++)?function[\\s*]++|class\\s++|const\\s++)(" NAME ").*)",
        [FORM_DYNAMIC] = "(?<![\\w$.])import\\((?:\\s*+" QUOTED "(?=\\s*+\\)))?",
        [FORM_OTHER] = "^(?:import(?![\\w$(.:])|export(?![\\w$:]))",
        [FORM_AS] = "\\sas\\s",
    };
    static GRegex *forms[FORM_COUNT];
    if (g_once_init_enter(&forms[which]))
        g_once_init_leave(&forms[which], g_regex_new(patterns[which], G_REGEX_RAW, 0, NULL));
    return forms[which];
}

static void line_clear(void *data)
{
    Line *line = data;
    g_free(line->code);
    g_free(line->import);
    g_free(line->rest);
}

void module_free(Module *module)
{
    if (!module)
        return;
    g_free(module->path);
    g_free(module->text);
    g_array_unref(module->lines);
    g_string_free(module->exports, TRUE);
    g_free(module);
}

/* NULL unless `name` is a relative path that stays in the app. */
static char *resolve(const Module *module, const char *name)
{
    g_autofree char *full = g_build_filename("/app", module->path, "..", name, NULL);
    g_autofree char *path = g_canonicalize_filename(full, NULL);
    bool is_relative = g_str_has_prefix(name, "./") || g_str_has_prefix(name, "../");
    return is_relative && g_str_has_prefix(path, "/app/") && g_str_has_suffix(path, ".js") ? g_strdup(path + 5) : NULL;
}

static const char foreign[] = "an import of anything but a .js file of the app";

/* These return what they cannot handle, or NULL. */
static const char *read_import(const Module *module, const GMatchInfo *match, Line *line)
{
    g_autofree char *names = g_match_info_fetch(match, 1), *whole = g_match_info_fetch(match, 2);
    g_autofree char *name = g_match_info_fetch(match, 3);
    line->code = g_regex_replace_literal(form(FORM_AS), *names ? names : whole, -1, 0, ": ", 0, NULL);
    line->import = resolve(module, name);
    return line->import ? NULL : foreign;
}

static const char *read_code(const Module *module, const char *code, Line *line)
{
    g_autoptr(GMatchInfo) match = NULL;
    guint ticks = 0;
    for (const char *at = code; *at; at++)
        ticks += *at == '`';
    if (ticks % 2)
        return "a template literal over several lines";
    if (!g_regex_match(form(FORM_DYNAMIC), code, 0, &match)) {
        line->code = g_strdup(code);
        return NULL;
    }
    int start, end;
    g_match_info_fetch_pos(match, 0, &start, &end);
    g_autofree char *name = g_match_info_fetch(match, 1);
    line->code = g_strndup(code, (size_t)start + strlen("import("));
    line->rest = g_strdup(code + end);
    line->import = name ? resolve(module, name) : NULL;
    return !line->import ? foreign : g_match_info_next(match, NULL) ? "two dynamic imports on one line" : NULL;
}

static const char *read_line(Module *module, const char *code, Line *line)
{
    g_autoptr(GMatchInfo) import = NULL, export = NULL;
    if (g_regex_match(form(FORM_IMPORT), code, 0, &import))
        return read_import(module, import, line);
    if (g_regex_match(form(FORM_EXPORT), code, 0, &export)) {
        g_autofree char *declaration = g_match_info_fetch(export, 1), *name = g_match_info_fetch(export, 2);
        g_string_append_printf(module->exports, "%s,", name);
        line->column += (guint)(strlen(code) - strlen(declaration));
        return read_code(module, declaration, line);
    }
    return g_regex_match(form(FORM_OTHER), code, 0, NULL) ? "this form of import or export"
                                                          : read_code(module, code, line);
}

/* Past white space, and the comments that a line starts with. */
static const char *skip_comments(const char *at, bool *is_in_comment)
{
    for (;;) {
        const char *end = *is_in_comment ? strstr(at, "*/") : NULL;
        if (*is_in_comment && !end)
            return "";
        at = end ? end + 2 : at;
        at += strspn(at, " \t");
        *is_in_comment = g_ascii_strncasecmp(at, "/*", 2) == 0;
        if (!*is_in_comment)
            return g_str_has_prefix(at, "//") ? "" : at;
        at += 2;
    }
}

static int imports_first(const void *left, const void *right)
{
    const Line *a = left, *b = right;
    return (b->import && !b->rest) - (a->import && !a->rest);
}

Module *module_read(const char *app, const char *path, GError **error)
{
    g_autofree char *saved = demo_read(app, path, error);
    if (!saved)
        return NULL;
    g_autoptr(Module) module = g_new(Module, 1);
    *module = (Module){g_strdup(path), demo_plain(saved), g_array_new(FALSE, FALSE, sizeof(Line)), g_string_new(NULL)};
    g_array_set_clear_func(module->lines, line_clear);
    bool is_in_comment = false;
    guint number = 0;
    for (const char *at = module->text, *end; *at; at = *end ? end + 1 : end, number++) {
        end = strchrnul(at, '\n');
        g_autofree char *text = g_strndup(at, (size_t)(end - at));
        const char *code = skip_comments(text, &is_in_comment);
        if (!*code)
            continue;
        Line line = {.number = number, .column = (guint)g_utf8_strlen(text, code - text)};
        const char *problem = read_line(module, code, &line);
        g_array_append_val(module->lines, line);
        if (problem) {
            error_set(error,
                      "%s, line %u: the demo's bundler cannot handle %s; write it as the other modules do, or use a "
                      "real bundler",
                      path, number + 1, problem);
            return NULL;
        }
    }
    g_array_sort(module->lines, imports_first);
    return g_steal_pointer(&module);
}

bool module_check_names(const Module *module, const Line *line, const Module *imported, GError **error)
{
    g_auto(GStrv) bindings = g_strsplit_set(line->code[0] == '{' ? line->code : "", "{,}", -1);
    g_autofree char *exports = g_strconcat(",", imported->exports->str, NULL);
    for (char **binding = bindings; *binding; binding++) {
        (*binding)[strcspn(*binding, ":")] = '\0';
        g_autofree char *sought = g_strconcat(",", g_strstrip(*binding), ",", NULL);
        if (**binding && !strstr(exports, sought))
            return error_set(error, "%s, line %u: %s does not export %s; correct the name", module->path,
                             line->number + 1, imported->path, *binding);
    }
    return true;
}
