#include "model/core/names.h"

#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "model/core/array.h"
#include "model/core/map.h"

enum { FIRST_PART_BITS = 4, RECENT_IDS = 1 << 14 };

/* What lets several threads use one table. */
typedef struct {
    pthread_mutex_t lock;              /* to look in the map, or to add a name */
    _Atomic NameId recent[RECENT_IDS]; /* by hash: most names are found here, without the lock */
} NameSharing;

struct Names {
    Slice *parts[33 - FIRST_PART_BITS]; /* each twice as long as the last, so that none moves */
    _Atomic size_t count;
    Arena bytes;
    Map by_hash;
    NameSharing *sharing; /* may be NULL */
    bool holds_strings, trusts_hashes;
};

static unsigned part_of(NameId id)
{
    return 63U - FIRST_PART_BITS - (unsigned)__builtin_clzll(id + (1ULL << FIRST_PART_BITS));
}

static Slice *text_of(const Names *names, NameId id)
{
    unsigned part = part_of(id);
    return &names->parts[part][id - (((1ULL << part) - 1) << FIRST_PART_BITS)];
}

size_t names_count(const Names *names)
{
    return atomic_load_explicit(&names->count, memory_order_relaxed);
}

static NameId add(Names *names, Slice kept)
{
    NameId id = (NameId)names_count(names);
    unsigned part = part_of(id);
    if (!names->parts[part])
        names->parts[part] = xmalloc((size_t)1 << FIRST_PART_BITS << part, sizeof(Slice));
    *text_of(names, id) = kept;
    atomic_store_explicit(&names->count, (size_t)id + 1, memory_order_relaxed);
    return id;
}

Names *names_new(void)
{
    Names *names = xcalloc(1, sizeof *names);
    add(names, slice_of(""));
    return names;
}

Names *names_new_of_strings(void)
{
    Names *names = names_new();
    names->holds_strings = true;
    return names;
}

Names *names_new_shared(void)
{
    Names *names = names_new_of_strings();
    names->sharing = xcalloc(1, sizeof *names->sharing);
    pthread_mutex_init(&names->sharing->lock, NULL);
    return names;
}

Names *names_new_by_hash(void)
{
    Names *names = names_new();
    names->trusts_hashes = true;
    return names;
}

void names_free(Names *names)
{
    if (!names)
        return;
    if (names->sharing)
        pthread_mutex_destroy(&names->sharing->lock);
    for (size_t part = 0; part < COUNT_OF(names->parts); part++)
        free(names->parts[part]);
    arena_free(&names->bytes);
    map_free(&names->by_hash);
    free(names->sharing);
    free(names);
}

static NameId find_or_add(Names *names, Slice text, uint64_t hash)
{
    /* Different texts with one hash take the keys that follow it. */
    for (uint64_t key = hash;; key++) {
        uint32_t *id = map_slot(&names->by_hash, key);
        if (*id == NO_ID)
            return *id = add(names,
                             (Slice){arena_copy(&names->bytes, text.data, text.len), text.len});
        if (names->trusts_hashes || slice_equal(*text_of(names, *id), text))
            return *id;
    }
}

static NameId intern(Names *names, Slice text)
{
    uint64_t hash = map_hash_bytes(text.data, text.len, 0);
    if (!names->sharing)
        return find_or_add(names, text, hash);
    _Atomic NameId *recent = &names->sharing->recent[hash % RECENT_IDS];
    NameId id = atomic_load_explicit(recent, memory_order_acquire);
    if (slice_equal(*text_of(names, id), text))
        return id;
    pthread_mutex_lock(&names->sharing->lock);
    id = find_or_add(names, text, hash);
    pthread_mutex_unlock(&names->sharing->lock);
    atomic_store_explicit(recent, id, memory_order_release);
    return id;
}

NameId names_intern(Names *names, Slice text)
{
    if (text.len == 0)
        return 0;
    if (!names->holds_strings || !memchr(text.data, 0, text.len))
        return intern(names, text);
    Text string = {0};
    text_add_slice(&string, text);
    text_replace(&string, 0, '\0', '?');
    NameId id = intern(names, text_slice(&string));
    text_free(&string);
    return id;
}

const char *names_text(const Names *names, NameId id)
{
    return names_slice(names, id).data;
}

Slice names_slice(const Names *names, NameId id)
{
    assert(id < names_count(names));
    return *text_of(names, id);
}

int names_compare(const Names *names, NameId a, NameId b)
{
    return a == b ? 0 : strcmp(names_text(names, a), names_text(names, b));
}
