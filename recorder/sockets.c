#include "recorder/sockets.h"

bool sockets_add(Archive *archive, const EntrySource *source, G_GNUC_UNUSED bool *redacted,
                 G_GNUC_UNUSED GError **error)
{
    if (source->capture->bodies->opened_web_socket)
        archive_add_note(archive, "the page opens a WebSocket, which a replay does not reproduce; if the LCP waits for "
                                  "its messages, do not rely on a replay's times");
    return true;
}
