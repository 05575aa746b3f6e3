#include "proxy/body_store.h"

#include "archives/body_stream.h"
#include "base/budget.h"
#include "base/interrupt.h"
#include "proxy/heap.h"
#include "proxy/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <openssl/evp.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    RESIDENT_BYTES = 44 << 20,
    MAPPED_BYTES = 4 << 20,    /* a body of this size is mapped, not read... */
    CROWDED_BYTES = 64 << 20,  /* ...and so is any, once responses keep this much from being freed */
    SLOW_COPY_BYTES = 2 << 20, /* copying and hashing this much takes some milliseconds */
    HEAVY_BYTES = 1 << 20,     /* encoding this much may take tens of megabytes */
    STREAMED_BYTES = 1 << 20,  /* a recorded body of this size is never in memory as a whole */
    CHUNK_BYTES = 64 * 1024,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_MD_CTX, EVP_MD_CTX_free)

struct BodyStore {
    int fd;
    gint heavy_requests;
    _Atomic uint64_t written_bytes;

    GMutex index_lock;
    GHashTable *bodies; /* key to Body */
    uint64_t end_bytes;

    /* A lock of its own, which a thread of low priority never holds. */
    GMutex memory_lock;
    GQueue recent; /* Body, the latest first */
    uint64_t resident_bytes;
};

static void body_free(Body *body)
{
    g_clear_pointer(&body->pauses, g_array_unref);
    g_bytes_unref(body->resident);
    g_free(body->key);
    g_free(body);
}

static bool fail_on_disk(GError **error)
{
    return error_set(error, "cannot keep bodies in %s: %s; make room there, or set TMPDIR", g_get_tmp_dir(),
                     g_strerror(errno));
}

BodyStore *body_store_new(GError **error)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "reprise-bodies-XXXXXX", NULL);
    int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0) {
        fail_on_disk(error);
        return NULL;
    }
    unlink(path);
    BodyStore *store = g_new0(BodyStore, 1);
    store->fd = fd;
    store->bodies = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)body_free);
    g_mutex_init(&store->index_lock);
    g_mutex_init(&store->memory_lock);
    return store;
}

void body_store_free(BodyStore *store)
{
    if (!store)
        return;
    close(store->fd);
    g_hash_table_unref(store->bodies);
    g_mutex_clear(&store->index_lock);
    g_mutex_clear(&store->memory_lock);
    g_free(store);
}

static Body *find(BodyStore *store, const char *key)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->index_lock);
    return g_hash_table_lookup(store->bodies, key);
}

/* An empty body with room to grow. The file is sparse, so room that stays unused costs nothing. */
static Body *reserve(BodyStore *store, uint64_t most_bytes)
{
    Body *body = g_new0(Body, 1);
    body->recency.data = body;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->index_lock);
    uint64_t page_bytes = (uint64_t)getpagesize();
    body->offset_bytes = (store->end_bytes + page_bytes - 1) / page_bytes * page_bytes;
    store->end_bytes = body->offset_bytes + most_bytes;
    return body;
}

/* Takes `body`, which was never published. Returns NULL. */
static Body *discard(BodyStore *store, Body *body)
{
    fallocate(store->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)body->offset_bytes,
              (off_t)body->size_bytes);
    store->written_bytes -= body->size_bytes;
    body_free(body);
    return NULL;
}

/* Takes `body`. Returns it, or its twin if that was there first. */
static Body *publish(BodyStore *store, Body *body)
{
    g_mutex_lock(&store->index_lock);
    Body *twin = g_hash_table_lookup(store->bodies, body->key);
    if (!twin)
        g_hash_table_insert(store->bodies, body->key, body);
    g_mutex_unlock(&store->index_lock);
    if (!twin)
        return body;
    discard(store, body);
    return twin;
}

static bool append(BodyStore *store, Body *body, const uint8_t *data, size_t size, GError **error)
{
    if (store->written_bytes + size > STORE_MAX_GB * 1000000000ULL)
        return error_set(error,
                         "the bodies that were asked for take over %d GB in %s; drop the largest with `reprise edit`",
                         STORE_MAX_GB, g_get_tmp_dir());
    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(store->fd, data + done, size - done, (off_t)(body->offset_bytes + body->size_bytes));
        if (written < 0)
            return fail_on_disk(error);
        done += (size_t)written;
        body->size_bytes += (size_t)written;
        store->written_bytes += (size_t)written;
    }
    return true;
}

static bool read_part(BodyStore *store, const Body *body, uint64_t from, uint8_t *data, size_t size, GError **error)
{
    return pread(store->fd, data, size, (off_t)(body->offset_bytes + from)) == (ssize_t)size || fail_on_disk(error);
}

static bool may_continue(const Job *job, bool must_yield, GError **error)
{
    if (!job->stop || !(must_yield || g_atomic_int_get(job->stop)))
        return interrupt_check(error);
    g_set_error_literal(error, REPRISE_ERROR, ERROR_INTERRUPTED, "stopped");
    return false;
}

