#include "loaders/io/read_ahead.h"

#include "model/core/array.h"
#include "model/core/threads.h"

/* The maker rests until half of the slots are free, so that it is seldom woken. */
enum { SLOT_COUNT = 32, MOST_BYTES_AHEAD = 2 << 20 };

typedef struct {
    Text piece;
    bool made;
} ReadAheadSlot;

struct ReadAhead {
    PieceMaker make;
    const void *context;
    size_t count;
    Text scratch;
    bool has_thread;
    pthread_t thread;

    pthread_mutex_t lock; /* of all below */
    pthread_cond_t changed;
    size_t made, taken, bytes_ahead;
    bool stopping;
    ReadAheadSlot slots[SLOT_COUNT];
    ARRAY(Text) spare;
};

static bool is_full(const ReadAhead *ahead, size_t divisor)
{
    return ahead->made - ahead->taken >= SLOT_COUNT / divisor ||
           ahead->bytes_ahead >= MOST_BYTES_AHEAD / divisor;
}

static void *make_all(void *context)
{
    ReadAhead *ahead = context;
    pthread_mutex_lock(&ahead->lock);
    while (ahead->made < ahead->count && !ahead->stopping) {
        if (is_full(ahead, 1)) {
            pthread_cond_wait(&ahead->changed, &ahead->lock);
            continue;
        }
        ReadAheadSlot slot = {.piece = ahead->spare.count ? ahead->spare.items[--ahead->spare.count]
                                                          : (Text){0}};
        size_t number = ahead->made;
        pthread_mutex_unlock(&ahead->lock);
        slot.made = ahead->make(ahead->context, number, &slot.piece, &ahead->scratch);
        pthread_mutex_lock(&ahead->lock);
        ahead->slots[ahead->made++ % SLOT_COUNT] = slot;
        ahead->bytes_ahead += slot.piece.len;
        pthread_cond_signal(&ahead->changed);
    }
    pthread_mutex_unlock(&ahead->lock);
    return NULL;
}

ReadAhead *read_ahead_start(PieceMaker make, const void *context, size_t count, bool beside)
{
    ReadAhead *ahead = xcalloc(1, sizeof *ahead);
    *ahead = (ReadAhead){.make = make, .context = context, .count = count};
    pthread_mutex_init(&ahead->lock, NULL);
    pthread_cond_init(&ahead->changed, NULL);
    ahead->has_thread = beside && threads_start(&ahead->thread, make_all, ahead);
    return ahead;
}

bool read_ahead_take(ReadAhead *ahead, Text *piece)
{
    if (!ahead->has_thread)
        return ahead->make(ahead->context, ahead->taken++, piece, &ahead->scratch);
    pthread_mutex_lock(&ahead->lock);
    while (ahead->taken == ahead->made)
        pthread_cond_wait(&ahead->changed, &ahead->lock);
    ReadAheadSlot slot = ahead->slots[ahead->taken++ % SLOT_COUNT];
    ahead->bytes_ahead -= slot.piece.len;
    ARRAY_PUSH(ahead->spare, *piece);
    if (!is_full(ahead, 2))
        pthread_cond_signal(&ahead->changed);
    pthread_mutex_unlock(&ahead->lock);
    *piece = slot.piece;
    return slot.made;
}

void read_ahead_stop(ReadAhead *ahead)
{
    if (!ahead)
        return;
    pthread_mutex_lock(&ahead->lock);
    ahead->stopping = true;
    pthread_cond_signal(&ahead->changed);
    pthread_mutex_unlock(&ahead->lock);
    if (ahead->has_thread)
        pthread_join(ahead->thread, NULL);
    for (; ahead->taken < ahead->made; ahead->taken++)
        text_free(&ahead->slots[ahead->taken % SLOT_COUNT].piece);
    for (size_t i = 0; i < ahead->spare.count; i++)
        text_free(&ahead->spare.items[i]);
    ARRAY_FREE(ahead->spare);
    text_free(&ahead->scratch);
    pthread_cond_destroy(&ahead->changed);
    pthread_mutex_destroy(&ahead->lock);
    free(ahead);
}
