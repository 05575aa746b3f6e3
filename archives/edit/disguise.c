#include "archives/edit/disguise.h"

#include <string.h>

enum { MOST_DRAWS = 50 };

typedef struct {
    Digits digits;
    char *placeholder; /* NULL until it is needed */
} Word;

struct Disguise {
    GHashTable *words; /* text to Word * */
    GHashTable *taken; /* the placeholders, borrowed */
};

static void free_word(void *word)
{
    g_free(((Word *)word)->placeholder);
    g_free(word);
}

Disguise *disguise_new(void)
{
    Disguise *disguise = g_new(Disguise, 1);
    *disguise = (Disguise){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_word),
                           g_hash_table_new(g_str_hash, g_str_equal)};
    return disguise;
}

void disguise_free(Disguise *disguise)
{
    g_hash_table_unref(disguise->taken);
    g_hash_table_unref(disguise->words);
    g_free(disguise);
}

bool disguise_is_word_byte(char byte)
{
    return g_ascii_isalnum(byte) || (guchar)byte >= 0x80;
}

/* The next word from `*at` on, to which it moves `*at`; NULL if there is none. */
static char *next_word(const char *text, size_t size, size_t *at)
{
    while (*at < size && !disguise_is_word_byte(text[*at]))
        ++*at;
    size_t end = *at;
    while (end < size && disguise_is_word_byte(text[end]))
        end++;
    return end > *at ? g_strndup(text + *at, end - *at) : NULL;
}

static Word *find_word(Disguise *disguise, const char *text)
{
    Word *word = g_hash_table_lookup(disguise->words, text);
    if (!word)
        g_hash_table_insert(disguise->words, g_strdup(text), word = g_new0(Word, 1));
    return word;
}

void disguise_settle(Disguise *disguise, const char *text, size_t size, Digits digits)
{
    size_t at = 0;
    for (char *found; (found = next_word(text, size, &at)); g_free(found)) {
        Word *word = find_word(disguise, found);
        word->digits = MAX(word->digits, digits);
        at += strlen(found);
    }
}

/* The letters are in no hex number and few words. No digit is 0, which cannot lead a number, or 9, which could take one
 * past what a script holds exactly. */
static void draw(const char *text, Digits digits, char *out)
{
    static const gunichar firsts[] = {[2] = 0xe0, [3] = 0x3042, [4] = 0x1f600};
    size_t size = strlen(text);
    bool is_number = digits == DIGITS_OF_NUMBER || (digits == DIGITS_AS_USUAL && !text[strspn(text, G_CSET_DIGITS)]);
    for (size_t at = 0; at < size;) {
        int choice = g_random_int_range(0, 8);
        bool is_wide =
            (guchar)text[at] >= 0x80 && g_unichar_validate(g_utf8_get_char_validated(text + at, (gssize)(size - at)));
        if (is_wide) {
            at += (size_t)g_unichar_to_utf8(firsts[(int)g_utf8_skip[(guchar)text[at]]] + (gunichar)choice, out + at);
        } else if (is_number && !g_ascii_isdigit(text[at])) {
            memcpy(out + at, text + at, size - at); /* another exponent might be out of range */
            return;
        } else {
            out[at++] = (is_number ? "12345678" : "jkqvwxyz")[choice];
        }
    }
}

static const char *placeholder_of(Disguise *disguise, const char *text)
{
    Word *word = find_word(disguise, text);
    if (word->placeholder)
        return word->placeholder;
    word->placeholder = g_strdup(text);
    for (int draws = 0; draws < 2 * MOST_DRAWS; draws++) {
        draw(text, word->digits, word->placeholder);
        if (!g_str_equal(word->placeholder, text) &&
            (draws >= MOST_DRAWS || !g_hash_table_contains(disguise->taken, word->placeholder)))
            break;
    }
    g_hash_table_add(disguise->taken, word->placeholder);
    return word->placeholder;
}

bool disguise_write(Disguise *disguise, char *text, size_t size)
{
    bool changed = false;
    size_t at = 0;
    for (char *found; (found = next_word(text, size, &at)); g_free(found)) {
        size_t length = strlen(found);
        memcpy(text + at, placeholder_of(disguise, found), length);
        at += length;
        changed = true;
    }
    for (size_t i = 0; changed && i < size; i++)
        if (text[i] == '@')
            text[i] = '$';
    return changed;
}
