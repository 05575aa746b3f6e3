/* Does to a dist's HTML what deploying did to the recorded build's. Bytes are spliced, never written anew.
 *
 *   built     <head>          <script old>        </head> <div id=root>         </div>
 *   deployed  <head> <config> <script old nonce>  </head> <div id=root> <h1>..  </div> <analytics>
 *   local     <head>          <script new> <link> </head> <div id=root>         </div>
 *   merged    <head> <config> <script new nonce> <link nonce> </head> <div id=root> <h1>.. </div> <analytics>
 */
#pragma once

#include "proxy/bundles.h"
#include "proxy/splice.h"

typedef struct {
    const Html *deployed;
    const Html *built; /* NULL if unknown: what the local HTML lacks is then the host's, unless it loads a bundle */
    const Html *local;
    const Bundles *bundles;
    const char *page_url;
    GPtrArray *warnings; /* char *; appended to */
} MergeInput;

/* Edits to the local HTML, marked with offsets into the deployed. The caller owns them. */
Splice *merge_plan(const MergeInput *input);
