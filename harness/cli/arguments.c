#include "harness/cli/arguments.h"

#include "base/nearest.h"
#include "harness/report/next.h"

#include <math.h>
#include <string.h>

struct Arguments {
    const char *command;
    const FlagId *known;
    FlagId last; /* the flag that was read last */
    guint counts[FLAG_COUNT];
    const char *texts[FLAG_COUNT][ARGUMENTS_MAX_REPEATS + 1];
    double numbers[FLAG_COUNT];
};

double arguments_read_number(const char *text, bool is_percent)
{
    char *end;
    double value = g_ascii_strtod(text, &end);
    bool decimal = end > text && strspn(text, "0123456789.+-eE") >= (size_t)(end - text);
    bool whole_text = !*end || (is_percent && g_str_equal(end, "%"));
    return decimal && whole_text && isfinite(value) ? value : NAN;
}

static bool read_number(const Flag *flag, const char *text, double *number, GError **error)
{
    *number = arguments_read_number(text, flag->kind == VALUE_PERCENT);
    bool whole = flag->kind == VALUE_WHOLE;
    if (*number >= flag->least && *number <= flag->most && (!whole || *number == floor(*number)))
        return true;
    return error_set(error, "%s %s cannot be '%s'; give a %snumber from %.10g to %.10g", flag->name, flag->value, text,
                     whole ? "whole " : "", flag->least, flag->most);
}

static bool read_choice(const Flag *flag, const char **text, double *number, GError **error)
{
    for (int i = 0; flag->choices[i]; i++) {
        if (g_ascii_strcasecmp(*text, flag->choices[i]) == 0) {
            *text = flag->choices[i];
            *number = i;
            return true;
        }
    }
    g_autofree char *choices = g_strjoinv(", ", (char **)flag->choices);
    return error_set(error, "%s cannot be '%s'; give one of %s", flag->name, *text, choices);
}

static bool store(Arguments *arguments, FlagId id, const char *text, GError **error)
{
    const Flag *flag = &flags[id];
    if (arguments->counts[id] && !flag->value)
        return true;
    if (arguments->counts[id] && !flag->repeats)
        return error_set(error, "%s is given twice; keep one", flag->name);
    if (arguments->counts[id] == ARGUMENTS_MAX_REPEATS)
        return error_set(error, "%s is given too often; the limit is %d", flag->name, ARGUMENTS_MAX_REPEATS);
    if (strlen(text) > ARGUMENTS_MAX_VALUE_BYTES)
        return error_set(error, "the value of %s is too long; the limit is %d bytes", flag->name,
                         ARGUMENTS_MAX_VALUE_BYTES);
    double *number = &arguments->numbers[id];
    if (flag->kind != VALUE_TEXT && !(flag->kind == VALUE_CHOICE ? read_choice(flag, &text, number, error)
                                                                 : read_number(flag, text, number, error)))
        return false;
    arguments->texts[id][arguments->counts[id]++] = text;
    return true;
}

static FlagId find_flag(const Arguments *arguments, const char *name, GError **error)
{
    const char *names[FLAG_COUNT] = {0};
    for (size_t i = 0; arguments->known[i]; i++) {
        names[i] = flags[arguments->known[i]].name;
        if (g_str_equal(names[i], name))
            return arguments->known[i];
    }
    const char *command = arguments->command;
    if (name[0] == '-')
        error_set(error, "%s has no flag %s; did you mean %s? See 'reprise help %s'", command, name,
                  nearest_name(name, names), command);
    else if (flags[arguments->last].secret_after)
        error_set(error, "a stray word follows the value of %s; put the whole value in quotes",
                  flags[arguments->last].name);
    else
        error_set(error, "'%s' follows no flag; put one before it, such as %s, or see 'reprise help %s'", name,
                  names[0], command);
    return FLAG_NONE;
}

/* FLAG_NONE if the command takes none. */
static FlagId find_operand(const Arguments *arguments)
{
    const FlagId *id = arguments->known;
    while (*id && !flags[*id].is_operand)
        id++;
    return *id;
}

