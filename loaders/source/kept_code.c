#include "loaders/source/kept_code.h"

#include "loaders/clr/decoder.h"

typedef struct {
    uint64_t start;
    uint32_t process;
    int64_t time;
    Text bytes, calls;
} CodeEvents;

typedef struct {
    ARRAY(const SourceFile *) files;
    ARRAY(CodeEvents) code;
    ARRAY(SequencePoint) points;
} KeptEvents;

static Slice read_counted(Cursor *payload)
{
    return cursor_slice(payload, cursor_u16(payload));
}

static void read_file(void *state, const RuntimeEvent *event, Cursor *payload)
{
    KeptEvents *events = state;
    Arena *arena = &event->trace->details.arena;
    payload->failed |= cursor_varint(payload) != events->files.count;
    Slice path = read_counted(payload);
    Slice checksum = read_counted(payload);
    if (payload->failed)
        return;
    SourceFile *file = arena_alloc(arena, sizeof *file);
    *file = (SourceFile){arena_copy(arena, path.data, path.len),
                         {arena_copy(arena, checksum.data, checksum.len), checksum.len}};
    ARRAY_PUSH(events->files, file);
}

static void read_lines(void *state, const RuntimeEvent *event, Cursor *payload)
{
    KeptEvents *events = state;
    CodeDetails *details = &event->trace->details;
    NameId build = names_intern(event->trace->names, read_counted(payload));
    uint32_t token = (uint32_t)cursor_varint(payload);
    events->points.count = 0;
    while (cursor_left(payload)) {
        SequencePoint point = {.il_offset = (uint32_t)cursor_varint(payload)};
        point.line = (uint32_t)cursor_varint(payload);
        point.end_line = point.line + (uint32_t)cursor_varint(payload);
        uint64_t file = cursor_varint(payload);
        payload->failed |= file >= events->files.count;
        point.file = payload->failed ? NULL : events->files.items[file];
        ARRAY_PUSH(events->points, point);
    }
    if (payload->failed || !events->points.count || !build)
        return;
    size_t size = events->points.count * sizeof(SequencePoint);
    map_put(&details->lines_by_method, map_pair(build, token), (uint32_t)details->lines.count);
    ARRAY_PUSH(details->lines, (SequencePoints){memcpy(arena_alloc(&details->arena, size),
                                                       events->points.items, size),
                                                events->points.count});
}

/* The events of one code version follow each other. */
static void read_code(void *state, const RuntimeEvent *event, Cursor *payload)
{
    KeptEvents *events = state;
    uint64_t start = cursor_varint(payload);
    if (!events->code.count || ARRAY_LAST(events->code).start != start)
        ARRAY_PUSH(events->code, (CodeEvents){start, event->process, .time = event->time});
    CodeEvents *code = &ARRAY_LAST(events->code);
    text_add_slice(event->type->id == KEPT_CODE_BYTES ? &code->bytes : &code->calls,
                   cursor_slice(payload, cursor_left(payload)));
}

static void publish_code(const CodeEvents *code, const Decoded *decoded)
{
    CodeDetails *details = &decoded->trace->details;
    VersionId id = stack_resolver_code(decoded->stacks, code->process, code->start, code->time);
    const CodeVersion *version = id == NO_ID ? NULL : &decoded->trace->versions.items[id];
    if (!version || version->start != code->start || !version->size ||
        version->size != code->bytes.len)
        return;
    KeptCall *calls = arena_alloc(&details->arena, (code->calls.len / 2 + 1) * sizeof *calls);
    size_t count = 0;
    for (Cursor list = cursor_at(text_slice(&code->calls), 0); cursor_left(&list); count++) {
        calls[count].end = (uint32_t)cursor_varint(&list);
        calls[count].callee =
            stack_resolver_code(decoded->stacks, code->process, cursor_varint(&list), code->time);
    }
    map_put(&details->code_by_version, id, (uint32_t)details->code.count);
    ARRAY_PUSH(details->code,
               (KeptCode){{arena_copy(&details->arena, code->bytes.data, code->bytes.len),
                           code->bytes.len},
                          calls,
                          count});
}

static void finish(void *state, const Decoded *decoded)
{
    KeptEvents *events = state;
    for (size_t i = 0; i < events->code.count; i++) {
        publish_code(&events->code.items[i], decoded);
        text_free(&events->code.items[i].bytes);
        text_free(&events->code.items[i].calls);
    }
    ARRAY_FREE(events->code);
    ARRAY_FREE(events->files);
    ARRAY_FREE(events->points);
}

static const DecoderRow rows[] = {
    {KEPT_CODE_PROVIDER, KEPT_SOURCE_FILE, .read = read_file},
    {KEPT_CODE_PROVIDER, KEPT_METHOD_LINES, .read = read_lines},
    {KEPT_CODE_PROVIDER, KEPT_CODE_BYTES, .read = read_code},
    {KEPT_CODE_PROVIDER, KEPT_CODE_CALLS, .read = read_code},
};

const EventDecoder kept_code_decoder = {DECODER_ROWS(rows), sizeof(KeptEvents), finish};
