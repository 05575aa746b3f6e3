/* The network of a recording. Every value says how well it is known, and from what. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "base/peer.h"

typedef enum { BASIS_GUESS, BASIS_LOWER_BOUND, BASIS_MEASURED } Basis;

typedef struct {
    double value; /* for a choice, its enum value */
    Basis basis;
    char *evidence; /* owned; NULL for an untouched default */
} Fitted;

/* The value of buffer_grows_at and records_grow_at_bytes for a server that never does. */
enum { GROWS_NEVER = 1000000000 };

/* Hosts that shared a connection, and the server behind them. */
typedef struct {
    GPtrArray *hosts; /* char *, lower case, without ports; a host is in one group at most */
    char *protocol;   /* "h2", "http/1.1" or "h3" */
    Fitted rtt_ms;
    Fitted dns_ms;
    Fitted tls_version;           /* 1.2 or 1.3 */
    Fitted handshake_bytes;       /* the server's first flight, mostly certificates */
    Fitted handshake_ms;          /* what the handshake took beyond the network: signing, checking the certificate */
    Fitted greeting_segments;     /* small packets after the handshake: session tickets, settings */
    Fitted already_open;          /* 1 if the load found its connection open */
    Fitted open_connections;      /* how many it found open, if it did */
    Fitted keeps_alive;           /* 0 if the server closes an HTTP/1.1 connection after each response */
    Fitted initial_window;        /* segments */
    Fitted congestion;            /* CongestionKind */
    Fitted order;                 /* Order */
    Fitted send_buffer_bytes;     /* what the server commits to beyond its window... */
    Fitted buffer_grows_at;       /* ...until the window has this many segments; then the kernel's growing buffer */
    Fitted record_bytes;          /* plaintext in a TLS record... */
    Fitted records_grow_at_bytes; /* ...until this much is sent; then 16 kB */
    Fitted max_streams;
} HostGroup;

typedef struct {
    Fitted bandwidth_mbps;
    Fitted uplink_mbps;
    Fitted queue_ms;
    Fitted loss_percent;
    GPtrArray *groups; /* HostGroup *; the document's comes first */
} Network;

/* Describes one Fitted member, so that reading, writing and showing need no list of their own. */
typedef struct {
    const char *key;   /* in JSON */
    const char *label; /* for people */
    const char *unit;  /* "" for none */
    size_t offset;
    double least, usual, most;
    const char *const *choices; /* NULL-terminated names if the value is an enum, else NULL */
} FittedField;

/* The members of Network and of HostGroup. Each list ends with a NULL key. */
extern const FittedField network_fields[];
extern const FittedField host_group_fields[];

/* The member of a Network or HostGroup that `field` describes. */
const Fitted *fitted_member(const void *owner, const FittedField *field);

void fitted_set(Fitted *fitted, double value, Basis basis, const char *evidence_format, ...) G_GNUC_PRINTF(4, 5);

/* "measured", "lower-bound" or "guess". */
const char *basis_name(Basis basis);

/* A network of guesses, with no groups. */
Network *network_new(void);
void network_free(Network *network);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Network, network_free)

/* Appends a group of guesses with no hosts. The network owns it. */
HostGroup *network_add_group(Network *network);

/* The group of `host`, or NULL. A connection to an address names no host: "" finds the first group of one. */
HostGroup *network_find_group(const Network *network, const char *host);

bool host_group_speaks(const HostGroup *group, const char *protocol);

Peer host_group_peer(const HostGroup *group);

/* The round trip to the document's host. */
double network_rtt_ms(const Network *network);

/* The queue to model. One that was never seen to overflow is taken to be well above what was seen. */
double network_queue_ms(const Network *network);

/* Brings every value into the range that network_from_json accepts. */
void network_clamp(Network *network);

/* Values are plain members (`bandwidthMbps`, `rttMs`); `evidence` has the basis of each under the same key. */
json_t *network_to_json(const Network *network);
Network *network_from_json(const json_t *json, GError **error);

/* Appends a line (char *) for each value that a result leans on and that is a guess or a lower bound. */
void network_add_warnings(const Network *network, GPtrArray *warnings);

/* Appends one line that names every value of the link and of the document's group that was not measured. */
void network_add_doubts(const Network *network, GPtrArray *warnings);
