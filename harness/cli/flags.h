/* Every flag of every command, in one table that parsing, checking and help all read. */
#pragma once

#include <stdbool.h>

typedef enum {
    FLAG_NONE, /* ends a list */
    FLAG_URL,
    FLAG_BUILD,
    FLAG_OUT,
    FLAG_RECORD_RUNS,
    FLAG_APPEND,
    FLAG_CONFIG,
    FLAG_VARIANT,
    FLAG_ATTACH,
    FLAG_STORAGE_STATE,
    FLAG_HEADER,
    FLAG_COOKIE,
    FLAG_MOUNT,
    FLAG_IGNORE_PARAM,
    FLAG_STUB,
    FLAG_FIELD_PAIRS,
    FLAG_FIELD_OUT,
    FLAG_BLOCK,
    FLAG_GATE,
    FLAG_IGNORE_LCP,
    FLAG_SETTLE,
    FLAG_TIMEOUT,
    FLAG_NO_PROBE,
    FLAG_ARCHIVE,
    FLAG_DISTS,
    FLAG_DIST,
    FLAG_PAIRS,
    FLAG_CALIBRATE,
    FLAG_TOLERANCE,
    FLAG_MAX_TIME,
    FLAG_THRESHOLD,
    FLAG_BUDGET,
    FLAG_EXIT_CODE,
    FLAG_STORAGE,
    FLAG_ECT,
    FLAG_CPU,
    FLAG_DOCUMENT,
    FLAG_SEED,
    FLAG_ALLOW_BUSY,
    FLAG_SWEEP,
    FLAG_SHARD,
    FLAG_SHARDS,
    FLAG_REPORT,
    FLAG_MARKDOWN,
    FLAG_LABEL,
    FLAG_LAST,
    FLAG_WITH_LABEL,
    FLAG_WITH_COMMIT,
    FLAG_WITH_VERDICT,
    FLAG_WITH_SUBJECT,
    FLAG_APP,
    FLAG_APP_OPERAND,
    FLAG_LAB_DIST,
    FLAG_NO_ARCHIVE,
    FLAG_PAGE,
    FLAG_ENTRY,
    FLAG_FEATURES,
    FLAG_DEMO,
    FLAG_CLEAR,
    FLAG_RESET,
    FLAG_PIN_ANYWAY,
    FLAG_LAB_RUNS,
    FLAG_PIN,
    FLAG_QUICK,
    FLAG_NO_EARLY_STOP,
    FLAG_AGAINST,
    FLAG_CUT,
    FLAG_NO_DIAGNOSTIC,
    FLAG_TOP,
    FLAG_GRAPH,
    FLAG_MODULE,
    FLAG_KEEP,
    FLAG_ROOT,
    FLAG_PLUGIN,
    FLAG_FORCE,
    FLAG_FEATURE,
    FLAG_PARITY,
    FLAG_PARITY_WORDS,
    FLAG_ONLY,
    FLAG_PAGES,
    FLAG_MASK,
    FLAG_VIEWPORT,
    FLAG_REPLACE,
    FLAG_REASON,
    FLAG_PARITY_EXIT_CODE,
    FLAG_WINDOW,
    FLAG_WORKLOAD,
    FLAG_HAR,
    FLAG_HAR_PAGE,
    FLAG_HAR_OUT,
    FLAG_PACK_OUT,
    FLAG_WITH_BUILD,
    FLAG_ENTRIES,
    FLAG_BODY,
    FLAG_MATCH,
    FLAG_HOST,
    FLAG_TYPE,
    FLAG_METHOD,
    FLAG_STATUS,
    FLAG_EDIT_OUT,
    FLAG_DROP,
    FLAG_DROP_HOST,
    FLAG_DROP_ENTRY,
    FLAG_REDACT,
    FLAG_DRY_RUN,
    FLAG_PORT,
    FLAG_LISTEN,
    FLAG_CA_CERT,
    FLAG_QUIET,
    FLAG_BANDWIDTH,
    FLAG_UPLINK,
    FLAG_RTT,
    FLAG_QUEUE,
    FLAG_WIRE,
    FLAG_LOSS,
    FLAG_NETWORK,
    FLAG_LINK_TRACE,
    FLAG_NO_THROTTLE,
    FLAG_CHROME,
    FLAG_CHROME_ARG,
    FLAG_JSON,
    FLAG_HELP,
    FLAG_COUNT
} FlagId;

/* The flags that describe a link, and so contradict --no-throttle. */
#define LINK_FLAGS \
    FLAG_NETWORK, FLAG_BANDWIDTH, FLAG_UPLINK, FLAG_RTT, FLAG_QUEUE, FLAG_WIRE, FLAG_LOSS, FLAG_LINK_TRACE

typedef enum { VALUE_TEXT, VALUE_NUMBER, VALUE_WHOLE, VALUE_PERCENT, VALUE_CHOICE } ValueKind;

typedef struct {
    const char *name;  /* with its dashes */
    const char *value; /* what help calls the value; NULL if the flag takes none */
    const char *help;
    ValueKind kind;
    bool repeats;
    bool is_operand;        /* it is a word that follows no flag, and its name is what help calls it */
    bool value_is_optional; /* the flag alone reads as "" */
    char secret_after;      /* what follows this character in a value is never shown */
    double least, most;
    const char *const *choices; /* NULL-terminated */
} Flag;

extern const Flag flags[FLAG_COUNT];
