/* One timing run, or the probe, arranged for fitting. Times are microseconds on the wire log's clock. */
#pragma once

#include "archives/archive.h"
#include "browser/load.h"

typedef struct Observation Observation;

/* A request that went over the network. */
typedef struct {
    const Observation *observation;
    const WireRequest *wire;
    const LoadRequest *page; /* NULL in the probe */
    char *host;
    bool is_static;       /* a file, which a server has whole before it answers */
    bool is_ping;         /* one of the probe's requests for a single byte, answered */
    uint64_t body_bytes;  /* that arrived */
    uint64_t whole_bytes; /* that the server meant to send */
    double first_byte_us; /* of the TLS record with its headers, which Chrome reports only when it is whole */
    uint32_t first_packet_bytes;

    /* Fitted. */
    HostGroup *group;
    double server_us;
    double usual_server_us; /* of its group's files */
    bool idle;
    bool shows_server;   /* its wait was more than queueing */
    GArray *pauses;      /* Pause, or NULL */
    uint64_t held_bytes; /* of the encoded body, from the first pause on */

    /* From the last rehearsal. */
    double model_first_byte_us;
    double model_connect_queue_us; /* of an opener: how long its connect waited in queues */
    GArray *model_data;            /* WireChunk */
} Exchange;

/* A read of any of the run's sockets. */
typedef struct {
    double at_us;
    double link_bytes, link_bytes_so_far; /* with packet headers */
    const WireConnection *connection;
} Arrival;

struct Observation {
    bool is_probe, is_survey;
    bool sees_whole_records; /* a HAR's: a first byte is known only as when the TLS record with it was whole */
    GPtrArray *exchanges;    /* Exchange *, in the order sent; owned */
    GHashTable *by_request;  /* LoadRequest * -> Exchange * */
    GPtrArray *openers;      /* Exchange *: the first on each connection */
    GArray *arrivals;        /* Arrival, in order */
};

/* Leaves out Chrome's own requests. `load`, or `probe`, must outlive the result. */
Observation *observation_of_load(const Load *load);
Observation *observation_of_probe(const WireLog *probe);
Observation *observation_of_survey(const WireLog *survey); /* a probe with handshakes and no downloads */
void observation_free(Observation *observation);

/* The bytes that the link had delivered by then. */
double observation_link_bytes(const Observation *observation, double at_us);

double observation_rate_mbps(const Observation *observation, double from_us, double to_us);

/* Whether a packet that was asked for and arrived at these times may have waited behind a download. */
bool observation_was_busy(const Observation *observation, double from_us, double to_us);

/* The first read after the ClientHello; NULL if there is none. A proxy's own answer comes before. */
const WireChunk *hello_answer(const WireConnection *connection);

/* The size of `bytes` of TCP payload on the link. */
double link_bytes_of(double bytes);

/* How many of `chunks` (WireChunk) came at or before `at_us`. */
guint chunks_until(const GArray *chunks, double at_us);

/* When the first `bytes` of `chunks` were in; NAN if they never were. */
double chunks_time_us(const GArray *chunks, uint64_t bytes);

static inline const WireChunk *chunk_at(const GArray *chunks, guint index)
{
    return &g_array_index(chunks, WireChunk, index);
}

/* Whether DevTools' resource type is that of a file rather than of something computed. */
bool is_static_type(const char *type);
