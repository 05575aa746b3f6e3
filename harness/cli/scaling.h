/* From --sweep and --shard to what they ask for. Each refuses the flags that contradict it. */
#pragma once

#include "harness/cli/arguments.h"
#include "harness/shard/share.h"

/* Sets `axes`, which the caller frees, also on failure. Without --sweep it leaves them alone. */
bool scaling_axes(const Arguments *arguments, Axes **axes, GError **error);

/* Without --shard it leaves `share` alone. */
bool scaling_share(const Arguments *arguments, Share *share, GError **error);
