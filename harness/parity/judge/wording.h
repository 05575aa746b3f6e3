/* Visible text and accessible names, in any order. Something is lost if every render of the original has more of it
 * than any of the current build, and new the other way round. What stands where the original's wording varies is not
 * judged here, but in phrases.h. It comes after pictures_judge. */
#pragma once

#include "harness/parity/judge/findings.h"

void wording_judge(Findings *findings, const Renders *originals, const Renders *currents);
