#include "loaders/etl/log_file.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "loaders/etl/record.h"
#include "loaders/etl/xpress.h"
#include "model/core/pattern.h"

enum {
    BUFFER_WIDE_CPU = 0x20,
    BUFFER_COMPRESSED = 0x40,
    BUFFER_TYPE_HEADER = 4,
    MODE_CIRCULAR = 0x2,
    MODE_NEW_FILE = 0x8,
    MODE_COMPRESSED = 0x4000000,
    FORMAT_XPRESS = 3,
    FIRST_EVENT_PEEK = 48,
    MOST_FILES = 64,
};

#define FILE_TIME_PER_SECOND INT64_C(10000000)

typedef struct {
    uint32_t size, used, state;
    uint16_t cpu, flags, type;
} BufferHeader;

/* What the header event says of the file itself. */
typedef struct {
    uint32_t mode, buffers_written, compression;
} FileFacts;

static BufferHeader parse_buffer_header(Cursor *cursor)
{
    BufferHeader header = {.size = cursor_u32(cursor)};
    uint32_t saved_offset = cursor_u32(cursor);
    cursor_take(cursor, 32);
    header.cpu = cursor_u16(cursor);
    cursor_u16(cursor); /* logger */
    header.state = cursor_u32(cursor);
    header.used = cursor_u32(cursor);
    header.flags = cursor_u16(cursor);
    header.type = cursor_u16(cursor);
    cursor_take(cursor, 16);
    header.used = header.used ? header.used : saved_offset;
    header.cpu &= header.flags & BUFFER_WIDE_CPU ? UINT16_MAX : UINT8_MAX;
    return header;
}

bool log_recognise(Slice head)
{
    Cursor cursor = cursor_on(head.data, head.len);
    BufferHeader header = parse_buffer_header(&cursor);
    cursor_u16(&cursor); /* version */
    unsigned marker = cursor_u16(&cursor);
    cursor_u16(&cursor); /* size */
    return cursor_u16(&cursor) == KERNEL_EVENT(GROUP_HEADER, 0) && !cursor.failed &&
           (header.type == BUFFER_TYPE_HEADER || header.type == 0) &&
           (marker == 0xC001 || marker == 0xC002);
}

static size_t read_at(int fd, void *into, size_t size, uint64_t offset)
{
    size_t done = 0;
    while (done < size) {
        ssize_t got = pread(fd, (char *)into + done, size - done, (off_t)(offset + done));
        if (got == 0 || (got < 0 && errno != EINTR))
            break;
        done += got > 0 ? (size_t)got : 0;
    }
    return done;
}

static bool parse_log_header(EtlLog *log, const EtlRecord *record, FileFacts *facts)
{
    enum { CLOCK_SYSTEM_TIME = 2, CLOCK_CYCLES = 3, TIME_ZONE_SIZE = 176 };
    LogHeader *header = &log->header;
    Cursor payload = record->payload;
    *header = (LogHeader){
        .ticks = record->ticks, .recorder_pid = record->pid, .pointer_size = record->pointer_size};
    cursor_take(&payload, 8);
    header->os_build = cursor_u32(&payload);
    header->cpus = cursor_u32(&payload);
    header->ended = (int64_t)(cursor_u64(&payload) & INT64_MAX / 2);
    cursor_take(&payload, 8);
    facts->mode = cursor_u32(&payload);
    facts->buffers_written = cursor_u32(&payload);
    cursor_u32(&payload);
    /* A 32-bit recorder on 64-bit Windows gives this event a 32-bit header. */
    header->pointer_size = cursor_u32(&payload) == 8 ? 8 : header->pointer_size;
    log->lost_events = cursor_u32(&payload);
    int64_t megahertz = cursor_u32(&payload);
    cursor_take(&payload, 2U * record->pointer_size + TIME_ZONE_SIZE);
    header->booted = (int64_t)(cursor_u64(&payload) & INT64_MAX / 2);
    header->frequency = (int64_t)cursor_u64(&payload);
    header->started = (int64_t)(cursor_u64(&payload) & INT64_MAX / 2);
    uint32_t clock = cursor_u32(&payload);
    log->lost_buffers = cursor_u32(&payload);
    if (clock == CLOCK_SYSTEM_TIME || clock == CLOCK_CYCLES)
        header->frequency = clock == CLOCK_CYCLES ? megahertz * 1000000 : FILE_TIME_PER_SECOND;
    bool whole = !payload.failed;
    Text logger = {0};
    cursor_utf16(&payload, &logger);
    header->is_rundown = pattern_matches("rundown", text_slice(&logger));
    text_free(&logger);
    return whole;
}

