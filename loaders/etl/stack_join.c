#include "loaders/etl/stack_join.h"

#include "loaders/etl/kernel_events.h"

/* Windows walks no further. */
enum { FRAME_LIMIT = 192, SYSTEM_PID = 4 };

/* A piece is a number, with these in its low bits. The number is a fragment's or a promise's. */
typedef enum { PIECE_NONE, PIECE_KERNEL_HALF, PIECE_KERNEL_WHOLE, PIECE_USER } PieceRole;
enum { PIECE_ROLE = 3, PIECE_IS_PROMISE = 4, PIECE_SHIFT = 3 };

typedef struct {
    const uint64_t *frames;
    size_t count;
} Fragment;

typedef struct {
    Fragment address, kernel, user;
    bool awaits_user;
} StackPieces;

StackJoin stack_join_begin(unsigned pointer_size)
{
    StackJoin join = {.kernel_from = pointer_size == 8 ? 0xFFFF000000000000U : 0x80000000U,
                      .fragments = names_new()};
    ARRAY_PUSH(join.addresses, 0);
    return join;
}

static uint32_t owner_id(uint32_t tid, const EtlEvent *event)
{
    return tid ? tid : NO_ID - 1 - event->cpu;
}

static NameId intern_frames(Names *fragments, const uint64_t *frames, size_t count)
{
    return names_intern(fragments, (Slice){(const char *)frames, count * sizeof *frames});
}

static NameId read_fragment(StackJoin *join, Cursor frames, unsigned pointer_size)
{
    join->scratch.count = 0;
    while (cursor_left(&frames) >= pointer_size)
        ARRAY_PUSH(join->scratch, pointer_size == 8 ? cursor_u64(&frames) : cursor_u32(&frames));
    return intern_frames(join->fragments, join->scratch.items, join->scratch.count);
}

/* Of two pieces for one half, the first to arrive counts. */
static void attach(StackJoin *join, size_t index, uint32_t piece)
{
    StackOwner *owner = &join->owners.items[index];
    uint32_t *half = (piece & PIECE_ROLE) == PIECE_USER ? &owner->user : &owner->kernel;
    *half = *half ? *half : piece;
}

static void attach_whole(StackJoin *join, size_t owner, Cursor frames, unsigned pointer_size)
{
    attach(join, owner, read_fragment(join, frames, pointer_size) << PIECE_SHIFT | PIECE_USER);
}

void stack_join_follow_runtime(StackJoin *join, const EtlRecord *record, uint32_t owner)
{
    enum { CLR_STACK_WALK = 82 };
    uint32_t *last = map_slot(&join->last_owner_by_thread, record->tid);
    Cursor frames = record->payload;
    if (record->id == CLR_STACK_WALK && *last != NO_ID && cursor_take(&frames, 2 + 2 + 4))
        attach_whole(join, *last, frames, record->pointer_size);
    *last = owner;
}

static uint32_t address_id(StackJoin *join, uint64_t address)
{
    uint32_t *id = map_slot(&join->address_ids, address);
    if (*id == NO_ID) {
        *id = (uint32_t)join->addresses.count;
        ARRAY_PUSH(join->addresses, address);
    }
    return *id;
}

void stack_join_add_owner(StackJoin *join, const EtlEvent *event, uint32_t tid, uint64_t address)
{
    size_t owner = join->owners.count;
    ARRAY_PUSH(join->owners, (StackOwner){event->record.ticks, owner_id(tid, event),
                                          .address = address ? address_id(join, address) : 0});
    if (!event->record.items.len)
        return;
    Cursor wide = record_item(&event->record, ITEM_STACK_64);
    Cursor frames = wide.failed ? record_item(&event->record, ITEM_STACK_32) : wide;
    if (cursor_take(&frames, 8)) /* an id to match with */
        attach_whole(join, owner, frames, wide.failed ? 4 : 8);
}

