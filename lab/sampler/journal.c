#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for fallocate */
#include "lab/sampler/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "lab/files/encode.h"
#include "loaders/io/spool.h"

enum { CHUNK = 1 << 18, LONGEST_STRING = 16000 };

void journal_number(Journal *journal, uint64_t value)
{
    encode_varint(&journal->payload, value);
}

void journal_string(Journal *journal, Slice text)
{
    text = slice_until(text, LONGEST_STRING);
    encode_uint(&journal->payload, text.len, 2);
    text_add_slice(&journal->payload, text);
}

static void write_out(Journal *journal)
{
    if (!journal->write_errno && !spool_write_all(journal->fd, text_slice(&journal->unwritten)))
        journal->write_errno = errno;
    text_clear(&journal->unwritten);
}

void journal_add(Journal *journal, JournalKind kind, uint32_t tid, uint64_t time, Slice stack)
{
    Text *out = &journal->unwritten;
    encode_varint(out, kind);
    encode_varint(out, tid);
    encode_varint(out, time);
    encode_counted(out, stack);
    encode_counted(out, text_slice(&journal->payload));
    text_clear(&journal->payload);
    if (out->len >= CHUNK)
        write_out(journal);
}

void journal_flush(Journal *journal, uint64_t complete_until)
{
    journal_add(journal, ENTRY_PROGRESS, 0, complete_until, (Slice){0});
    write_out(journal);
}

void journal_free(Journal *journal)
{
    text_free(&journal->unwritten);
    text_free(&journal->payload);
}

static bool read_more(JournalReader *reader)
{
    Text *bytes = &reader->bytes;
    size_t left = bytes->len - reader->taken;
    char *start = text_room(bytes, CHUNK) - bytes->len;
    memmove(start, start + reader->taken, left);
    reader->taken = 0;
    ssize_t got = pread(reader->fd, start + left, CHUNK, (off_t)reader->offset);
    size_t added = got > 0 ? (size_t)got : 0;
    text_truncate(bytes, left + added);
    uint64_t chunk_start = reader->offset / CHUNK * CHUNK;
    reader->offset += added;
    if (reader->offset >= chunk_start + CHUNK)
        fallocate(reader->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)chunk_start,
                  CHUNK);
    return added;
}

bool journal_read(JournalReader *reader, Entry *entry)
{
    do {
        Cursor input = cursor_at(text_slice(&reader->bytes), reader->taken);
        uint64_t kind = cursor_varint(&input);
        entry->kind = (JournalKind)kind;
        entry->tid = (uint32_t)cursor_varint(&input);
        entry->time = cursor_varint(&input);
        entry->stack = cursor_slice(&input, cursor_varint(&input));
        entry->payload = cursor_slice(&input, cursor_varint(&input));
        if (!input.failed) {
            reader->taken += input.pos;
            return kind < ENTRY_KIND_COUNT;
        }
    } while (read_more(reader));
    return false;
}
