#include "loaders/pgo/content.h"

#include <fcntl.h>
#include <sha2.h>
#include <string.h>
#include <unistd.h>

static void set_hash(const Loading *loading, SHA2_CTX *hash, bool is_unpacked)
{
    char hex[SHA256_DIGEST_STRING_LENGTH];
    Profile *profile = loading->input->profile;
    profile_set_fact(profile, &profile->sha256, SHA256End(hash, hex),
                     is_unpacked ? "the unpacked bytes" : "the file");
}

/* `content` may be NULL. False when it outgrows the limit. */
static bool consume(Source *source, SHA2_CTX *hash, Text *content)
{
    SHA256Init(hash);
    for (Slice bytes; (bytes = source_peek(source, 1)).len; source_skip(source, bytes.len)) {
        if (content && content->len + bytes.len > LARGEST_PROFILE)
            return false;
        SHA256Update(hash, (const uint8_t *)bytes.data, bytes.len);
        if (content)
            text_add_slice(content, bytes);
    }
    return true;
}

bool profile_read_content(const Loading *loading, Text *content, Error *error)
{
    SHA2_CTX hash;
    if (!consume(loading->source, &hash, content))
        return error_set(error, "larger than 1 GiB, which is the limit for a profile; split it");
    set_hash(loading, &hash, loading->origin->packed);
    return true;
}

/* Only if it starts with `magic`. Takes over the descriptor. */
static void hash_descriptor(const Loading *loading, int fd, const char *magic, bool is_unpacked)
{
    if (fd < 0)
        return;
    SHA2_CTX hash;
    Source source = source_from_fd(fd, loading->origin->path, NULL);
    if (slice_starts(source_peek(&source, strlen(magic)), magic) && consume(&source, &hash, NULL) &&
        source.state == SOURCE_ENDED)
        set_hash(loading, &hash, is_unpacked);
    source_close(&source);
    close(fd);
}

void profile_hash_origin(const Loading *loading)
{
    Error unused;
    if (loading->origin->repeatable)
        hash_descriptor(loading, origin_open(loading->origin, &unused), "",
                        loading->origin->packed);
}

void profile_adopt_container(const Loading *loading)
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
