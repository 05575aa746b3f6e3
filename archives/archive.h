/* A recording. What archive_open returns has been checked: every value is in range, every header is safelisted and
 * free of control characters, and every body that it names is there.
 *
 *   archive.json   all of Archive but the runs
 *   timing.json    the runs
 *   HANDOFF.txt    what to run next
 *   bodies/        one zstd file for each body, named by the SHA-256 of its decoded bytes
 *   build/         the recorded build, if it is carried
 *
 * These are in a folder, or in a pack: one .tar.zst.
 *
 * An Archive owns all that it points to. No array in it is NULL. Times that were not measured are NAN.
 */
#pragma once

#include "archives/network.h"
#include "base/state.h"

#include <stdint.h>

enum { ARCHIVE_SCHEMA_VERSION = 1 };

enum { EARLY_HINTS = 103 };

enum {
    ARCHIVE_MAX_JSON_BYTES = 128 * 1000 * 1000,
    ARCHIVE_MAX_BODY_BYTES = 512 * 1000 * 1000,
    ARCHIVE_MAX_ENTRIES = 100000, /* and the items of any other list */
    ARCHIVE_MAX_HEADERS = 1000,   /* of one entry */
    ARCHIVE_MAX_RUNS = 100,
};

typedef struct {
    char *name; /* lower case */
    char *value;
} Header;

/* The server held back the body from `offset_bytes` (decoded) on, until `at_ms` after it sent the headers. */
typedef struct {
    uint64_t offset_bytes;
    double at_ms;
} Pause;

/* The place in an answer that repeats a field of what was asked, such as a JSON-RPC id. */
typedef struct {
    char *field;     /* the hash of its name */
    uint32_t source; /* in a WebSocket, the message that asked; else 0 */
    uint64_t offset_bytes, length_bytes;
} Echo;

/* One request and its response. Each hop of a redirect is an entry. */
typedef struct {
    char *method;
    char *url;    /* after request_scrub_url */
    char *type;   /* DevTools' resource type: "Document", "Script", "Fetch", ... */
    bool is_page; /* the main frame's final document */

    bool has_request_body;
    char *request_hash;        /* NULL with has_request_body: there was a body, but it was not seen */
    char *request_normal_hash; /* see request_hash_normal_body */
    GPtrArray *request_fields; /* char *: salted hashes of the body's fields */
    GArray *echoes;            /* Echo, in order and within the body */

    GArray *hints;   /* Header: those of a 103 Early Hints ahead of the response; empty if there was none */
    double hints_ms; /* like server_ms, and no later */

    int status;             /* 0: the request failed */
    GArray *headers;        /* Header; safelisted, and without content-length and content-encoding */
    uint32_t header_bytes;  /* what all the real headers took on the wire; 0 if unknown */
    char *body;             /* its hash; NULL if the response has none */
    uint64_t body_bytes;    /* decoded; for HEAD, the length that the response declared */
    char *encoding;         /* "gzip", "br", "zstd" or "deflate"; NULL for none */
    uint64_t encoded_bytes; /* the body on the wire */
    char *build_path;       /* the file of the recorded build that has these bytes, or NULL */

    double server_ms; /* from the request's arrival to the response's headers, free of network time */
    GArray *pauses;   /* Pause, in order */
    bool stays_open;  /* the body had not ended when the recording did */
    bool appended;    /* it is no part of the load: a workload asked for it, or it was added later */
} Entry;

/* A request that most timing runs made and that a replay cannot answer. */
typedef struct {
    char *method;
    char *url;
    char *reason;
    char *body_key; /* request_body_key of what was asked; NULL if there was no body, or it is not known */
} Gap;

/* A query parameter whose value changed between loads of one endpoint. */
typedef struct {
    char *endpoint; /* origin and path */
    char *name;     /* "" stands for the parameters that have no '=', as in /app.js?1699999 */
} VolatileParam;

/* The same for a field of request bodies. Its name is a salted hash. */
typedef VolatileParam VolatileField;

