/* The server's end of TLS, between two buffers. It never touches a socket. */
#pragma once

#include "archives/network.h"

#include <event2/buffer.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct TlsServer TlsServer;
typedef struct Tls Tls;

/* `network`, which says what hosts share a certificate, must outlive the server. */
TlsServer *tls_server_new(const Network *network, GError **error);
void tls_server_free(TlsServer *server);
const char *tls_server_spki(const TlsServer *server);

/* As certs_add_authority. For before the first handshake. */
char *tls_server_add_authority(TlsServer *server, GError **error);

/* Reads ciphertext from `in` and appends it to `out`. `unnamed_host` stands in if the client asks for no name, as for
 * an address; it may be "". All three must outlive it. NULL if OpenSSL fails. */
Tls *tls_new(TlsServer *server, struct evbuffer *in, struct evbuffer *out, const char *unnamed_host);
void tls_free(Tls *tls);

typedef enum { TLS_FAILED = -1, TLS_WAITING, TLS_DONE } TlsStep;

/* Reads the ClientHello and answers nothing yet. When done, `*host` is the name asked for, which `tls` owns. */
TlsStep tls_read_hello(Tls *tls, const char **host);

/* After tls_read_hello: whether the client offered HTTP/2. Chrome does, except for a WebSocket. */
bool tls_offers_http2(const Tls *tls);

/* After the handshake. If not, it is HTTP/1.1: the recorded server's choice, or the client's only one. */
bool tls_chose_http2(const Tls *tls);

/* Goes on with the handshake, after tls_read_hello is done. Every handshake is a full one, as on a first visit. */
TlsStep tls_shake_hands(Tls *tls);

/* The number of plaintext bytes read; 0 if more input is needed, -1 at the end or on failure. */
ssize_t tls_read(Tls *tls, uint8_t *plain, size_t capacity);

/* Writes one record of at most 16 kB. */
bool tls_write(Tls *tls, const uint8_t *plain, size_t length);
