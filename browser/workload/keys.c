#include "browser/workload/keys.h"

#include "base/log.h"
#include "base/nearest.h"

#include <string.h>

enum { ALT = 1, CONTROL = 2, META = 4, SHIFT = 8, MODIFIERS = 4 };
enum { NAME_BYTES = 16, FUNCTION_KEYS = 12, MOST_SHOWN_CHARACTERS = 24 };

typedef struct {
    char key[NAME_BYTES], code[NAME_BYTES];
    int virtual_code;
    int modifier; /* the one that it is */
    char text[8];
    bool is_shifted;
} Key;

static const Key named_keys[] = {
    {"Enter", "Enter", 13, .text = "\r"},           {"Tab", "Tab", .virtual_code = 9},
    {"Escape", "Escape", .virtual_code = 27},       {"Backspace", "Backspace", .virtual_code = 8},
    {"Delete", "Delete", .virtual_code = 46},       {"Insert", "Insert", .virtual_code = 45},
    {"ArrowDown", "ArrowDown", .virtual_code = 40}, {"ArrowUp", "ArrowUp", .virtual_code = 38},
    {"ArrowLeft", "ArrowLeft", .virtual_code = 37}, {"ArrowRight", "ArrowRight", .virtual_code = 39},
    {"PageDown", "PageDown", .virtual_code = 34},   {"PageUp", "PageUp", .virtual_code = 33},
    {"Home", "Home", .virtual_code = 36},           {"End", "End", .virtual_code = 35},
    {"CapsLock", "CapsLock", .virtual_code = 20},   {"ContextMenu", "ContextMenu", .virtual_code = 93},
    {"Shift", "ShiftLeft", 16, .modifier = SHIFT},  {"Control", "ControlLeft", 17, .modifier = CONTROL},
    {"Alt", "AltLeft", 18, .modifier = ALT},        {"Meta", "MetaLeft", 91, .modifier = META},
};

/* What keycaps and other tools call them. */
static const char *const aliases[][2] = {
    {"Return", "Enter"},   {"Esc", "Escape"},     {"Del", "Delete"},       {"Down", "ArrowDown"},
    {"Up", "ArrowUp"},     {"Left", "ArrowLeft"}, {"Right", "ArrowRight"}, {"Ctrl", "Control"},
    {"Cmd", "Meta"},       {"Command", "Meta"},   {"Option", "Alt"},       {"ControlOrMeta", "Control"},
    {"Spacebar", "Space"},
};

static const struct {
    char plain, shifted;
    int virtual_code;
    const char *code;
} signs[] = {
    {' ', ' ', 32, "Space"},       {';', ':', 186, "Semicolon"},    {'=', '+', 187, "Equal"},
    {',', '<', 188, "Comma"},      {'-', '_', 189, "Minus"},        {'.', '>', 190, "Period"},
    {'/', '?', 191, "Slash"},      {'`', '~', 192, "Backquote"},    {'[', '{', 219, "BracketLeft"},
    {'\\', '|', 220, "Backslash"}, {']', '}', 221, "BracketRight"}, {'\'', '"', 222, "Quote"},
};

static const char shifted_digits[] = ")!@#$%^&*(";

/* A character that is not on the keyboard has no code. With `with_shift` it is the upper one of its key. */
static Key character_key(gunichar character, bool with_shift)
{
    Key key = {0};
    char ascii = (char)(character < 128 ? character : 0);
    const char *over_digit = ascii ? strchr(shifted_digits, ascii) : NULL;
    gunichar shifted = g_unichar_toupper(character);
    if (g_ascii_isalpha(ascii)) {
        key.virtual_code = (int)shifted;
        g_snprintf(key.code, sizeof key.code, "Key%c", key.virtual_code);
        key.is_shifted = g_ascii_isupper(ascii);
    } else if ((ascii >= '0' && ascii <= '9') || over_digit) {
        int digit = over_digit ? (int)(over_digit - shifted_digits) : ascii - '0';
        key.virtual_code = '0' + digit;
        g_snprintf(key.code, sizeof key.code, "Digit%d", digit);
        shifted = (guchar)shifted_digits[digit];
        key.is_shifted = over_digit;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
        if (ascii != signs[i].plain && ascii != signs[i].shifted)
            continue;
        key.virtual_code = signs[i].virtual_code;
        g_strlcpy(key.code, signs[i].code, sizeof key.code);
        shifted = (guchar)signs[i].shifted;
        key.is_shifted = ascii != signs[i].plain;
    }
    g_unichar_to_utf8(with_shift ? shifted : character, key.text);
    g_strlcpy(key.key, key.text, sizeof key.key);
    return key;
}

static bool is_name(const char *word, const char *name)
{
    return g_ascii_strcasecmp(word, name) == 0;
}

