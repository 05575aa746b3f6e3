#include "recorder/places.h"

#include "recorder/shape.h"
#include "recorder/values.h"

#include <string.h>

struct Places {
    GHashTable *placeholders; /* by place */
    char *name;
    guint string;
};

Places *places_new(void)
{
    Places *places = g_new0(Places, 1);
    places->placeholders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return places;
}

void places_free(Places *places)
{
    g_hash_table_unref(places->placeholders);
    g_free(places->name);
    g_free(places);
}

/* A name may hold ids, which have placeholders of their own in a stand-in. */
static char *without_ids(const char *name)
{
    GString *kept = g_string_new(NULL);
    while (*name) {
        size_t length = MAX(strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-"), 1);
        g_autofree char *run = g_strndup(name, length);
        g_string_append(kept, length >= 16 && strpbrk(run, G_CSET_DIGITS) ? "#" : run);
        name += length;
    }
    return g_string_free(kept, FALSE);
}

void places_enter(Places *places, const char *name)
{
    g_free(places->name);
    places->name = name ? without_ids(name) : NULL;
    places->string = 0;
}

void places_step(Places *places)
{
    places->string++;
}

static char *place_of(const Places *places, guint part)
{
    return g_strdup_printf("%u %u %s", places->string, part, places->name);
}

static void learn_leaf(void *data, const Leaf *leaf)
{
    Places *places = data;
    if (leaf->kind == LEAF_JWT || leaf->kind == LEAF_BASE64) {
        shape_walk_inside(leaf->text, learn_leaf, places);
        return;
    }
    places_step(places);
    g_hash_table_insert(places->placeholders, place_of(places, 0), g_strdup(leaf->text));
    g_autoptr(GPtrArray) ids = value_list_ids(leaf->text);
    for (guint i = 0; i < ids->len; i++)
        g_hash_table_insert(places->placeholders, place_of(places, i + 1), g_strdup(ids->pdata[i]));
}

void places_learn(Places *places, const char *name, bool is_item, const char *stand_in, bool is_credential)
{
    g_autofree char *key = g_strdup(name), *copy = g_strdup(stand_in);
    places_enter(places, name);
    if (is_item)
        learn_leaf(places, &(Leaf){LEAF_KEY, key, .given = key});
    shape_walk(copy, is_credential, learn_leaf, places);
}

static bool is_bare(char character)
{
    return g_ascii_isalnum(character) || character == '-' || character == '_';
}

/* Whether every encoding gives the two one length. */
static bool have_one_shape(const char *one, const char *other)
{
    for (; *one && *other; one++, other++)
        if (*one != *other && !(is_bare(*one) && is_bare(*other)))
            return false;
    return *one == *other;
}

char *places_choose(Places *places, guint part, const char *value, bool is_credential)
{
    g_autofree char *place = places->name ? place_of(places, part) : NULL;
    const char *known = place ? g_hash_table_lookup(places->placeholders, place) : NULL;
    bool fits = known && have_one_shape(known, value);
    char *placeholder = g_strdup(fits ? known : value);
    if (!fits)
        shape_draw(placeholder);
    if (place && is_credential && !known)
        g_hash_table_insert(places->placeholders, g_steal_pointer(&place), g_strdup(placeholder));
    else if (fits && !is_credential)
        g_hash_table_remove(places->placeholders, place);
    return placeholder;
}
