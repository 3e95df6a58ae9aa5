#include "lab/capture/nettrace_writer.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "lab/files/encode.h"
#include "loaders/io/encoding.h"
#include "loaders/nettrace/blocks.h"

enum { BLOCK_BYTES = 1 << 16, BYTES_PER_POINT = 4 << 20, GUID = 16, LONGEST_ROW = 0xFFFF };

enum { TAG_NULL = 1, TAG_BEGIN = 5, TAG_END = 6 };

/* In version 4, a block is an object that names its type, and its body is aligned. */
static void add_object(NettraceWriter *writer, const char *type, Slice body)
{
    enum { TYPE_VERSION = 2 };
    Text *out = &writer->out;
    encode_uint(out, TAG_BEGIN | TAG_BEGIN << 8 | TAG_NULL << 16, 3);
    encode_uint(out, TYPE_VERSION, 4);
    encode_uint(out, TYPE_VERSION, 4); /* the oldest reader */
    encode_uint(out, strlen(type), 4);
    text_add(out, type);
    encode_uint(out, TAG_END, 1);
    encode_uint(out, body.len, 4);
    encode_uint(out, 0, -(writer->version_4_offset + out->len) % 4);
    text_add_slice(out, body);
    encode_uint(out, TAG_END, 1);
}

/* Takes the body. */
static void add_block(NettraceWriter *writer, BlockKind kind, Text *body)
{
    if (writer->version_4_offset && kind == BLOCK_END) {
        encode_uint(&writer->out, TAG_NULL, 1);
    } else if (writer->version_4_offset) {
        add_object(writer, kind == BLOCK_EVENTS ? "EventBlock" : "MetadataBlock", text_slice(body));
    } else {
        encode_uint(&writer->out, body->len | (uint32_t)kind << 24, 4);
        text_add_slice(&writer->out, text_slice(body));
        writer->bytes_since_point += body->len;
    }
    text_free(body);
}

static Text start_rows(uint64_t first_ticks, uint64_t last_ticks)
{
    enum { HEADER_SIZE = 20, COMPRESSED = 1 };
    Text body = {0};
    encode_uint(&body, HEADER_SIZE, 2);
    encode_uint(&body, COMPRESSED, 2);
    encode_uint(&body, first_ticks, 8);
    encode_uint(&body, last_ticks, 8);
    return body;
}

/* Takes the part. */
static void add_sized(Text *out, Text *part)
{
    encode_uint(out, part->len, 2);
    text_add_slice(out, text_slice(part));
    text_free(part);
}

void nettrace_writer_header(NettraceWriter *writer, const NettraceReader *source,
                            uint64_t sample_interval)
{
    const Trace *trace = source->trace;
    const struct {
        const char *key;
        uint64_t value;
    } pairs[] = {{"ProcessId", trace->processes.items[source->process].pid},
                 {"HardwareThreadCount", trace->cpu_count},
                 {"ExpectedCPUSamplingRate", sample_interval},
                 {"SystemPageSize", (uint64_t)sysconf(_SC_PAGESIZE)}};
    text_add(&writer->out, "Nettrace");
    encode_uint(&writer->out, 0, 4);
    encode_uint(&writer->out, 6, 8); /* major and minor version */
    Text body = {0};
    text_append(&body, (const char *)source->clock, sizeof source->clock);
    encode_uint(&body, trace->pointer_size, 4);
    encode_uint(&body, COUNT_OF(pairs), 4);
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        char value[24];
        snprintf(value, sizeof value, "%" PRIu64, pairs[i].value);
        encode_counted(&body, slice_of(pairs[i].key));
        encode_counted(&body, slice_of(value));
    }
    add_block(writer, BLOCK_TRACE, &body);
}

