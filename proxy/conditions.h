/* The network that a server imposes: the recorded one, with what the user overrides. */
#pragma once

#include "archives/network.h"
#include "shaper/trace.h"

/* NAN leaves a value as it was recorded. */
typedef struct {
    bool unthrottled; /* no link model and no server times */
    double bandwidth_mbps;
    double uplink_mbps;
    double rtt_ms; /* of the document's host; the others move by as much */
    double queue_ms;
    double wire_kb; /* the queue in kB; it wins over queue_ms */
    double loss_percent;
    const LinkTrace *trace; /* replaces the bandwidth; NULL for none. Must outlive the server */
} Conditions;

/* Overrides nothing. */
Conditions conditions_recorded(void);

/* Sets what the preset `name` fixes, but only the values that are still NAN. The error lists the presets. */
bool conditions_apply_preset(Conditions *conditions, const char *name, GError **error);

/* `conditions` with every NAN replaced by the value in force. */
Conditions conditions_resolve(const Conditions *conditions, const Network *network);