/* The moments of a load that calibration compares, in ms from the start of navigation or as durations. */
typedef enum {
    ROW_LCP,
    ROW_FCP,
    ROW_DOCUMENT_END,
    ROW_GATE_START,
    ROW_BEFORE_GATE, /* gate start less document end */
    ROW_GATE_TTFB,
    ROW_GATE_DOWNLOAD,
    ROW_AFTER_GATE, /* LCP less gate end */
    ROW_COUNT
} Row;

/* "lcp", "fcp", "documentEnd", "gateStart", "beforeGate", "gateTtfb", "gateDownload", "afterGate" */
const char *row_key(Row row);

typedef struct {
    char *method;
    char *url; /* after request_scrub_url */
    char *type;
    char *priority;
    char *initiator_url; /* NULL if none */
    int status;
    uint64_t transfer_bytes;
    double start_ms, sent_ms, first_byte_ms, end_ms;
    double server_ms;
} RunRequest;

/* The waterfall of one timing run. */
typedef struct {
    double rows_ms[ROW_COUNT];
    char *gate_url;    /* NULL if the run had no gate */
    char *lcp_element; /* NULL if unknown */
    GArray *requests;  /* RunRequest, by start; the array clears its elements */
} Run;

typedef struct Pack Pack;

typedef struct {
    char *folder;    /* absolute; NULL if it was opened from a pack. Show users archive_location */
    char *pack_file; /* absolute; NULL unless it was opened from a pack */
    bool is_blank;   /* it records nothing, and only says where a dist is served and loaded */
    int64_t recorded_at_s;
    char *tool_version;
    char *chrome_version;
    double cpu_score; /* of the recording machine; higher is faster */
    char *salt;       /* random hex, for the hashes of request bodies and of credentials in URLs */

    /* How the page was loaded. A replay does the same. */
    char *url;
    char *final_url;
    char *gate;       /* NULL if not given */
    char *ignore_lcp; /* NULL if not given */
    GPtrArray *block; /* char * */
    double settle_ms;
    int viewport_width, viewport_height;
    GPtrArray *cookie_names; /* char * */
    int local_storage_keys;
    bool storage_was_warm; /* the timing runs found what an earlier load had stored */
    SiteState *stand_ins;  /* the cookies and stored items that a replay starts with; placeholders, never the values */
    bool attached;         /* it was recorded in the user's own Chrome */
    double clock_ms;       /* Unix time at which the body run began */
    char *time_zone;       /* such as "Europe/Paris"; NULL if unknown */
    char *languages;       /* such as "de-DE,de,en"; NULL if unknown */

    /* What else it takes to record the same again. */
    char *variant;                            /* its name in a config; NULL if there was none */
    GPtrArray *given_cookies, *given_headers; /* char *: the names in --cookie and --header */
    GPtrArray *given_mounts;                  /* char *: those of `mounts` that were not learned */

    /* The deployed build, if it was named. */
    char *build_folder; /* NULL if not. It may name any folder of this machine: see archive_local_build */
    char *build_listing, *build_digest; /* see archives/build_files.h; NULL if unknown */
    bool carries_build;
    char *build_document; /* hash of the build's own HTML for the page, a stored body; NULL if it has none */
    GPtrArray *mounts;    /* char *: URL prefixes, each ending in '/', at which a dist's files are found */

    Network *network;
    char *rating;             /* navigator.connection.effectiveType; NULL if unknown */
    GArray *static_server_ms; /* double: server times of the build's files that loaded on an idle link */

    GPtrArray *entries;         /* Entry *, in the order of their requests */
    GPtrArray *volatile_params; /* VolatileParam *, sorted: add with archive_add_volatile_param */
    GPtrArray *volatile_fields; /* VolatileField *, sorted: add with archive_add_volatile_field */
    GPtrArray *ignored_params;  /* char *: names that are volatile at every endpoint, in a query or a body */
    GPtrArray *sockets;         /* Socket *, of archives/socket.h, in the order in which they were opened */
    GPtrArray *gaps;            /* Gap * */
    GPtrArray *notes;           /* char *: what the recorder has to warn of */

    double field_ms[ROW_COUNT]; /* medians over the runs */
    GPtrArray *runs;            /* Run * */

    GHashTable *body_sizes; /* private: hash to decoded size, which bounds archive_read_body */
    char *identity;         /* private: tells it from another that takes its folder later */
    Pack *pack;             /* private: the files of pack_file */
} Archive;

