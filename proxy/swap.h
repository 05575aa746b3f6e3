/* Brings deployed HTML up to date with a dist: wherever it names a file of the deployed build, in a tag, an import map,
 * a script or a style, it then names the dist's file of the same name less the hash.
 *
 *   <script src="/_app/start.AAAAAAA1.js" integrity="old">  <script>import("\/_app\/app.CCCCCCC3.js")</script>
 *   <script src="/_app/start.BBBBBBB2.js" integrity="new">  <script>import("\/_app\/app.DDDDDDD4.js")</script>
 */
#pragma once

#include "base/budget.h"
#include "proxy/bundles.h"
#include "proxy/splice.h"

/* It owns nothing. */
typedef struct {
    const Html *html;
    const Html *local; /* the dist's HTML that `html` was merged from, whose names stay as they are; or NULL */
    const Bundles *bundles;
    const Dist *dist;
    const Entry *entry;
    bool renames;        /* if not, only the integrity hashes change */
    GPtrArray *warnings; /* char *; appended to */
    Deadline deadline;
} SwapInput;

/* Edits to the HTML, which the caller owns. Fails if the page needs a bundle whose successor cannot be told, and past
 * the deadline. */
Splice *swap_plan(const SwapInput *input, GError **error);
