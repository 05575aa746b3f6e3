#include "proxy/tls.h"

#include "certs/certs.h"
#include "proxy/limits.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <string.h>

enum { SERVER_NAME_HEADER_BYTES = 5, LIST_LENGTH_BYTES = 2 };

struct TlsServer {
    const Network *network;
    Certs *certs;
    SSL_CTX *context;
    BIO_METHOD *buffers;
    GHashTable *certificates; /* host -> X509 * */
};

struct Tls {
    TlsServer *server;
    SSL *ssl;
    struct evbuffer *in, *out;
    const char *unnamed_host;
    char *host; /* NULL until the ClientHello is read */
    bool offers_http2;
};

static int read_buffer(BIO *bio, char *data, int capacity)
{
    const Tls *tls = BIO_get_data(bio);
    int length = evbuffer_remove(tls->in, data, (size_t)capacity);
    BIO_clear_retry_flags(bio);
    if (length > 0)
        return length;
    BIO_set_retry_read(bio);
    return -1;
}

static int write_buffer(BIO *bio, const char *data, int length)
{
    const Tls *tls = BIO_get_data(bio);
    return evbuffer_add(tls->out, data, (size_t)length) == 0 ? length : -1;
}

static long control_buffer(G_GNUC_UNUSED BIO *bio, int command, G_GNUC_UNUSED long number, G_GNUC_UNUSED void *pointer)
{
    return command == BIO_CTRL_FLUSH;
}

static char *requested_host(SSL *ssl, const char *otherwise)
{
    const unsigned char *extension = NULL;
    size_t length = 0;
    if (!SSL_client_hello_get0_ext(ssl, TLSEXT_TYPE_server_name, &extension, &length) ||
        length < SERVER_NAME_HEADER_BYTES || length > SERVER_NAME_HEADER_BYTES + LIMIT_HOST_BYTES)
        return g_strdup(otherwise);
    g_autofree char *name =
        g_strndup((const char *)extension + SERVER_NAME_HEADER_BYTES, length - SERVER_NAME_HEADER_BYTES);
    return g_ascii_strdown(name, -1);
}

static bool find_protocol(const char *wanted, const unsigned char *offered, size_t length, const unsigned char **chosen)
{
    for (size_t at = 0; at < length && at + offered[at] < length; at += offered[at] + 1U) {
        *chosen = offered + at + 1;
        if (offered[at] == strlen(wanted) && memcmp(*chosen, wanted, offered[at]) == 0)
            return true;
    }
    return false;
}

static bool hello_offers_http2(SSL *ssl)
{
    const unsigned char *list = NULL, *chosen = NULL;
    size_t length = 0;
    return SSL_client_hello_get0_ext(ssl, TLSEXT_TYPE_application_layer_protocol_negotiation, &list, &length) &&
           length > LIST_LENGTH_BYTES &&
           find_protocol("h2", list + LIST_LENGTH_BYTES, length - LIST_LENGTH_BYTES, &chosen);
}

static X509 *certificate_for(TlsServer *server, const char *host, const HostGroup *group)
{
    X509 *certificate = g_hash_table_lookup(server->certificates, host);
    if (certificate)
        return certificate;
    const char *alone = *host ? host : "127.0.0.1";
    certificate = group ? certs_issue(server->certs, (const char *const *)group->hosts->pdata, group->hosts->len)
                        : certs_issue(server->certs, &alone, 1);
    if (g_hash_table_size(server->certificates) == LIMIT_CERTIFICATES)
        g_hash_table_remove_all(server->certificates);
    g_hash_table_insert(server->certificates, g_strdup(host), certificate);
    return certificate;
}

/* Pauses the first time: the link model needs the host, to know how long the ClientHello takes to arrive. */
static int on_hello(SSL *ssl, int *alert, G_GNUC_UNUSED void *data)
{
    Tls *tls = SSL_get_app_data(ssl);
    if (!tls->host) {
        tls->host = requested_host(ssl, tls->unnamed_host);
        tls->offers_http2 = hello_offers_http2(ssl);
        return SSL_CLIENT_HELLO_RETRY;
    }
    const HostGroup *group = network_find_group(tls->server->network, tls->host);
    if (group && group->tls_version.value < 1.25)
        SSL_set_max_proto_version(ssl, TLS1_2_VERSION);
    X509 *certificate = certificate_for(tls->server, tls->host, group);
    *alert = SSL_AD_INTERNAL_ERROR;
    return certificate && SSL_use_cert_and_key(ssl, certificate, certs_key(tls->server->certs), NULL, 1)
               ? SSL_CLIENT_HELLO_SUCCESS
               : SSL_CLIENT_HELLO_ERROR;
}

