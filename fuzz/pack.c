/* A pack. After a first byte of 't' comes a plain tar, which is compressed here so that changes to it get past zstd. */
#include "archives/pack/pack.h"

#include "archives/archive.h"
#include "support/fuzz.h"

#include <string.h>
#include <zstd.h>

static char *write_pack(FuzzInput input)
{
    if (fuzz_take_byte(&input) != 't')
        return fuzz_write("pack", input.data, input.size);
    size_t room = ZSTD_compressBound(input.size);
    g_autofree char *packed = g_malloc(room);
    return fuzz_write("pack", packed, ZSTD_compress(packed, room, input.data, input.size, 1));
}

static void load_each_file(const Pack *pack)
{
    g_autoptr(GPtrArray) names = pack_list(pack, "");
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *framed = g_strconcat("/", names->pdata[i], "/", NULL);
        REQUIRE(!strstr(framed, "/../") && !strstr(framed, "//"));
        g_autoptr(GError) error = NULL;
        g_autoptr(GBytes) bytes = pack_load(pack, names->pdata[i], &error);
        fuzz_require_outcome(bytes, error);
        REQUIRE(!bytes || (int64_t)g_bytes_get_size(bytes) == pack_size(pack, names->pdata[i]));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *path = write_pack((FuzzInput){data, size});
    g_autoptr(GError) error = NULL;
    g_autoptr(Archive) archive = archive_open(path, &error);
    fuzz_require_outcome(archive, error);
    if (archive) {
        load_each_file(archive->pack);
        bool is_whole = archive_check_bodies(archive, &error);
        fuzz_require_outcome(is_whole, error);
    }
    return 0;
}
