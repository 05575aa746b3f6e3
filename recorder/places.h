/* Placeholders by where a value stood: the nth string of the cookie or stored item of some name. A session differs from
 * load to load, and from a recording to a later append, yet a replay has one stand-in for it. So the credentials that
 * take turns in one place share a placeholder. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Places Places;

Places *places_new(void);
void places_free(Places *places);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Places, places_free)

/* Takes the strings of an earlier stand-in for the placeholders of their places. An item's key is its first string. */
void places_learn(Places *places, const char *name, bool is_item, const char *stand_in, bool is_credential);

/* Goes to before the first string of a cookie or item, or with NULL to a value that has no place; then to the next. */
void places_enter(Places *places, const char *name);
void places_step(Places *places);

/* A placeholder, which the caller frees, for the present string (`part` 0) or the nth of its value_list_ids. Two ids
 * name two things, so only the first gets the place's. */
char *places_choose(Places *places, guint part, const char *value, bool is_credential);