/* OpenSSL's SHA-256 is several times as fast as GLib's, and a first request waits for it. */
static EVP_MD_CTX *digest_new(void)
{
    EVP_MD_CTX *digest = EVP_MD_CTX_new();
    EVP_DigestInit_ex(digest, EVP_sha256(), NULL);
    return digest;
}

static char *digest_finish(EVP_MD_CTX *digest)
{
    uint8_t hash[EVP_MAX_MD_SIZE];
    unsigned length = 0;
    EVP_DigestFinal_ex(digest, hash, &length);
    GString *key = g_string_new(NULL);
    for (unsigned i = 0; i < length; i++)
        g_string_append_printf(key, "%02x", hash[i]);
    return g_string_free(key, false);
}

/* Takes `hash`. */
static Body *publish_plain(BodyStore *store, Body *body, char *hash, Job *job)
{
    body->key = hash;
    job->was_slow |= body->size_bytes > SLOW_COPY_BYTES;
    return publish(store, body);
}

static Body *copy_file(BodyStore *store, const DistFile *file, int fd, uint64_t size_bytes, Job *job, GError **error)
{
    Body *body = reserve(store, size_bytes);
    g_autoptr(EVP_MD_CTX) digest = digest_new();
    while (body->size_bytes < size_bytes) {
        uint8_t chunk[CHUNK_BYTES];
        size_t size = MIN(sizeof chunk, size_bytes - body->size_bytes);
        if (!may_continue(job, false, error) || !dist_read_part(file, fd, chunk, size, error) ||
            !append(store, body, chunk, size, error))
            return discard(store, body);
        EVP_DigestUpdate(digest, chunk, size);
    }
    return publish_plain(store, body, digest_finish(digest), job);
}

Body *body_store_add_file(BodyStore *store, const DistFile *file, Job *job, GError **error)
{
    uint64_t size_bytes;
    int fd = dist_open_file(file, &size_bytes, error);
    if (fd < 0)
        return NULL;
    Body *body = copy_file(store, file, fd, size_bytes, job, error);
    close(fd);
    return body;
}

Body *body_store_add_bytes(BodyStore *store, GBytes *bytes, Job *job, GError **error)
{
    size_t size;
    const uint8_t *data = g_bytes_get_data(bytes, &size);
    Body *body = reserve(store, size);
    if (!append(store, body, data, size, error))
        return discard(store, body);
    g_autoptr(EVP_MD_CTX) digest = digest_new();
    EVP_DigestUpdate(digest, data, size);
    return publish_plain(store, body, digest_finish(digest), job);
}

typedef struct {
    BodyStore *store;
    Body *body;
    EVP_MD_CTX *digest;
    const Job *job;
    GError *error;
} Inflow;

static bool take_piece(void *data, const uint8_t *bytes, size_t size)
{
    Inflow *inflow = data;
    EVP_DigestUpdate(inflow->digest, bytes, size);
    return may_continue(inflow->job, false, &inflow->error) &&
           append(inflow->store, inflow->body, bytes, size, &inflow->error);
}

/* NULL with no error if the archive cannot give it in this way. */
static Body *stream_recorded(BodyStore *store, const Archive *archive, const Entry *entry, Job *job, GError **error)
{
    g_autoptr(EVP_MD_CTX) digest = digest_new();
    Inflow inflow = {store, reserve(store, entry->body_bytes), digest, job, NULL};
    bool is_whole = archive_stream_body(archive, entry->body, entry->body_bytes, take_piece, &inflow);
    g_autofree char *hash = digest_finish(digest);
    if (is_whole && g_str_equal(hash, entry->body))
        return publish_plain(store, inflow.body, g_steal_pointer(&hash), job);
    if (inflow.error)
        g_propagate_error(error, inflow.error);
    return discard(store, inflow.body);
}

Body *body_store_add_recorded(BodyStore *store, const Archive *archive, const Entry *entry, Job *job, GError **error)
{
    g_autoptr(GError) failure = NULL;
    Body *body = find(store, entry->body);
    if (!body && entry->body_bytes >= STREAMED_BYTES)
        body = stream_recorded(store, archive, entry, job, &failure);
    if (failure) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    g_autoptr(GBytes) bytes = body ? NULL : archive_read_body(archive, entry->body, error);
    return bytes ? body_store_add_bytes(store, bytes, job, error) : body;
}

static char *encoded_key(const Body *plain, Codec codec, const GArray *pauses)
{
    GString *key = g_string_new(plain->key);
    g_string_append_printf(key, " %d %d", codec.encoding, codec.level);
    for (guint i = 0; pauses && i < pauses->len; i++) {
        const Pause *pause = &g_array_index(pauses, Pause, i);
        g_string_append_printf(key, " %" PRIu64 "@%a", pause->offset_bytes, pause->at_ms);
    }
    return g_string_free(key, false);
}