/* Takes one flag and its value from `words`, and returns how many words that was; 0 on failure. */
static size_t take_flag(Arguments *arguments, const char *const *words, GError **error)
{
    FlagId operand = words[0][0] == '-' ? FLAG_NONE : find_operand(arguments);
    if (operand)
        return store(arguments, operand, words[0], error);
    const char *word = g_str_equal(words[0], "-h") ? "--help" : words[0];
    const char *equals = strchr(word, '=');
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    FlagId id = find_flag(arguments, name, error);
    if (!id)
        return 0;
    arguments->last = id;
    if (!flags[id].value && equals)
        return error_set(error, "%s takes no value; give it alone", name);
    bool stands_alone = flags[id].value_is_optional && !equals && (!words[1] || words[1][0] == '-');
    if (!flags[id].value || stands_alone)
        return store(arguments, id, "", error);

    const char *value = equals ? equals + 1 : words[1];
    bool is_next_flag = !equals && value && g_str_has_prefix(value, "--") && id != FLAG_CHROME_ARG;
    if (!value || !*value || is_next_flag)
        return error_set(error, "%s has no value; write %s %s", name, name, flags[id].value);
    return store(arguments, id, value, error) ? (equals ? 1 : 2) : 0;
}

Arguments *arguments_parse(const char *command, const FlagId *known, const char *const *words, GError **error)
{
    g_autoptr(Arguments) arguments = g_new0(Arguments, 1);
    arguments->command = command;
    arguments->known = known;
    while (*words && !arguments_has(arguments, FLAG_HELP)) {
        size_t taken = take_flag(arguments, words, error);
        if (!taken)
            return NULL;
        words += taken;
    }
    return g_steal_pointer(&arguments);
}

void arguments_free(Arguments *arguments)
{
    g_free(arguments);
}

const char *arguments_command(const Arguments *arguments)
{
    return arguments->command;
}

bool arguments_has(const Arguments *arguments, FlagId flag)
{
    return arguments->counts[flag] > 0;
}

const char *arguments_text(const Arguments *arguments, FlagId flag)
{
    return arguments->texts[flag][0];
}

const char *const *arguments_texts(const Arguments *arguments, FlagId flag)
{
    return arguments->texts[flag];
}

double arguments_number(const Arguments *arguments, FlagId flag, double otherwise)
{
    return arguments_has(arguments, flag) ? arguments->numbers[flag] : otherwise;
}

bool arguments_require(const Arguments *arguments, FlagId flag, GError **error)
{
    return arguments_has(arguments, flag) ||
           error_set(error, "%s needs %s%s%s; see 'reprise help %s'", arguments->command, flags[flag].name,
                     flags[flag].is_operand ? "" : " ", flags[flag].value, arguments->command);
}

bool arguments_exclude(const Arguments *arguments, FlagId one, FlagId other, GError **error)
{
    if (arguments_has(arguments, one) && arguments_has(arguments, other))
        return error_set(error, "%s and %s contradict each other; keep one", flags[one].name, flags[other].name);
    return true;
}

static char *without_secret(const Flag *flag, const char *text)
{
    const char *mark = flag->secret_after ? strchr(text, flag->secret_after) : NULL;
    return mark ? g_strdup_printf("%.*s%sVALUE", (int)(mark + 1 - text), text, mark[1] == ' ' ? " " : "")
                : g_strdup(text);
}

static bool is_among(FlagId flag, const FlagId *list)
{
    while (*list && *list != flag)
        list++;
    return *list != FLAG_NONE;
}

char *arguments_repeat(const Arguments *arguments, const FlagId *skipped)
{
    GString *command = g_string_new("reprise");
    command_add(command, arguments->command);
    for (const FlagId *id = arguments->known; *id; id++) {
        for (const char *const *text = arguments->texts[*id]; !is_among(*id, skipped) && *text; text++) {
            g_autofree char *shown = without_secret(&flags[*id], *text);
            if (!flags[*id].is_operand)
                command_add(command, flags[*id].name);
            if (*shown)
                command_add(command, shown);
        }
    }
    return g_string_free(command, FALSE);
}
