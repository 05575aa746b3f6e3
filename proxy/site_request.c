#include "proxy/site_request.h"

typedef struct {
    SiteRequest request;
    GStringChunk *strings;
} Copy;

char *site_request_url(const SiteRequest *request)
{
    return g_strconcat(request->scheme, "://", request->authority, request->path, NULL);
}

SiteRequest *site_request_copy(const SiteRequest *request)
{
    Copy *owner = g_memdup2(&(Copy){*request, g_string_chunk_new(256)}, sizeof(Copy));
    SiteRequest *copy = &owner->request;
    const char **texts[] = {&copy->method,     &copy->scheme,           &copy->authority,
                            &copy->path,       &copy->accept_encoding,  &copy->content_type,
                            &copy->fetch_dest, &copy->accept,           &copy->range,
                            &copy->origin,     &copy->preflight_method, &copy->preflight_headers};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = *texts[i] ? g_string_chunk_insert(owner->strings, *texts[i]) : NULL;
    if (request->body)
        copy->body = g_bytes_new(g_bytes_get_data(request->body, NULL), g_bytes_get_size(request->body));
    return copy;
}

void site_request_free(void *copy)
{
    Copy *owner = copy;
    g_bytes_unref(owner->request.body);
    g_string_chunk_free(owner->strings);
    g_free(owner);
}
