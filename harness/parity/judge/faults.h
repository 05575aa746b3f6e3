/* Where a page ended, and its errors. Each is known again whatever the build has called its files and variables; and if
 * it varies between renders of one build, then whatever ids are in it. */
#pragma once

#include "harness/parity/judge/findings.h"

void faults_judge(Findings *findings, const Renders *originals, const Renders *currents);

/* Whether two URLs have the same path and route, but for ids. */
bool faults_same_route(const char *one, const char *other);
