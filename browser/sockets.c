#include "browser/sockets.h"

struct Sockets {
    Load *load;
    bool keep_payloads;
};

Sockets *sockets_new(Load *load, bool keep_payloads)
{
    return g_memdup2(&(Sockets){load, keep_payloads}, sizeof(Sockets));
}

void sockets_free(Sockets *sockets)
{
    g_free(sockets);
}

void sockets_note_event(Sockets *sockets, const DevtoolsEvent *event)
{
    sockets->load->opened_web_socket |= devtools_event_is(event, "Network.webSocketCreated");
}
