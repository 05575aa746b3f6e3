/* A HAR's bytes, plain, gzipped or zipped: read, decoded, and made into an archive. */
#include "archives/har/har.h"

#include "archives/fields.h"
#include "base/url.h"
#include "harness/import/decoding.h"
#include "recorder/import.h"
#include "support/fuzz.h"

static void check_entry(const HarEntry *entry)
{
    g_autoptr(GUri) uri = url_parse(entry->url);
    REQUIRE(uri && text_is_token(entry->method) && entry->type);
    REQUIRE(entry->status == 0 || (entry->status >= 100 && entry->status <= 999));
    REQUIRE(entry->body || entry->lack);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Har) har = har_read_bytes(data, size, &error);
    fuzz_require_outcome(har, error);
    if (!har || !decoding_undo(har, NULL))
        return 0;
    REQUIRE(har->entries->len);
    for (guint i = 0; i < har->entries->len; i++)
        check_entry(har->entries->pdata[i]);
    /* The writer reads its archive back, so this fails if a HAR can put into one what an archive must not hold. */
    g_autofree char *out = fuzz_path("imported");
    g_autoptr(Archive) archive = import_har(har, &(ImportOptions){.out = out}, NULL);
    REQUIRE(archive);
    return 0;
}