static bool read_log_header(EtlLog *log, int fd, FileFacts *facts, Error *error)
{
    enum { ROOM = BUFFER_HEADER_SIZE + UINT16_MAX };
    uint8_t *bytes = xmalloc(ROOM, 1);
    Cursor cursor = cursor_on(bytes, read_at(fd, bytes, ROOM, 0));
    facts->compression = parse_buffer_header(&cursor).state & UINT16_MAX;
    EtlRecord record = {0};
    bool whole = record_parse(bytes + cursor.pos, cursor_left(&cursor), &record) == RECORD_WHOLE &&
                 parse_log_header(log, &record, facts);
    free(bytes);
    if (!whole)
        return error_set(error, "byte %d: the file's header is cut or damaged; copy it again",
                         BUFFER_HEADER_SIZE);
    if (log->header.frequency <= 0)
        return error_set(error, "byte %d: the header gives the clock no frequency; copy it again",
                         BUFFER_HEADER_SIZE);
    log->zero_ticks = log->header.ticks;
    log->ns_per_tick = 1e9 / (double)log->header.frequency;
    return true;
}

static bool mark_cut(EtlLog *log, uint64_t offset, const char *reason)
{
    log->is_cut = true;
    log->whole_bytes = offset;
    return error_set(&log->cut_reason, "%s", reason);
}

/* The merge must know when a buffer is due before it reads it. */
static void peek_first_event(EtlLog *log, BufferEntry *entry, const uint8_t *bytes, size_t size)
{
    uint8_t unpacked[FIRST_EVENT_PEEK + XPRESS_SLACK];
    size_t wanted = MIN(entry->used - BUFFER_HEADER_SIZE, (size_t)FIRST_EVENT_PEEK);
    if (entry->compressed && !xpress_unpack(bytes, size, unpacked, wanted))
        return;
    bytes = entry->compressed ? unpacked : bytes;
    if (!record_peek_ticks(bytes, wanted, &entry->first_ticks))
        return;
    if (entry->first_ticks > 0)
        log->zero_ticks = MIN(log->zero_ticks, entry->first_ticks);
    unsigned type = bytes[2];
    bool from_kernel = (type >= 1 && type <= 4) || type == 16 || type == 17;
    log->has_kernel_events |= from_kernel && bytes[7] != GROUP_HEADER;
}

/* False at the end of the chain. */
static bool index_buffer(EtlLog *log, int fd, uint64_t offset)
{
    enum { PEEK = BUFFER_HEADER_SIZE + 2 * FIRST_EVENT_PEEK };
    uint8_t bytes[PEEK + XPRESS_SLACK] = {0};
    Cursor cursor = cursor_on(bytes, read_at(fd, bytes, PEEK, offset));
    BufferHeader header = parse_buffer_header(&cursor);
    bool compressed = header.flags & BUFFER_COMPRESSED;
    if (!cursor.failed && !header.size && !header.used)
        return false; /* room that the session reserved and never used */
    if (!cursor.failed && (header.size < BUFFER_HEADER_SIZE || header.used < BUFFER_HEADER_SIZE ||
                           MAX(header.size, header.used) > LARGEST_BUFFER ||
                           (!compressed && header.used > header.size)))
        return mark_cut(log, offset, "the next buffer has an impossible size");
    if (cursor.failed || header.size > log->bytes - offset)
        return mark_cut(log, offset, "the file ends inside the next buffer");
    BufferEntry entry = {.first_ticks = log->buffers.count ? ARRAY_LAST(log->buffers).first_ticks
                                                           : log->header.ticks,
                         .offset = offset,
                         .size = header.size,
                         .used = header.used,
                         .cpu = header.cpu,
                         .compressed = compressed};
    peek_first_event(log, &entry, bytes + BUFFER_HEADER_SIZE,
                     MIN(cursor.size, header.size) - BUFFER_HEADER_SIZE);
    ARRAY_PUSH(log->buffers, entry);
    log->unpacked_bytes += entry.used;
    log->compressed_buffers += compressed;
    return true;
}

/* Only the compressed mode makes the header's word for the format binding. */
static bool check_compression(const EtlLog *log, const FileFacts *facts, Error *error)
{
    const BufferEntry *buffer = log->buffers.items;
    if (!log->compressed_buffers || facts->compression == FORMAT_XPRESS)
        return true;
    while (!buffer->compressed)
        buffer++;
    Text events = {0};
    Text scratch = {0};
    EtlRecord record = {0};
    bool named =
        (facts->mode & MODE_COMPRESSED) && (facts->compression == 2 || facts->compression == 4);
    bool is_xpress =
        !named && log_read_buffer(log, buffer, &events, &scratch) &&
        record_parse((const uint8_t *)events.data, events.len, &record) != RECORD_DAMAGED;
    text_free(&events);
    text_free(&scratch);
    return is_xpress ||
           error_set(
               error,
               "byte %llu: the buffers are compressed with %s (format %u), and clrlens reads "
               "only plain Xpress; unpack it on Windows with: xperf -merge FILE.etl PLAIN.etl",
               (unsigned long long)buffer->offset,
               facts->compression == 2   ? "LZNT1"
               : facts->compression == 4 ? "Xpress Huffman"
                                         : "an unknown method",
               facts->compression);
}