/* Leaves out the id of the note on providers, which is the highest possible. */
static uint32_t highest_id(const Map *by_id)
{
    uint64_t highest = 0;
    for (size_t i = 0; i < by_id->capacity; i++)
        if (by_id->slots[i].used && by_id->slots[i].key < INT32_MAX)
            highest = MAX(highest, by_id->slots[i].key);
    return (uint32_t)highest;
}

uint64_t nettrace_writer_resume(NettraceWriter *writer, const NettraceReader *source)
{
    uint64_t end_tag = source->offset - (source->version == 6 ? 4 : 1);
    double ticks = (double)source->trace->duration / source->ns_per_tick;
    *writer = (NettraceWriter){.newest_ticks = source->start_ticks + (uint64_t)ticks + 1,
                               .layout_count = highest_id(&source->layout_by_id),
                               .thread_count = highest_id(&source->thread_by_index),
                               .version_4_offset = source->version == 6 ? 0 : end_tag};
    return end_tag;
}

WrittenEvent nettrace_writer_closing_event(NettraceWriter *writer, const Trace *trace)
{
    const Thread *any = &trace->threads.items[0];
    WrittenEvent event = {
        .ticks = writer->newest_ticks, .thread = (uint32_t)any->tid, .capture_thread = INT32_MAX};
    if (!writer->version_4_offset)
        event.thread = event.capture_thread = nettrace_writer_thread(
            writer, trace->processes.items[any->process].pid, any->tid, (Slice){0});
    return event;
}

static void add_wide(Text *out, const char *text)
{
    encoding_convert((Slice){text, strlen(text) + 1}, true, ENCODING_UTF8, ENCODING_UTF16_LE, out);
}

/* There a layout is the payload of an event. */
static uint32_t add_version_4_layout(NettraceWriter *writer, const char *provider,
                                     uint32_t event_id, const DeclaredLayout *layout)
{
    Text payload = {0};
    encode_uint(&payload, ++writer->layout_count, 4);
    add_wide(&payload, provider);
    encode_uint(&payload, event_id, 4);
    add_wide(&payload, layout->name);
    encode_uint(&payload, layout->keywords, 8);
    encode_uint(&payload, layout->version, 4);
    encode_uint(&payload, layout->level, 4);
    encode_uint(&payload, 0, 4); /* fields */
    Text body = start_rows(writer->newest_ticks, writer->newest_ticks);
    encode_uint(&body, HAS_PAYLOAD_SIZE, 1);
    encode_varint(&body, writer->newest_ticks);
    encode_counted(&body, text_slice(&payload));
    add_block(writer, BLOCK_METADATA, &body);
    text_free(&payload);
    return writer->layout_count;
}

static bool add_fields(Text *out, const Field *first);

/* False for a type that version 6 has no code for. */
static bool add_type(Text *out, const Field *field)
{
    /* Version 6 gives a date 16 bytes, and the runtime's have 8. The universal providers declare
     * their counted strings as UTF-8 units. */
    FieldType type = field->type == FIELD_FILE_TIME      ? FIELD_I64
                     : field->type == FIELD_COUNTED_UTF8 ? FIELD_UTF8_UNIT
                     : field->type == FIELD_HEX_VARUINT  ? FIELD_VARUINT
                                                         : field->type;
    encode_uint(out, type, 1);
    if (type == FIELD_OBJECT)
        return add_fields(out, field->inner);
    return type == FIELD_ARRAY
               ? field->inner && add_type(out, field->inner)
               : type >= FIELD_BOOL32 && type != FIELD_DECIMAL && type <= FIELD_BOOL8;
}

static bool add_fields(Text *out, const Field *first)
{
    size_t count = 0;
    bool ok = true;
    for (const Field *field = first; field; field = field->next)
        count++;
    encode_uint(out, count, 2);
    for (const Field *field = first; field; field = field->next) {
        Text part = {0};
        encode_counted(&part, slice_of(field->name));
        ok &= add_type(&part, field);
        add_sized(out, &part);
    }
    return ok;
}