typedef struct {
    BodyStore *store;
    const Body *plain;
    Body *encoded;
    Encoder *encoder;
    const Job *job;
    uint64_t done_bytes;
} Pass;

static bool encode_until(Pass *pass, uint64_t end_bytes, EncoderStep last_step, GError **error)
{
    g_autoptr(GByteArray) output = g_byte_array_new();
    do {
        uint8_t chunk[CHUNK_BYTES];
        size_t size = MIN(sizeof chunk, end_bytes - pass->done_bytes);
        bool must_yield = pass->plain->size_bytes >= HEAVY_BYTES && g_atomic_int_get(&pass->store->heavy_requests);
        if (!may_continue(pass->job, must_yield, error) ||
            !read_part(pass->store, pass->plain, pass->done_bytes, chunk, size, error))
            return false;
        pass->done_bytes += size;
        g_byte_array_set_size(output, 0);
        encoder_write(pass->encoder, chunk, size, pass->done_bytes == end_bytes ? last_step : ENCODER_MORE, output);
        if (!append(pass->store, pass->encoded, output->data, output->len, error))
            return false;
    } while (pass->done_bytes < end_bytes);
    return true;
}

static Body *encode(BodyStore *store, const Body *plain, Codec codec, const GArray *pauses, const Job *job,
                    GError **error)
{
    guint pause_count = pauses ? pauses->len : 0;
    if (!budget_has_memory(encoder_most_bytes(codec, plain->size_bytes))) {
        error_set(error, "there is no memory to compress a body of %.0f MB; raise ulimit -v",
                  (double)plain->size_bytes / 1e6);
        return NULL;
    }
    Body *body = reserve(store, plain->size_bytes * 2 + (pause_count + 1ULL) * 64);
    body->pauses = g_array_new(false, false, sizeof(Pause));
    g_autoptr(Encoder) encoder = encoder_new(codec, plain->size_bytes);
    Pass pass = {store, plain, body, encoder, job, 0};
    for (guint i = 0; i < pause_count; i++) {
        Pause pause = g_array_index(pauses, Pause, i);
        uint64_t end_bytes = MIN(pause.offset_bytes, plain->size_bytes);
        if (end_bytes > pass.done_bytes && !encode_until(&pass, end_bytes, ENCODER_FLUSH, error))
            return discard(store, body);
        pause.offset_bytes = body->size_bytes;
        g_array_append_val(body->pauses, pause);
    }
    return encode_until(&pass, plain->size_bytes, ENCODER_FINISH, error) ? body : discard(store, body);
}

Body *body_store_encode(BodyStore *store, const Body *plain, Codec codec, const GArray *pauses, Job *job,
                        GError **error)
{
    g_autofree char *key = encoded_key(plain, codec, pauses);
    Body *body = find(store, key);
    if (body)
        return body;
    job->was_slow = true;
    int heavy = !job->stop && plain->size_bytes >= HEAVY_BYTES;
    g_atomic_int_add(&store->heavy_requests, heavy);
    body = encode(store, plain, codec, pauses, job, error);
    g_atomic_int_add(&store->heavy_requests, -heavy);
    if (!body)
        return NULL;
    body->key = g_steal_pointer(&key);
    return publish(store, body);
}

static GBytes *load(BodyStore *store, const Body *body, GError **error)
{
    size_t size = body->size_bytes;
    bool is_read = size < (heap_held_bytes() < CROWDED_BYTES ? MAPPED_BYTES : (size_t)getpagesize());
    g_autofree uint8_t *data = is_read ? g_try_malloc(size + 1) : NULL;
    if (data)
        return read_part(store, body, 0, data, size, error) ? heap_count(g_bytes_new_take(g_steal_pointer(&data), size))
                                                            : NULL;
    return mapping_new(store->fd, body->offset_bytes, size, error);
}

static void make_room(BodyStore *store, uint64_t size_bytes)
{
    while (store->recent.tail && store->resident_bytes + size_bytes > RESIDENT_BYTES) {
        Body *oldest = g_queue_pop_tail_link(&store->recent)->data;
        store->resident_bytes -= oldest->size_bytes;
        g_clear_pointer(&oldest->resident, g_bytes_unref);
    }
}

GBytes *body_store_read(BodyStore *store, Body *body, GError **error)
{
    /* It would push all others out, and stay. */
    if (body->size_bytes > RESIDENT_BYTES)
        return load(store, body, error);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->memory_lock);
    if (body->resident) {
        g_queue_unlink(&store->recent, &body->recency);
    } else {
        make_room(store, body->size_bytes);
        body->resident = load(store, body, error);
        if (!body->resident)
            return NULL;
        store->resident_bytes += body->size_bytes;
    }
    g_queue_push_head_link(&store->recent, &body->recency);
    return g_bytes_ref(body->resident);
}
