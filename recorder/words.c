#include "recorder/words.h"

#include <string.h>

/* Seven bytes, each percent-encoded, or one word. */
enum { MAX_BYTES = 21 };

typedef struct Word {
    char *placeholder;
    struct Word *plain; /* itself, or the word that it is the percent-encoding of */
    Reach reach;
    bool is_kept;
} Word;

struct Words {
    GHashTable *by_text;
    bool begins_one[256];
};

static void free_word(void *word)
{
    g_free(((Word *)word)->placeholder);
    g_free(word);
}

Words *words_new(void)
{
    Words *words = g_new0(Words, 1);
    words->by_text = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_word);
    return words;
}

void words_free(Words *words)
{
    g_hash_table_unref(words->by_text);
    g_free(words);
}

static Word *add_form(Words *words, const char *text, const char *placeholder, Word *plain)
{
    Word *word = g_hash_table_lookup(words->by_text, text);
    if (!word) {
        word = g_new(Word, 1);
        *word = (Word){.placeholder = g_strdup(placeholder), .plain = plain ? plain : word};
        g_hash_table_insert(words->by_text, g_strdup(text), word);
        words->begins_one[(guchar)*text] = true;
    }
    return word->plain;
}

void words_add(Words *words, const char *value, const char *placeholder, Reach reach)
{
    Word *word = add_form(words, value, placeholder, NULL);
    word->reach = MAX(word->reach, reach);
    g_autofree char *encoded = g_uri_escape_string(value, NULL, FALSE),
                    *encoded_placeholder = g_uri_escape_string(word->placeholder, NULL, FALSE);
    if (strlen(encoded) == strlen(encoded_placeholder))
        add_form(words, encoded, encoded_placeholder, word);
}

const char *words_lookup(const Words *words, const char *value)
{
    const Word *word = g_hash_table_lookup(words->by_text, value);
    return word && !word->plain->is_kept ? word->placeholder : NULL;
}

/* The next word that stands apart from `*at` on, to which it moves `*at`; the longest, if several begin there. */
static Word *find(const Words *words, const char *data, size_t size, size_t *at)
{
    for (; *at < size; ++*at) {
        const char *start = data + *at;
        if (!words->begins_one[(guchar)*start] || (*at && g_ascii_isalnum(start[-1]) && (*at < 3 || start[-3] != '%')))
            continue;
        char text[MAX_BYTES + 1];
        size_t length = MIN(size - *at, MAX_BYTES);
        for (memcpy(text, start, length); length; length--) {
            text[length] = '\0';
            bool is_apart = *at + length == size || !g_ascii_isalnum(start[length]);
            Word *word = is_apart ? g_hash_table_lookup(words->by_text, text) : NULL;
            if (word && !word->plain->is_kept)
                return word;
        }
    }
    return NULL;
}

void words_spare(Words *words, const char *data, size_t size)
{
    size_t at = 0;
    for (Word *word; (word = find(words, data, size, &at));)
        word->plain->is_kept = true;
}

static bool has_at(const char *data, size_t size, size_t at, const char *text)
{
    return strlen(text) <= size - at && memcmp(data + at, text, strlen(text)) == 0;
}

/* The name of a parameter, a member or an element is no value. */
static bool is_whole(const char *data, size_t size, size_t start, size_t end)
{
    bool opens = (start && strchr("/=\"'>\n", data[start - 1])) || (start >= 3 && has_at(data, size, start - 3, "%22"));
    bool closes = end == size || strchr("/?&#;\"'\\<\r", data[end]) || has_at(data, size, end, "%22");
    return opens && closes && !has_at(data, size, end, "\":");
}

bool words_apply(const Words *words, const char *data, size_t size, char *out)
{
    if (!size || memchr(data, '\0', size))
        return false;
    bool found = false;
    size_t at = 0;
    for (const Word *word; (word = find(words, data, size, &at));) {
        size_t length = strlen(word->placeholder);
        Reach reach = word->plain->reach;
        bool counts = reach == REACH_APART || (reach == REACH_WHOLE && is_whole(data, size, at, at + length));
        if (counts && out)
            memcpy(out + at, word->placeholder, length);
        found |= counts;
        at += counts ? length : 1;
    }
    return found;
}