uint32_t nettrace_writer_layout(NettraceWriter *writer, const char *provider, uint32_t event_id,
                                const DeclaredLayout *layout)
{
    enum { OPCODE = 1, KEYWORDS = 3, LEVEL = 8, VERSION = 9, LONGEST_NAME = 4096, ITEMS_ROOM = 32 };
    if (writer->version_4_offset)
        return add_version_4_layout(writer, provider, event_id, layout);
    Text row = {0};
    encode_varint(&row, ++writer->layout_count);
    encode_counted(&row, slice_until(slice_of(provider), LONGEST_NAME));
    encode_varint(&row, event_id);
    encode_counted(&row, slice_until(slice_of(layout->name), LONGEST_NAME));
    size_t without_fields = row.len;
    if (!add_fields(&row, layout->fields) || row.len > LONGEST_ROW - ITEMS_ROOM) {
        text_truncate(&row, without_fields);
        add_fields(&row, NULL);
    }
    Text items = {0};
    encode_uint(&items, OPCODE | (unsigned)layout->opcode << 8, layout->opcode ? 2 : 0);
    encode_uint(&items, LEVEL | (unsigned)layout->level << 8, 2);
    encode_uint(&items, VERSION | (unsigned)layout->version << 8, 2);
    encode_uint(&items, KEYWORDS, 1);
    encode_uint(&items, layout->keywords, 8);
    add_sized(&row, &items);
    Text body = {0};
    encode_uint(&body, 0, 2);
    add_sized(&body, &row);
    add_block(writer, BLOCK_METADATA, &body);
    return writer->layout_count;
}

uint32_t nettrace_writer_thread(NettraceWriter *writer, uint64_t pid, uint64_t tid, Slice name)
{
    enum { NAME = 1, PID, TID };
    Text row = {0};
    encode_varint(&row, ++writer->thread_count);
    encode_uint(&row, PID, 1);
    encode_varint(&row, pid);
    encode_uint(&row, TID, 1);
    encode_varint(&row, tid);
    if (name.len) {
        encode_uint(&row, NAME, 1);
        encode_counted(&row, name);
    }
    Text body = {0};
    add_sized(&body, &row);
    add_block(writer, BLOCK_THREADS, &body);
    return writer->thread_count;
}

static uint32_t intern(Interned *interned, Slice bytes)
{
    if (!interned->known)
        interned->known = names_new();
    return bytes.len ? names_intern(interned->known, bytes) : 0;
}

static void add_stack(Text *out, Slice stack)
{
    encode_uint(out, stack.len, 4);
    text_add_slice(out, stack);
}

static void add_labels(Text *out, Slice ids)
{
    enum { ACTIVITY = 1, RELATED_ACTIVITY = 2, LAST = 0x80 };
    encode_uint(out, ACTIVITY, 1);
    text_add_slice(out, slice_until(ids, GUID));
    encode_uint(out, RELATED_ACTIVITY | LAST, 1);
    text_add_slice(out, slice_from(ids, GUID));
}

static void write_interned(NettraceWriter *writer, Interned *interned, BlockKind kind,
                           void (*add)(Text *out, Slice bytes))
{
    uint32_t count = interned->known ? (uint32_t)names_count(interned->known) - 1 : 0;
    if (count == interned->written)
        return;
    Text body = {0};
    encode_uint(&body, interned->written + 1, 4);
    encode_uint(&body, count - interned->written, 4);
    while (interned->written < count)
        add(&body, names_slice(interned->known, ++interned->written));
    add_block(writer, kind, &body);
}

void nettrace_writer_flush(NettraceWriter *writer)
{
    if (!writer->rows.len)
        return;
    write_interned(writer, &writer->stacks, BLOCK_STACKS, add_stack);
    write_interned(writer, &writer->labels, BLOCK_LABELS, add_labels);
    Text body = start_rows(writer->first_ticks, writer->newest_ticks);
    text_add_slice(&body, text_slice(&writer->rows));
    add_block(writer, BLOCK_EVENTS, &body);
    text_clear(&writer->rows);
    writer->last = (WrittenEvent){0};
    writer->last_stack = writer->last_labels = 0;
    writer->unwritten_bytes = 0;
}

