#include "proxy/miss.h"

Miss *miss_new(const SiteRequest *request)
{
    Miss *miss = g_new0(Miss, 1);
    miss->method = g_strdup(request->method);
    miss->url = g_strconcat(request->scheme, "://", request->authority, request->path, NULL);
    return miss;
}

void miss_free(Miss *miss)
{
    if (!miss)
        return;
    char *texts[] = {miss->method,         miss->url,         miss->operation,
                     miss->nearest_method, miss->nearest_url, miss->difference};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_free(miss);
}
