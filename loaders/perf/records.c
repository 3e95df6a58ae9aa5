#include "loaders/perf/records.h"

enum { WORD = 8, BRANCH_SIZE = 24 };

bool perf_take_record(Cursor *records, PerfRecord *record)
{
    record->type = cursor_u32(records);
    record->misc = cursor_u16(records);
    record->body = cursor_part(records, cursor_u16(records) - sizeof(struct perf_event_header));
    return !records->failed;
}

static uint64_t word_if(Cursor *body, uint64_t present)
{
    return present ? cursor_u64(body) : 0;
}

static Cursor take_items(Cursor *body, uint64_t count, size_t size)
{
    body->failed |= count > cursor_left(body) / size;
    return cursor_part(body, count * size);
}

static void skip_counter_values(Cursor *body, uint64_t format)
{
    uint64_t count = format & PERF_FORMAT_GROUP ? cursor_u64(body) : 1;
    word_if(body, format & PERF_FORMAT_TOTAL_TIME_ENABLED);
    word_if(body, format & PERF_FORMAT_TOTAL_TIME_RUNNING);
    size_t words = 1U + !!(format & PERF_FORMAT_ID) + !!(format & PERF_FORMAT_LOST);
    take_items(body, count, words * WORD);
}

static void skip_branches(Cursor *body, const struct perf_event_attr *event)
{
    uint64_t count = cursor_u64(body);
    word_if(body, event->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX);
    take_items(body, count, BRANCH_SIZE);
}

bool perf_read_sample(const PerfRecord *record, const struct perf_event_attr *event,
                      PerfSample *sample)
{
    Cursor body = record->body;
    uint64_t fields = event->sample_type;
    *sample = (PerfSample){.id = word_if(&body, fields & PERF_SAMPLE_IDENTIFIER)};
    sample->ip = word_if(&body, fields & PERF_SAMPLE_IP);
    uint64_t task = word_if(&body, fields & PERF_SAMPLE_TID);
    sample->pid = (uint32_t)task;
    sample->tid = (uint32_t)(task >> 32);
    sample->time = word_if(&body, fields & PERF_SAMPLE_TIME);
    word_if(&body, fields & PERF_SAMPLE_ADDR);
    sample->id |= word_if(&body, fields & PERF_SAMPLE_ID);
    word_if(&body, fields & PERF_SAMPLE_STREAM_ID);
    sample->cpu = (uint32_t)word_if(&body, fields & PERF_SAMPLE_CPU);
    sample->period = word_if(&body, fields & PERF_SAMPLE_PERIOD);
    if (fields & PERF_SAMPLE_READ)
        skip_counter_values(&body, event->read_format);
    sample->chain = take_items(&body, word_if(&body, fields & PERF_SAMPLE_CALLCHAIN), WORD);
    if (fields & PERF_SAMPLE_RAW)
        cursor_take(&body, cursor_u32(&body));
    if (fields & PERF_SAMPLE_BRANCH_STACK)
        skip_branches(&body, event);
    if (word_if(&body, fields & PERF_SAMPLE_REGS_USER) != PERF_SAMPLE_REGS_ABI_NONE)
        sample->registers =
            take_items(&body, (uint64_t)__builtin_popcountll(event->sample_regs_user), WORD);
    Slice room = cursor_slice(&body, word_if(&body, fields & PERF_SAMPLE_STACK_USER));
    sample->stack = slice_until(room, (size_t)word_if(&body, room.len));
    return !body.failed;
}

uint64_t perf_lost_count(const PerfRecord *record)
{
    Cursor body = record->body;
    word_if(&body, record->type == PERF_RECORD_LOST); /* the event's id */
    return word_if(&body,
                   record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES);
}

Cursor perf_chain_part(Cursor chain, uint64_t context)
{
    while (cursor_left(&chain) && cursor_u64(&chain) != context)
        continue;
    Cursor ahead = chain;
    size_t count = 0;
    while (cursor_left(&ahead) >= WORD && cursor_u64(&ahead) < (uint64_t)PERF_CONTEXT_MAX)
        count++;
    return cursor_part(&chain, count * WORD);
}