static void add_if(Text *rows, unsigned present, uint64_t value)
{
    if (present)
        encode_varint(rows, value);
}

void nettrace_writer_event(NettraceWriter *writer, const WrittenEvent *event)
{
    const WrittenEvent *last = &writer->last;
    Text *rows = &writer->rows;
    uint32_t stack = intern(&writer->stacks, event->stack);
    uint32_t labels = intern(&writer->labels, event->activity_ids);
    bool follows = event->capture_thread == last->capture_thread &&
                   event->sequence == last->sequence + 1 && event->processor == last->processor;
    unsigned flags = IS_SORTED | (event->layout != last->layout ? HAS_METADATA_ID : 0U) |
                     (follows ? 0U : HAS_SEQUENCE) |
                     (event->thread != last->thread ? HAS_THREAD : 0U) |
                     (stack != writer->last_stack ? HAS_STACK : 0U) |
                     (labels != writer->last_labels ? HAS_ACTIVITY : 0U) |
                     (event->payload.len != last->payload.len ? HAS_PAYLOAD_SIZE : 0U);
    writer->first_ticks = rows->len ? MIN(writer->first_ticks, event->ticks) : event->ticks;
    writer->newest_ticks = MAX(writer->newest_ticks, event->ticks);
    encode_uint(rows, flags, 1);
    add_if(rows, flags & HAS_METADATA_ID, event->layout);
    add_if(rows, flags & HAS_SEQUENCE, event->sequence - last->sequence - 1);
    add_if(rows, flags & HAS_SEQUENCE, event->capture_thread);
    add_if(rows, flags & HAS_SEQUENCE, event->processor);
    add_if(rows, flags & HAS_THREAD, event->thread);
    add_if(rows, flags & HAS_STACK, stack);
    encode_varint(rows, event->ticks - last->ticks);
    add_if(rows, flags & HAS_ACTIVITY, labels);
    add_if(rows, flags & HAS_PAYLOAD_SIZE, event->payload.len);
    text_add_slice(rows, event->payload);
    writer->last = *event;
    writer->last_stack = stack;
    writer->last_labels = labels;
    writer->unwritten_bytes += stack > writer->stacks.written ? event->stack.len : 0;
    if (rows->len + writer->unwritten_bytes >= BLOCK_BYTES)
        nettrace_writer_flush(writer);
    if (writer->bytes_since_point >= BYTES_PER_POINT)
        nettrace_writer_sequence_point(writer, &(Map){0});
}

static void forget(Interned *interned)
{
    names_free(interned->known);
    *interned = (Interned){0};
}

void nettrace_writer_sequence_point(NettraceWriter *writer, const Map *sequences)
{
    nettrace_writer_flush(writer);
    Text body = {0};
    encode_uint(&body, writer->newest_ticks, 8);
    encode_uint(&body, 0, 4); /* threads and layouts stay */
    encode_uint(&body, sequences->count, 4);
    for (size_t i = 0; i < sequences->capacity; i++) {
        add_if(&body, sequences->slots[i].used, sequences->slots[i].key);
        add_if(&body, sequences->slots[i].used, sequences->slots[i].id);
    }
    add_block(writer, BLOCK_SEQUENCE_POINT, &body);
    forget(&writer->stacks);
    forget(&writer->labels);
    writer->bytes_since_point = 0;
}

void nettrace_writer_end(NettraceWriter *writer)
{
    nettrace_writer_flush(writer);
    add_block(writer, BLOCK_END, &(Text){0});
}

void nettrace_writer_free(NettraceWriter *writer)
{
    text_free(&writer->out);
    text_free(&writer->rows);
    forget(&writer->stacks);
    forget(&writer->labels);
}
