#include "browser/wire.h"

#include <math.h>

static GArray *new_chunks(void)
{
    return g_array_new(FALSE, FALSE, sizeof(WireChunk));
}

static void free_connection(void *data)
{
    WireConnection *connection = data;
    g_free(connection->origin);
    g_array_unref(connection->reads);
    g_array_unref(connection->records);
    g_free(connection);
}

static void free_request(void *data)
{
    WireRequest *request = data;
    g_free(request->method);
    g_free(request->url);
    g_array_unref(request->priorities);
    g_array_unref(request->data);
    g_array_unref(request->encoded);
    g_array_unref(request->decoded);
    g_free(request);
}

WireLog *wire_log_new(void)
{
    WireLog *log = g_new(WireLog, 1);
    log->connections = g_ptr_array_new_with_free_func(free_connection);
    log->requests = g_ptr_array_new_with_free_func(free_request);
    return log;
}

WireConnection *wire_log_add_connection(WireLog *log)
{
    WireConnection *connection = g_new(WireConnection, 1);
    *connection = (WireConnection){.dns_us = NAN,
                                   .connect_start_us = NAN,
                                   .connect_end_us = NAN,
                                   .hello_us = NAN,
                                   .verify_us = NAN,
                                   .secure_us = NAN,
                                   .tls_version = NAN,
                                   .settings_trip_us = NAN,
                                   .reads = new_chunks(),
                                   .records = new_chunks()};
    g_ptr_array_add(log->connections, connection);
    return connection;
}

WireRequest *wire_log_add_request(WireLog *log, const char *method, const char *url)
{
    WireRequest *request = g_new(WireRequest, 1);
    *request = (WireRequest){.method = g_strdup(method),
                             .url = g_strdup(url),
                             .sent_us = NAN,
                             .headers_us = NAN,
                             .hints_us = NAN,
                             .priorities = g_array_new(FALSE, FALSE, sizeof(WirePriority)),
                             .data = new_chunks(),
                             .encoded = new_chunks(),
                             .decoded = new_chunks()};
    g_ptr_array_add(log->requests, request);
    return request;
}

void wire_log_free(WireLog *log)
{
    if (!log)
        return;
    g_ptr_array_unref(log->connections);
    g_ptr_array_unref(log->requests);
    g_free(log);
}
