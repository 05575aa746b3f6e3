/* A concluded interaction as JSON, which docs/interact.md describes, and as text. */
#pragma once

#include "harness/interact/interaction.h"
#include "harness/report/text.h"

/* Without `next`. The caller owns it. */
json_t *interaction_to_json(const Interaction *interaction);

/* `result` is its JSON, with `next`. */
void interaction_to_text(Text *text, const Interaction *interaction, const json_t *result);

/* The phase that most needs a trace, and the build: that of the worst loss, else the heaviest phase of the last build.
 * False if there are no figures to explain. */
bool interaction_worst(const Interaction *interaction, guint *build, guint *phase);
