/* Responses that Chrome asked for and the page never read, so that DevTools has no body for them. They are fetched
 * once more, after the load, from Chrome's cache if it has them. Only GETs that the load itself made are repeated. */
#pragma once

#include "browser/requests.h"
#include "browser/tab.h"

/* Adds the files that the page's Early Hints preloaded and the page did not use, and gives a body to each unread
 * download whose second answer is like the first. One that cannot be had is no error. */
bool refetch_unread(Tab *tab, Requests *requests, GError **error);
