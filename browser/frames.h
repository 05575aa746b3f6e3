/* The frames of WebSockets as Chrome's network stack saw them, read from its net log. DevTools' own events wait for the
 * page's thread, and tell of neither compressed sizes nor close frames. Times are on the clock of browser/wire.h. */
#pragma once

#include "base/json.h"

#include <stdbool.h>
#include <stdint.h>

enum { OPCODE_CONTINUATION = 0, OPCODE_TEXT = 1, OPCODE_BINARY = 2, OPCODE_CLOSE = 8 };

typedef struct {
    double at_us; /* of its header */
    bool from_client;
    int opcode;
    uint64_t payload_bytes;
    bool compressed;
} Frame;

typedef struct {
    double sent_us, answered_us; /* of the handshake; the second is NAN if no answer came */
    int status;
    /* Frame. The log names a frame's socket only by the millisecond in which it was made, so those of one millisecond
     * share this array. */
    GArray *frames;
} FramedSocket;

typedef struct FrameLog FrameLog;

FrameLog *frame_log_new(void);
void frame_log_free(FrameLog *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FrameLog, frame_log_free)

/* The events of one Tracing.dataCollected. */
void frame_log_add(FrameLog *log, const json_t *events);

/* The socket whose handshake had this sec-websocket-key, with its frames in order, owned by the log; or NULL. */
const FramedSocket *frame_log_find(const FrameLog *log, const char *key);