bool log_open(EtlLog *log, int fd, Error *error)
{
    struct stat status;
    FileFacts facts = {0};
    *log = (EtlLog){0};
    ARRAY_PUSH(log->descriptors, (uint32_t)fd);
    if (fstat(fd, &status) != 0)
        return error_set(error, "cannot read: %s", strerror(errno));
    log->bytes = (uint64_t)status.st_size;
    if (!read_log_header(log, fd, &facts, error))
        return false;
    uint64_t offset = 0;
    while (offset < log->bytes && index_buffer(log, fd, offset))
        offset += ARRAY_LAST(log->buffers).size;
    if (!log->buffers.count)
        return error_set(error, "byte 0: the first buffer is cut or damaged; copy the file again");
    bool keeps_all = !(facts.mode & (MODE_CIRCULAR | MODE_NEW_FILE));
    if (!log->is_cut && keeps_all && log->buffers.count < facts.buffers_written)
        mark_cut(log, offset, "the header counts more buffers than the file has");
    if (!log->is_cut && !log->header.ended && !facts.buffers_written)
        mark_cut(log, offset, "the session was not stopped");
    return check_compression(log, &facts, error);
}

bool log_belongs_with(const EtlLog *log, const EtlLog *other)
{
    const LogHeader *a = &log->header;
    const LogHeader *b = &other->header;
    int64_t gap = MAX(a->started, b->started) - MIN(a->ended, b->ended);
    int64_t allowed = a->is_rundown != b->is_rundown ? 60 * FILE_TIME_PER_SECOND : 0;
    bool is_copy = a->ticks == b->ticks && log->unpacked_bytes == other->unpacked_bytes;
    return a->booted == b->booted && a->frequency == b->frequency && a->cpus == b->cpus &&
           a->recorder_pid == b->recorder_pid && gap < allowed && !is_copy &&
           !(log->has_kernel_events && other->has_kernel_events) &&
           log->descriptors.count < MOST_FILES;
}

void log_absorb(EtlLog *log, EtlLog *other)
{
    for (size_t i = 0; i < other->buffers.count; i++) {
        other->buffers.items[i].file = (uint16_t)log->descriptors.count;
        ARRAY_PUSH(log->buffers, other->buffers.items[i]);
    }
    ARRAY_PUSH(log->descriptors, other->descriptors.items[0]);
    int64_t ended = MAX(log->header.ended, other->header.ended);
    if (other->header.ticks < log->header.ticks)
        log->header = other->header;
    log->header.ended = ended;
    log->zero_ticks = MIN(log->zero_ticks, other->zero_ticks);
    log->bytes += other->bytes;
    log->unpacked_bytes += other->unpacked_bytes;
    log->compressed_buffers += other->compressed_buffers;
    log->lost_events += other->lost_events;
    log->lost_buffers += other->lost_buffers;
    log->has_kernel_events |= other->has_kernel_events;
    if (other->is_cut && !log->is_cut)
        mark_cut(log, other->whole_bytes, other->cut_reason.message);
    other->descriptors.count = 0;
    log_close(other);
}

void log_close(EtlLog *log)
{
    for (size_t i = 0; i < log->descriptors.count; i++)
        close((int)log->descriptors.items[i]);
    ARRAY_FREE(log->descriptors);
    ARRAY_FREE(log->buffers);
}

bool log_read_buffer(const EtlLog *log, const BufferEntry *buffer, Text *events, Text *scratch)
{
    int fd = (int)log->descriptors.items[buffer->file];
    size_t size = buffer->used - BUFFER_HEADER_SIZE;
    size_t stored = buffer->compressed ? buffer->size - BUFFER_HEADER_SIZE : size;
    text_clear(events);
    uint8_t *unpacked = (uint8_t *)text_room(events, size + XPRESS_SLACK);
    uint8_t *packed =
        buffer->compressed ? (uint8_t *)text_room(scratch, stored + XPRESS_SLACK) : unpacked;
    bool whole = read_at(fd, packed, stored, buffer->offset + BUFFER_HEADER_SIZE) == stored &&
                 (!buffer->compressed || xpress_unpack(packed, stored, unpacked, size));
    text_truncate(events, whole ? size : 0);
    return whole;
}
