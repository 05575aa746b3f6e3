/* What tags need in order to work in the merged document: the host's nonce and URL prefix on the dist's, and on the
 * host's no trace of the old build. */
#pragma once

#include "proxy/merge.h"

typedef struct Graft Graft;

/* `input` must outlive it. */
Graft *graft_new(const MergeInput *input);
void graft_free(Graft *graft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Graft, graft_free)

/* The deployed nodes that load files of the deployed build, as a set. The graft owns it. */
GHashTable *graft_build_tags(const Graft *graft);

/* Whether a deployed node must stay out: it loads the old build, or the dist or the build has it somewhere. */
bool graft_rejects(Graft *graft, const HtmlNode *node);

/* The deployed bytes [start, end), made fit. The caller frees them. */
GString *graft_copy(Graft *graft, size_t start, size_t end);

/* Tells of a deployed tag and the build's tag that it came from, which may show that the host moves files. */
void graft_learn_prefix(Graft *graft, const HtmlNode *deployed, const HtmlNode *built);

/* Gives the local tags the nonce and the prefix. */
void graft_edit_local(const Graft *graft, Splice *splice);

/* Sets an attribute of a node, where `text` is all of name="value". */
void graft_set_attribute(Splice *splice, const HtmlNode *node, const char *name, const char *text, size_t size);

/* The same from a value, which it escapes. */
void graft_set_value(Splice *splice, const HtmlNode *node, const char *name, const char *value);
