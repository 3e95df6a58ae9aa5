#include "loaders/pgo/content.h"
#include "loaders/pgo/symbols.h"

#include <fcntl.h>
#include <pthread.h>
#include <sha2.h>
#include <string.h>
#include <unistd.h>

static void set_hash(const Loading *loading, SHA2_CTX *hash, bool is_unpacked)
{
    char hex[SHA256_DIGEST_STRING_LENGTH];
    Profile *profile = loading->input->profile;
    const Origin *origin = loading->origin;
    const uint64_t place[] = {origin->seen.st_dev, origin->seen.st_ino, origin->ordinal};
    if (origin->repeatable && origin->spool < 0)
        profile->file = map_hash_bytes(place, sizeof place, 0);
    profile_set_fact(profile, &profile->sha256, SHA256End(hash, hex),
                     is_unpacked ? "the unpacked bytes" : "the file");
}

typedef struct {
    Slice content;
    SHA2_CTX hash;
} Hashing;

static void *hash_content(void *context)
{
    Hashing *hashing = context;
    SHA256Init(&hashing->hash);
    SHA256Update(&hashing->hash, (const uint8_t *)hashing->content.data, hashing->content.len);
    return NULL;
}

static bool read_whole(Source *source, Text *content, Error *error)
{
    for (Slice bytes; (bytes = source_peek(source, 1)).len; source_skip(source, bytes.len)) {
        if (content->len + bytes.len > LARGEST_PROFILE)
            return error_set(error,
                             "larger than 1 GiB, which is the limit for a profile; split it");
        text_add_slice(content, bytes);
    }
    return true;
}

/* Hashing takes half as long as parsing, so it runs beside it. */
bool content_parse(const Loading *loading, ContentParser parse, void *context, Error *error)
{
    Text content = {0};
    bool ok = read_whole(loading->source, &content, error);
    if (ok) {
        Hashing hashing = {.content = text_slice(&content)};
        pthread_t thread;
        bool runs_beside = pthread_create(&thread, NULL, hash_content, &hashing) == 0;
        ok = parse(context, text_slice(&content), error);
        if (runs_beside)
            pthread_join(thread, NULL);
        else
            hash_content(&hashing);
        set_hash(loading, &hashing.hash, loading->origin->packed);
    }
    if (loading->input->profile->form == FORM_MIBC)
        profile_symbols_keep(loading->input->profile, &content);
    text_free(&content);
    return ok;
}

static bool hash_source(Source *source, SHA2_CTX *hash)
{
    SHA256Init(hash);
    for (Slice bytes; (bytes = source_peek(source, 1)).len; source_skip(source, bytes.len))
        SHA256Update(hash, (const uint8_t *)bytes.data, bytes.len);
    return source->state == SOURCE_ENDED;
}

/* Only if it starts with `magic`. Takes over the descriptor. */
static void hash_descriptor(const Loading *loading, int fd, const char *magic, bool is_unpacked)
{
    if (fd < 0)
        return;
    SHA2_CTX hash;
    Source source = source_from_fd(fd, loading->origin->path, NULL);
    if (slice_starts(source_peek(&source, strlen(magic)), magic) && hash_source(&source, &hash))
        set_hash(loading, &hash, is_unpacked);
    source_close(&source);
    close(fd);
}

void content_hash_origin(const Loading *loading)
{
    Error unused;
    if (loading->origin->repeatable)
        hash_descriptor(loading, origin_open(loading->origin, &unused), "",
                        loading->origin->packed);
}

void content_adopt_container(const Loading *loading)
{
    const Origin *origin = loading->origin;
    Input *input = loading->input;
    Slice member = slice_from(slice_of(input->name), strlen(origin->path) + 1);
    if (origin->ordinal || !slice_ends(member, ".dll") || slice_find(member, ":") < member.len)
        return;
    input->name = input->path;
    if (origin->repeatable && origin->spool < 0)
        hash_descriptor(loading, open(origin->path, O_RDONLY | O_CLOEXEC), "PK", false);
}