/* Nearly every stack closely follows its owner, so the search widens from the end. */
static size_t first_owner_at(const StackJoin *join, int64_t ticks)
{
    const StackOwner *owners = join->owners.items;
    size_t high = join->owners.count;
    size_t reach = 1;
    for (; reach <= high && owners[high - reach].ticks >= ticks; reach *= 2)
        high -= reach;
    size_t low = reach <= high ? high - reach : 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (owners[middle].ticks < ticks)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static IdList *waiting_on(StackJoin *join, uint32_t tid)
{
    uint32_t *index = map_slot(&join->waiting_by_thread, tid);
    if (*index == NO_ID) {
        *index = (uint32_t)join->waiting.count;
        ARRAY_PUSH(join->waiting, (IdList){0});
    }
    return &join->waiting.items[*index];
}

static PieceRole role_of(const StackJoin *join, const EtlRecord *record, Cursor frames,
                         uint32_t pid)
{
    PieceRole kernel = pid == 0 || pid == SYSTEM_PID ? PIECE_KERNEL_WHOLE : PIECE_KERNEL_HALF;
    if (record->id != EVENT_STACK)
        return record->id == EVENT_USER_KEY ? PIECE_USER : kernel;
    size_t count = cursor_left(&frames) / record->pointer_size;
    Cursor last = frames;
    cursor_take(&last, (count - 1) * record->pointer_size);
    if (record_pointer(record, &frames) < join->kernel_from)
        return PIECE_USER;
    return record_pointer(record, &last) < join->kernel_from ? PIECE_KERNEL_WHOLE : kernel;
}

static uint32_t make_piece(StackJoin *join, const EtlRecord *record, Cursor rest, PieceRole role)
{
    if (record->id == EVENT_STACK)
        return read_fragment(join, rest, record->pointer_size) << PIECE_SHIFT | role;
    uint32_t *promise = map_slot(&join->promise_by_key, record_pointer(record, &rest));
    if (*promise == NO_ID || join->promises.items[*promise]) {
        *promise = (uint32_t)join->promises.count;
        ARRAY_PUSH(join->promises, 0);
    }
    return *promise << PIECE_SHIFT | PIECE_IS_PROMISE | role;
}

static bool read_reference(StackJoin *join, const EtlEvent *event)
{
    enum { MOST_OWNERS_AT_ONE_TIME = 4096 };
    const EtlRecord *record = &event->record;
    Cursor payload = record->payload;
    int64_t ticks = (int64_t)cursor_u64(&payload);
    uint32_t pid = cursor_u32(&payload);
    uint32_t tid = owner_id(cursor_u32(&payload), event);
    if (cursor_left(&payload) < record->pointer_size)
        return !payload.failed && record->id == EVENT_STACK;
    PieceRole role = role_of(join, record, payload, pid);
    IdList *waiting = waiting_on(join, tid);
    uint32_t piece = NO_ID;
    size_t first = first_owner_at(join, ticks);
    size_t end = MIN(join->owners.count, first + MOST_OWNERS_AT_ONE_TIME);
    for (size_t i = first; i < end && join->owners.items[i].ticks == ticks; i++) {
        if (join->owners.items[i].tid != tid)
            continue;
        piece = piece == NO_ID ? make_piece(join, record, payload, role) : piece;
        attach(join, i, piece);
        join->saw_stacks = true;
        if (role == PIECE_KERNEL_HALF)
            ARRAY_PUSH(*waiting, (uint32_t)i);
    }
    while (role == PIECE_USER && waiting->count) {
        piece = piece == NO_ID ? make_piece(join, record, payload, role) : piece;
        attach(join, waiting->items[--waiting->count], piece);
    }
    return true;
}

bool stack_join_read(StackJoin *join, const EtlEvent *event)
{
    const EtlRecord *record = &event->record;
    if (record->id == EVENT_STACK || record->id == EVENT_KERNEL_KEY || record->id == EVENT_USER_KEY)
        return read_reference(join, event);
    if (record->id != EVENT_KEY_DELETE && record->id != EVENT_KEY_RUNDOWN)
        return true;
    Cursor payload = record->payload;
    uint32_t promise = map_get(&join->promise_by_key, record_pointer(record, &payload));
    if (promise < join->promises.count && !join->promises.items[promise])
        join->promises.items[promise] = read_fragment(join, payload, record->pointer_size);
    return !payload.failed;
}

static NameId fragment_id(const StackJoin *join, uint32_t piece)
{
    return piece & PIECE_IS_PROMISE ? join->promises.items[piece >> PIECE_SHIFT]
                                    : piece >> PIECE_SHIFT;
}

static Fragment fragment_of(const StackJoin *join, uint32_t piece)
{
    Slice bytes = names_slice(join->fragments, fragment_id(join, piece));
    return (Fragment){(const uint64_t *)(const void *)bytes.data, bytes.len / sizeof(uint64_t)};
}

static StackPieces gather(const StackJoin *join, const StackOwner *owner)
{
    StackPieces pieces = {.address = {&join->addresses.items[owner->address], owner->address != 0},
                          .kernel = fragment_of(join, owner->kernel),
                          .user = fragment_of(join, owner->user),
                          .awaits_user = (owner->kernel & PIECE_ROLE) == PIECE_KERNEL_HALF};
    if (pieces.kernel.count && pieces.kernel.frames[pieces.kernel.count - 1] < join->kernel_from) {
        pieces.user.count = 0;
        pieces.awaits_user = false;
    }
    return pieces;
}

/* A sample in the kernel may have only its user half, which cannot be checked. */
static bool lacks_kernel_half(const StackJoin *join, const StackPieces *pieces)
{
    return pieces->address.count && pieces->address.frames[0] >= join->kernel_from &&
           !pieces->kernel.count;
}

static bool is_foreign(const StackJoin *join, const StackPieces *pieces)
{
    Fragment first = pieces->kernel.count ? pieces->kernel : pieces->user;
    return pieces->address.count && first.count && !lacks_kernel_half(join, pieces) &&
           first.frames[0] != pieces->address.frames[0];
}

StackAudit stack_join_audit(const StackJoin *join)
{
    StackAudit audit = {0};
    for (size_t i = 0; i < join->owners.count; i++) {
        StackPieces pieces = gather(join, &join->owners.items[i]);
        audit.with_stack += pieces.kernel.count || pieces.user.count;
        audit.foreign += is_foreign(join, &pieces);
    }
    return audit;
}

static void add_fragment(StackJoin *join, Fragment fragment)
{
    for (size_t i = 0; i < fragment.count; i++)
        ARRAY_PUSH(join->scratch, fragment.frames[i]);
}

static NameId compose(StackJoin *join, const StackOwner *owner, RawStacks *raw, bool trusted)
{
    StackPieces pieces = gather(join, owner);
    if (pieces.address.count && (!trusted || is_foreign(join, &pieces)))
        pieces.kernel.count = pieces.user.count = 0;
    bool bare = !pieces.kernel.count && !pieces.user.count;
    join->scratch.count = 0;
    if (bare || lacks_kernel_half(join, &pieces))
        add_fragment(join, pieces.address);
    add_fragment(join, pieces.kernel);
    add_fragment(join, pieces.user);
    bool is_cut = bare ? join->saw_stacks
                       : (pieces.awaits_user && !pieces.user.count) ||
                             MAX(pieces.kernel.count, pieces.user.count) == FRAME_LIMIT;
    if (is_cut && pieces.address.count)
        ARRAY_PUSH(join->scratch, ADDRESS_OF_CUT);
    return intern_frames(raw->bytes, join->scratch.items, join->scratch.count);
}

void stack_join_finish(StackJoin *join, RawStacks *raw, bool trusted)
{
    Names *combinations = names_new();
    IdList stacks = {0};
    ARRAY_PUSH(stacks, 0);
    for (size_t i = 0; i < join->owners.count; i++) {
        StackOwner *owner = &join->owners.items[i];
        const uint32_t combination[] = {owner->address, owner->kernel & PIECE_ROLE,
                                        fragment_id(join, owner->kernel),
                                        fragment_id(join, owner->user)};
        NameId id =
            names_intern(combinations, (Slice){(const char *)combination, sizeof combination});
        if (id == stacks.count)
            ARRAY_PUSH(stacks, compose(join, owner, raw, trusted));
        owner->stack = stacks.items[id];
    }
    names_free(combinations);
    ARRAY_FREE(stacks);
}

void stack_join_free(StackJoin *join)
{
    for (size_t i = 0; i < join->waiting.count; i++)
        ARRAY_FREE(join->waiting.items[i]);
    ARRAY_FREE(join->waiting);
    ARRAY_FREE(join->owners);
    ARRAY_FREE(join->promises);
    ARRAY_FREE(join->scratch);
    ARRAY_FREE(join->addresses);
    map_free(&join->address_ids);
    names_free(join->fragments);
    map_free(&join->promise_by_key);
    map_free(&join->waiting_by_thread);
    map_free(&join->last_owner_by_thread);
    *join = (StackJoin){0};
}
