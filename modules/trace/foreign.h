/* Files that are taken for a trace or a CPU profile, and are neither. Each answer is the cause and the cure, or NULL.
 */
#pragma once

#include "base/outline.h"

#define FOREIGN_CURE "give a trace from DevTools' Performance panel or `reprise trace`, or a .cpuprofile"

/* By the first bytes of a file. */
const char *foreign_by_start(Span start);

/* By a key of the outermost object. */
const char *foreign_by_key(Span key);
