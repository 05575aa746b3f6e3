/* Where the server listens. */
#pragma once

#include "base/error.h"

#include <netinet/in.h>

typedef struct {
    char host[INET6_ADDRSTRLEN]; /* in its shortest form, without brackets; "" is 127.0.0.1 */
    int port;                    /* 0: any */
} ListenAddress;

/* Reads an IP address or "localhost", with or without a port. It looks up no name. */
bool listener_parse(const char *text, ListenAddress *address, GError **error);

/* Whether only this machine can reach it. */
bool listener_is_private(const ListenAddress *address);

/* HOST:PORT, as in a URL. The second is where a client on this machine connects, which a wildcard is not. The caller
 * frees them. */
char *listener_authority(const ListenAddress *address);
char *listener_local_authority(const ListenAddress *address);

/* A socket that listens and does not block, and its port; or -1. The caller closes it. */
int listener_open(const ListenAddress *address, int *port, GError **error);
