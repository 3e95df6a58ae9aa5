/* The files of one recording: their headers, and an index of their buffers. */
#pragma once

#include "model/core/array.h"
#include "model/core/error.h"
#include "model/core/text.h"

enum { BUFFER_HEADER_SIZE = 72, LARGEST_BUFFER = 64 * 1024 * 1024 };

typedef struct {
    int64_t first_ticks;
    uint64_t offset;
    uint32_t size, used; /* on disk, and unpacked; both with the header */
    uint16_t cpu, file;
    bool compressed;
} BufferEntry;

typedef struct {
    uint32_t os_build, cpus, pointer_size, recorder_pid;
    int64_t ticks;                  /* of the header event */
    int64_t frequency;              /* ticks in a second */
    int64_t booted, started, ended; /* in 100 ns since 1601 */
    bool is_rundown;                /* a session that only lists methods, after the others */
} LogHeader;

typedef struct {
    IdList descriptors;
    ARRAY(BufferEntry) buffers;
    LogHeader header; /* the earliest file's, with the latest end */
    int64_t zero_ticks;
    double ns_per_tick;
    uint64_t bytes, unpacked_bytes, compressed_buffers;
    uint64_t lost_events, lost_buffers;
    bool has_kernel_events;
    bool is_cut;
    uint64_t whole_bytes; /* when cut */
    Error cut_reason;
} EtlLog;

bool log_recognise(Slice head);
/* Takes the descriptor. The log is to be closed even on failure. */
bool log_open(EtlLog *log, int fd, Error *error);
/* Whether two files are different sessions that recorded one machine at one time. */
bool log_belongs_with(const EtlLog *log, const EtlLog *other);
void log_absorb(EtlLog *log, EtlLog *other); /* leaves `other` empty */
void log_close(EtlLog *log);

/* A buffer's events, unpacked. `scratch` holds the packed bytes meanwhile. False when damaged. */
bool log_read_buffer(const EtlLog *log, const BufferEntry *buffer, Text *events, Text *scratch);

/* Nanoseconds from the start of the recording, never negative. */
static inline int64_t log_time(const EtlLog *log, int64_t ticks)
{
    double ns = ((double)(int64_t)((uint64_t)ticks - (uint64_t)log->zero_ticks)) * log->ns_per_tick;
    return ns <= 0 ? 0 : ns < 4e18 ? (int64_t)(ns + 0.5) : (int64_t)4e18;
}
