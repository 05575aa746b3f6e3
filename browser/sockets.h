/* The WebSockets of a load, gathered from DevTools' events into Load.sockets. */
#pragma once

#include "browser/devtools.h"
#include "browser/load.h"

typedef struct Sockets Sockets;

/* `load` must outlive it. */
Sockets *sockets_new(Load *load, bool keep_payloads);
void sockets_free(Sockets *sockets);

void sockets_note_event(Sockets *sockets, const DevtoolsEvent *event);
