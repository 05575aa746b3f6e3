/* What a load says about each rule of a style sheet. A browser names only the rules that matched, and the rest are not
 * all waste: so a rule is called unused only if nothing but its selector kept it from matching. */
#pragma once

#include "modules/coverage/takes.h"

typedef enum {
    RULE_USED,
    RULE_UNUSED,
    RULE_CONDITIONAL, /* it waits for a state such as :hover, or for a condition that was not seen to hold */
    RULE_STATE_COUNT,
} RuleState;

typedef struct {
    Stretch range; /* in bytes, with the rules that are nested in it */
    RuleState state;
} SheetRule;

/* A new array of SheetRule, in order. What lies between them is not judged: comments, @font-face, @keyframes, the heads
 * of @media. `used` has a byte (uint32_t) within each rule that matched, and gets sorted. In an `is_idle` sheet no rule
 * had the chance to. Any text will do, and time is linear in it. */
GArray *sheet_judge(const char *text, uint32_t size_bytes, GArray *used, bool is_idle);
