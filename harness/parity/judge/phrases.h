/* A sentence with a time or a number in it varies between renders, and its other words do not. This judges those. */
#pragma once

#include "harness/parity/judge/findings.h"

void phrases_judge(Findings *findings, const Renders *originals, const Renders *currents);