/* An empty archive with a fresh salt, recorded now by this version. */
Archive *archive_new(void);
/* Hidden, or libarchive would call it in place of its own function of that name. */
G_GNUC_INTERNAL void archive_free(Archive *archive);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_free)

/* Appends an empty entry, which the archive owns. */
Entry *archive_add_entry(Archive *archive);

/* These copy their arguments. A volatile parameter that is already there is not added again. */
void archive_add_volatile_param(Archive *archive, const char *endpoint, const char *name);
void archive_add_volatile_field(Archive *archive, const char *endpoint, const char *name);
Gap *archive_add_gap(Archive *archive, const char *method, const char *url, const char *reason);
void archive_add_note(Archive *archive, const char *format, ...) G_GNUC_PRINTF(2, 3);

bool archive_param_is_volatile(const Archive *archive, const char *endpoint, const char *name);
bool archive_field_is_volatile(const Archive *archive, const char *endpoint, const char *name);

/* Empty arrays that clear their elements. */
GArray *headers_new(void);
GArray *echoes_new(void);

/* Whether `name` is a token and `value` has no control character but the tab. */
bool header_is_well_formed(const char *name, const char *value);

/* Adds a copy of the header if it is safelisted and well-formed. */
void headers_add(GArray *headers, const char *name, const char *value);
void entry_add_header(Entry *entry, const char *name, const char *value);

/* The first value of a header, owned by the entry; NULL if there is none. */
const char *entry_header(const Entry *entry, const char *name);

/* NULL if `archive` is NULL or blank; else itself. */
const Archive *archive_recording(const Archive *archive);

/* The entry with is_page; NULL if there is none. */
const Entry *archive_page(const Archive *archive);

Run *run_new(void);
void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

/* `path` is a folder, its archive.json, or a pack. */
Archive *archive_open(const char *path, GError **error);

/* The same, but faster and with `runs` left empty: for serving, and never for writing again. */
Archive *archive_open_without_runs(const char *path, GError **error);

/* Where it is, for users: its pack, else its folder. The archive owns the text. */
const char *archive_location(const Archive *archive);

/* Reads every body and any carried build, and fails on the first that is damaged, or on Ctrl-C. */
bool archive_check_bodies(const Archive *archive, GError **error);

/* The decoded bytes of a body, checked against its hash. Any thread may call it. */
GBytes *archive_read_body(const Archive *archive, const char *hash, GError **error);

/* Lines (char *) on what makes this archive's results less sure: age, no build, no rating, the network, the notes. */
GPtrArray *archive_warnings(const Archive *archive, int64_t now_s);

/* The folder of this machine that has the recorded build, as far as its listing shows; NULL if there is none. The
 * caller frees it. */
char *archive_local_build(const Archive *archive);

/* `text` as one word for a shell; `otherwise` if it is NULL, or has a character that would make the line look like
 * another command. The caller frees it. */
char *archive_command_word(const char *text, const char *otherwise);

/* The commands to run next, quoted for a shell, for an archive where it now is. The caller frees them. `base` is the
 * recorded build if the user has named it; else NULL. */
char *archive_calibrate_command(const Archive *archive);
char *archive_compare_command(const Archive *archive, const char *base);
char *archive_serve_command(const Archive *archive);

/* Not if it was made from a HAR, which has no paint times. */
bool archive_can_calibrate(const Archive *archive);