static bool find_key(const char *name, bool with_shift, Key *key)
{
    if (g_utf8_strlen(name, -1) == 1 && !g_unichar_iscntrl(g_utf8_get_char(name))) {
        *key = character_key(g_utf8_get_char(name), with_shift);
        return true;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++)
        if (is_name(name, aliases[i][0]))
            name = aliases[i][1];
    for (size_t i = 0; i < G_N_ELEMENTS(named_keys); i++) {
        *key = named_keys[i];
        if (is_name(name, key->key) || is_name(name, key->code))
            return true;
    }
    for (int number = 1; number <= FUNCTION_KEYS; number++) {
        *key = (Key){.virtual_code = 111 + number};
        g_snprintf(key->key, sizeof key->key, "F%d", number);
        g_strlcpy(key->code, key->key, sizeof key->code);
        if (is_name(name, key->key))
            return true;
    }
    for (gunichar character = ' '; character <= '~'; character++) {
        Key plain = character_key(character, false);
        if (!plain.is_shifted && is_name(name, plain.code)) {
            *key = character_key(character, with_shift);
            return true;
        }
    }
    return false;
}

static bool fail_unknown(const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(named_keys) + 2] = {"Space"};
    g_autoptr(GPtrArray) lower = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(named_keys); i++)
        names[i + 1] = named_keys[i].key;
    for (const char **at = names; *at; at++)
        g_ptr_array_add(lower, g_ascii_strdown(*at, -1));
    g_ptr_array_add(lower, NULL);
    guint nearest = 0;
    g_ptr_array_find(lower, nearest_name(name, (const char *const *)lower->pdata), &nearest);
    g_autofree char *start = g_utf8_substring(name, 0, MIN(g_utf8_strlen(name, -1), MOST_SHOWN_CHARACTERS));
    g_autofree char *shown = log_printable(start);
    return error_set(error, "\"%s\" is not a known key; did you mean \"%s\"?", shown, names[nearest]);
}

static void add_event(json_t *events, const Key *key, int modifiers, bool is_down)
{
    bool types = is_down && *key->text && !(modifiers & ~SHIFT);
    const char *type = types ? "keyDown" : is_down ? "rawKeyDown" : "keyUp";
    json_t *event =
        json_pack("{ss ss ss si si si}", "type", type, "key", key->key, "code", key->code, "windowsVirtualKeyCode",
                  key->virtual_code, "location", key->modifier ? 1 : 0, "modifiers", modifiers);
    if (types) {
        json_object_set_new(event, "text", json_string(key->text));
        json_object_set_new(event, "unmodifiedText", json_string(key->text));
    }
    json_array_append_new(events, event);
}

/* All but the last of `keys` are modifiers. */
static json_t *stroke(const Key *keys, size_t count)
{
    json_t *events = json_array();
    const Key *last = &keys[count - 1];
    int held = 0;
    /* "Control+A" is how shortcuts are printed, and means no Shift. */
    int implied = count == 1 && last->is_shifted ? SHIFT : 0;
    for (size_t i = 0; i < count; i++) {
        held |= keys[i].modifier;
        add_event(events, &keys[i], held | implied, true);
    }
    for (size_t i = count; i-- > 0;) {
        held &= ~keys[i].modifier;
        add_event(events, &keys[i], held | implied, false);
    }
    return events;
}

/* The next name of a chord, in which "+" is a key as well. `*rest` is NULL after the last. */
static char *next_name(const char **rest)
{
    const char *start = *rest;
    const char *plus = *start ? strchr(start + 1, '+') : NULL;
    *rest = plus ? plus + 1 : NULL;
    char *name = plus ? g_strndup(start, (size_t)(plus - start)) : g_strdup(start);
    return g_str_equal(name, " ") ? name : g_strstrip(name);
}

json_t *keys_press(const char *chord, GError **error)
{
    Key keys[MODIFIERS + 1];
    size_t count = 0;
    int held = 0;
    for (const char *rest = chord; rest; count++) {
        g_autofree char *name = next_name(&rest);
        Key *key = &keys[count];
        if (!*name) {
            error_put(error, "a key's name is missing; write it as \"Enter\" or \"Control+a\"");
            return NULL;
        }
        if (held && !name[1])
            *name = g_ascii_tolower(*name);
        if (!find_key(name, held & SHIFT, key)) {
            fail_unknown(name, error);
            return NULL;
        }
        if ((rest && !key->modifier) || (held & key->modifier)) {
            error_put(error, "only Control, Shift, Alt and Meta can be held for a key, each once; "
                             "give each other key a step of its own");
            return NULL;
        }
        held |= key->modifier;
    }
    return stroke(keys, count);
}

json_t *keys_type(gunichar character)
{
    if (character == '\n' || character == '\r' || character == '\t')
        return keys_press(character == '\t' ? "Tab" : "Enter", NULL);
    Key key = character_key(character, false);
    return stroke(&key, 1);
}