static int choose_protocol(SSL *ssl, const unsigned char **chosen, unsigned char *chosen_length,
                           const unsigned char *offered, unsigned offered_length, G_GNUC_UNUSED void *data)
{
    const Tls *tls = SSL_get_app_data(ssl);
    const HostGroup *group = network_find_group(tls->server->network, tls->host);
    bool older = group && host_group_speaks(group, "http/1.1");
    const char *const preferred[] = {older ? "http/1.1" : "h2", older ? "h2" : "http/1.1"};
    for (size_t i = 0; i < G_N_ELEMENTS(preferred); i++) {
        *chosen_length = (unsigned char)strlen(preferred[i]);
        if (find_protocol(preferred[i], offered, offered_length, chosen))
            return SSL_TLSEXT_ERR_OK;
    }
    return SSL_TLSEXT_ERR_NOACK;
}

static bool configure(TlsServer *server)
{
    SSL_CTX *context = server->context;
    SSL_CTX_set_options(context, SSL_OP_NO_TICKET | SSL_OP_CIPHER_SERVER_PREFERENCE | SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_client_hello_cb(context, on_hello, NULL);
    SSL_CTX_set_alpn_select_cb(context, choose_protocol, NULL);
    return SSL_CTX_set_num_tickets(context, 0) && SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) &&
           SSL_CTX_set_ciphersuites(context,
                                    "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256") &&
           SSL_CTX_set_cipher_list(context, "ECDHE-ECDSA-AES128-GCM-SHA256:ECDHE+AESGCM:ECDHE+CHACHA20") &&
           BIO_meth_set_read(server->buffers, read_buffer) && BIO_meth_set_write(server->buffers, write_buffer) &&
           BIO_meth_set_ctrl(server->buffers, control_buffer);
}

TlsServer *tls_server_new(const Network *network, GError **error)
{
    Certs *certs = certs_new(error);
    if (!certs)
        return NULL;
    TlsServer *server = g_new(TlsServer, 1);
    *server =
        (TlsServer){network, certs, SSL_CTX_new(TLS_server_method()), BIO_meth_new(BIO_TYPE_SOURCE_SINK, "buffers"),
                    g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)X509_free)};
    if (server->context && server->buffers && configure(server))
        return server;
    error_set(error, "OpenSSL cannot set up a server: %s", ERR_error_string(ERR_get_error(), NULL));
    tls_server_free(server);
    return NULL;
}

void tls_server_free(TlsServer *server)
{
    if (!server)
        return;
    g_hash_table_unref(server->certificates);
    BIO_meth_free(server->buffers);
    SSL_CTX_free(server->context);
    certs_free(server->certs);
    g_free(server);
}

const char *tls_server_spki(const TlsServer *server)
{
    return certs_spki(server->certs);
}

char *tls_server_add_authority(TlsServer *server, GError **error)
{
    return certs_add_authority(server->certs, error);
}

Tls *tls_new(TlsServer *server, struct evbuffer *in, struct evbuffer *out, const char *unnamed_host)
{
    Tls *tls = g_new(Tls, 1);
    *tls = (Tls){server, SSL_new(server->context), in, out, unnamed_host, NULL, false};
    BIO *bio = tls->ssl ? BIO_new(server->buffers) : NULL;
    if (!bio) {
        tls_free(tls);
        return NULL;
    }
    BIO_set_data(bio, tls);
    BIO_set_init(bio, 1);
    SSL_set_bio(tls->ssl, bio, bio);
    SSL_set_app_data(tls->ssl, tls);
    SSL_set_accept_state(tls->ssl);
    return tls;
}

void tls_free(Tls *tls)
{
    if (!tls)
        return;
    SSL_free(tls->ssl);
    g_free(tls->host);
    g_free(tls);
}

/* OpenSSL's errors are kept for each thread, so one connection's must not be left for the next to find. */
static TlsStep step_of(const Tls *tls, int result)
{
    if (result > 0)
        return TLS_DONE;
    int reason = SSL_get_error(tls->ssl, result);
    if (reason == SSL_ERROR_WANT_READ || reason == SSL_ERROR_WANT_CLIENT_HELLO_CB)
        return TLS_WAITING;
    ERR_clear_error();
    return TLS_FAILED;
}

TlsStep tls_read_hello(Tls *tls, const char **host)
{
    TlsStep step = tls_shake_hands(tls);
    *host = tls->host;
    return tls->host ? TLS_DONE : step;
}

bool tls_offers_http2(const Tls *tls)
{
    return tls->offers_http2;
}

bool tls_chose_http2(const Tls *tls)
{
    const unsigned char *chosen = NULL;
    unsigned length = 0;
    SSL_get0_alpn_selected(tls->ssl, &chosen, &length);
    return length == strlen("h2");
}

TlsStep tls_shake_hands(Tls *tls)
{
    return step_of(tls, SSL_do_handshake(tls->ssl));
}

ssize_t tls_read(Tls *tls, uint8_t *plain, size_t capacity)
{
    int length = SSL_read(tls->ssl, plain, (int)capacity);
    return length > 0 ? length : step_of(tls, length) == TLS_WAITING ? 0 : -1;
}

bool tls_write(Tls *tls, const uint8_t *plain, size_t length)
{
    return step_of(tls, SSL_write(tls->ssl, plain, (int)length)) == TLS_DONE;
}
