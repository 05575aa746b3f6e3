/* Placeholders, word by word. A word always gets the same random one, of its own length in bytes, and punctuation
 * stays. So two texts that share a part still do, and a page encodes a placeholder just as it did the text:
 *
 *   ann.lee@shop.test   ->   kxq.zzv$wjqx.vkky          /users/ann.lee   ->   /users/kxq.zzv
 *
 * An @ becomes a $, which every encoder treats alike, so that no address is left. Digits alone stay digits. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Disguise Disguise;

/* The later of two wins. */
typedef enum {
    DIGITS_AS_USUAL,
    DIGITS_TO_LETTERS, /* other digits would match the pattern again */
    DIGITS_OF_NUMBER,  /* they are a number in JSON or a script, perhaps with an exponent, and must stay one */
} Digits;

Disguise *disguise_new(void);
void disguise_free(Disguise *disguise);

/* Says what the digits of the words in `text` become. It comes before any disguise_write. */
void disguise_settle(Disguise *disguise, const char *text, size_t size, Digits digits);

/* False if `text` is all punctuation, and so stays as it is. */
bool disguise_write(Disguise *disguise, char *text, size_t size);

bool disguise_is_word_byte(char byte);
