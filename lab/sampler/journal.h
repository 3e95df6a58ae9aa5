/* What a sampler has found, in a nameless file. One process appends, and another follows it. */
#pragma once

#include "loaders/io/cursor.h"
#include "model/core/array.h"
#include "model/core/clock.h"

/* Payloads are in NetTrace's encoding, ready to be events. */
typedef enum {
    ENTRY_CPU,
    ENTRY_BLOCKED, /* for the ns in its payload, up to its time */
    ENTRY_THREAD_TIMES,
    ENTRY_LOST,
    ENTRY_SAMPLER,
    ENTRY_PROCESS,
    ENTRY_MAPPING,
    ENTRY_MAPPING_METADATA,
    ENTRY_SYMBOL,
    ENTRY_STUB_SYMBOL, /* holds only if the trace names all managed code */
    ENTRY_THREAD_NAME,
    ENTRY_CODE_PAGE, /* its address, its bytes, and for each call where it ends and leads */
    ENTRY_PROGRESS,  /* no sample that follows is older */
    ENTRY_KIND_COUNT
} JournalKind;

typedef struct {
    JournalKind kind;
    uint32_t tid;  /* as the process knows it */
    uint64_t time; /* of CLOCK_MONOTONIC, in ns */
    Slice stack;   /* addresses of 8 bytes, innermost first */
    Slice payload;
} Entry;

typedef struct {
    int fd;
    int write_errno; /* after which nothing more is written */
    Text unwritten;
    Text payload; /* for the entry that is being made */
} Journal;

void journal_number(Journal *journal, uint64_t value);
void journal_string(Journal *journal, Slice text);
/* Takes the payload from the calls above. */
void journal_add(Journal *journal, JournalKind kind, uint32_t tid, uint64_t time, Slice stack);
void journal_flush(Journal *journal, uint64_t complete_until);
void journal_free(Journal *journal);

typedef struct {
    int fd;
    uint64_t offset; /* of what is not yet in `bytes` */
    Text bytes;
    size_t taken;
} JournalReader;

/* False when no whole entry is there yet. The entry is valid until the next call. What has been
 * read is given back to the file system. */
bool journal_read(JournalReader *reader, Entry *entry);
