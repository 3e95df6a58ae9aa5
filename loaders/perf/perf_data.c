/* Records of different processors come in no order, so a first pass learns what was mapped when,
 * and a second names the samples. */
#include "loaders/perf/perf_data.h"

#include <errno.h>
#include <math.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "loaders/io/spool.h"
#include "loaders/perf/jit_files.h"
#include "loaders/perf/mapped_files.h"
#include "loaders/perf/samples.h"

enum { RECORD_AUXTRACE = 71, DEEPEST_ANCESTOR = 16, RECORDS_BETWEEN_REPORTS = 4096, WORD = 8 };

typedef struct {
    NameId name; /* in the export's texts; 0 when it kept that of its parent */
    uint64_t named_at;
    uint32_t parent_tid, parent_pid; /* NO_ID when its start was not recorded */
    int64_t started;
} RecordedTask;

typedef struct {
    NameId text;
    Validity validity;
} KnownAddress;

typedef struct {
    const Loading *loading;
    PerfSamples perf;
    DataHeader header;
    MappedFiles files;
    JitFiles jit;
    ARRAY(RecordedTask) tasks;
    Map task_by_tid;
    ARRAY(KnownAddress) known;
    Map known_by_address;
    IdList frames;
    Text text;
    bool lacks_user_stacks, has_group_values;
} PerfData;

static bool recognise(Slice head)
{
    return slice_starts(head, PERF_DATA_MAGIC);
}

static RecordedTask *task_of(PerfData *data, uint32_t tid)
{
    uint32_t *index = map_slot(&data->task_by_tid, tid);
    if (*index == NO_ID) {
        *index = (uint32_t)data->tasks.count;
        ARRAY_PUSH(data->tasks, (RecordedTask){.parent_tid = NO_ID, .parent_pid = NO_ID});
    }
    return &data->tasks.items[*index];
}

static void read_name(PerfData *data, const PerfRecord *record)
{
    Cursor body = cursor_from(record->body, 4);
    RecordedTask *task = task_of(data, cursor_u32(&body));
    uint64_t time = data_header_time_of(&data->header, record);
    if (time >= task->named_at) {
        task->name = names_intern(data->perf.export.texts, cursor_utf8(&body));
        task->named_at = time;
    }
}

static void read_fork(PerfData *data, Cursor body)
{
    uint32_t pid = cursor_u32(&body);
    uint32_t parent_pid = cursor_u32(&body);
    RecordedTask *task = task_of(data, cursor_u32(&body));
    task->parent_tid = cursor_u32(&body);
    task->started = (int64_t)(cursor_u64(&body) & INT64_MAX);
    /* perf makes up a fork with no time for each process that was there before it. */
    task->parent_pid = pid != parent_pid && task->started ? parent_pid : NO_ID;
}

/* NULL when the record is damaged. */
static const RecordedEvent *read_sample(const PerfData *data, const PerfRecord *record,
                                        PerfSample *sample)
{
    const RecordedEvent *events = data->header.events.items;
    /* The id has one place in the samples of all events. */
    bool is_whole = perf_read_sample(record, &events->attributes, sample);
    uint32_t index =
        data->header.events.count == 1 ? 0 : map_get(&data->header.event_by_id, sample->id);
    if (index && index != NO_ID)
        is_whole = perf_read_sample(record, &events[index].attributes, sample);
    return is_whole && index != NO_ID ? &events[index] : NULL;
}

static void survey(PerfData *data, const PerfRecord *record)
{
    PerfSample sample;
    if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2)
        mapped_files_add(&data->files, &data->header, record);
    else if (record->type == PERF_RECORD_COMM)
        read_name(data, record);
    else if (record->type == PERF_RECORD_FORK)
        read_fork(data, record->body);
    else if (record->type == PERF_RECORD_SAMPLE && read_sample(data, record, &sample))
        map_put(&data->jit.wanted, sample.pid, 0);
    /* Newer versions repeat the total at the end, in records with no time. */
    if (record->type == PERF_RECORD_LOST ||
        (record->type == PERF_RECORD_LOST_SAMPLES && data_header_time_of(&data->header, record)))
        data->loading->input->quality.lost_events += perf_lost_count(record);
}

/* A child has what its parent had mapped, until it maps something else there. */
static NameId name_user_address(PerfData *data, uint32_t pid, uint64_t address, int64_t time,
                                Validity *validity)
{
    NameId jitted = code_map_find(&data->jit.code, pid, address, time, validity);
    if (jitted != NO_ID)
        return jitted;
    uint32_t mapping = code_map_find(&data->files.code, pid, address, time, validity);
    for (int depth = 0;
         mapping == NO_ID && depth < DEEPEST_ANCESTOR && task_of(data, pid)->parent_pid != NO_ID;
         depth++) {
        RecordedTask child = *task_of(data, pid);
        pid = child.parent_pid;
        mapping = code_map_find(&data->files.code, pid, address, child.started, &ALWAYS_VALID);
    }
    if (mapping == NO_ID)
        text_add(&data->text, "[unknown] ([unknown])");
    else
        mapped_files_spell(&data->files, mapping, address, &data->text);
    return names_intern(data->perf.export.texts, text_slice(&data->text));
}

static void add_frame(PerfData *data, const PerfSample *sample, uint64_t address, bool in_kernel)
{
    int64_t time = (int64_t)(sample->time & INT64_MAX);
    uint32_t *index =
        map_slot(&data->known_by_address,
                 address ^ (in_kernel ? 0 : (sample->pid + 1ULL) * 0x9E3779B97F4A7C15U));
    if (*index == NO_ID) {
        *index = (uint32_t)data->known.count;
        ARRAY_PUSH(data->known, (KnownAddress){0});
    }
    KnownAddress *known = &data->known.items[*index];
    if (time < known->validity.from || time >= known->validity.until) {
        known->validity = ALWAYS_VALID;
        text_clear(&data->text);
        if (in_kernel)
            mapped_files_spell_kernel(&data->files, address, &data->text);
        known->text = in_kernel
                          ? names_intern(data->perf.export.texts, text_slice(&data->text))
                          : name_user_address(data, sample->pid, address, time, &known->validity);
    }
    ARRAY_PUSH(data->frames, known->text);
}

/* A return address may lie just past its caller. */
static void add_chain(PerfData *data, const PerfSample *sample, uint64_t context)
{
    Cursor chain = perf_chain_part(sample->chain, context);
    for (uint64_t back = 0; cursor_left(&chain) >= WORD; back = 1)
        add_frame(data, sample, cursor_u64(&chain) - back,
                  context == (uint64_t)PERF_CONTEXT_KERNEL);
}

static NameId name_of_thread(PerfData *data, uint32_t tid)
{
    for (int depth = 0; depth < DEEPEST_ANCESTOR && !task_of(data, tid)->name &&
                        task_of(data, tid)->parent_tid != NO_ID;
         depth++)
        tid = task_of(data, tid)->parent_tid;
    return task_of(data, tid)->name;
}

static void add_sample(PerfData *data, const PerfRecord *record)
{
    Export *export = &data->perf.export;
    PerfSample sample;
    const RecordedEvent *event =
        record->type == PERF_RECORD_SAMPLE ? read_sample(data, record, &sample) : NULL;
    export->input->quality.damaged_events += record->type == PERF_RECORD_SAMPLE && !event;
    if (!event)
        return;
    const struct perf_event_attr *attributes = &event->attributes;
    data->frames.count = 0;
    if (!attributes->exclude_callchain_user) {
        add_chain(data, &sample, PERF_CONTEXT_KERNEL);
        add_chain(data, &sample, PERF_CONTEXT_USER);
    }
    export->trace->has_stacks |= data->frames.count > 0;
    if (!data->frames.count)
        add_frame(data, &sample, sample.ip,
                  (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL);
    data->lacks_user_stacks |=
        attributes->exclude_callchain_user && (attributes->sample_type & PERF_SAMPLE_CALLCHAIN);
    data->has_group_values |= (attributes->sample_type & PERF_SAMPLE_READ) != 0;
    data->perf.has_times |= (attributes->sample_type & PERF_SAMPLE_TIME) != 0;
    uint64_t period = attributes->sample_type & PERF_SAMPLE_PERIOD ? sample.period
                      : attributes->freq                           ? 0
                                                                   : attributes->sample_period;
    perf_samples_add(
        &data->perf,
        (NamedSample){.time = (int64_t)(sample.time & INT64_MAX / 4),
                      .pid = sample.pid,
                      .tid = sample.tid,
                      .command = name_of_thread(data, sample.tid),
                      .event = names_intern(export->texts, slice_of(event->name)),
                      .period = period ? (double)period : NAN,
                      .idle = (attributes->sample_type & PERF_SAMPLE_TID) && !sample.tid},
        &data->frames);
}

/* `whole` gets the bytes of the whole records. False when it is cancelled. */
static bool each_record(PerfData *data, void (*take)(PerfData *, const PerfRecord *), size_t *whole,
                        Error *error)
{
    const Progress *progress = data->loading->progress;
    Cursor records = data->header.records;
    size_t count = 0;
    *whole = 0;
    for (PerfRecord record; cursor_left(&records) && perf_take_record(&records, &record);
         *whole = records.pos) {
        if (record.type == RECORD_AUXTRACE)
            cursor_take(&records, cursor_u64(&record.body));
        take(data, &record);
        if (progress && ++count % RECORDS_BETWEEN_REPORTS == 0 &&
            !progress->report(progress->context, data->loading->origin->path, records.pos,
                              records.size)) {
            source_stop(data->loading->source, SOURCE_FAILED, "loading was cancelled");
            return error_set(error, "loading was cancelled");
        }
    }
    return true;
}

static void find_jit_files(PerfData *data)
{
    const struct perf_event_attr *event = &data->header.events.items[0].attributes;
    JitFiles *jit = &data->jit;
    jit->texts = data->perf.export.texts;
    jit->times_agree = event->use_clockid && event->clockid == CLOCK_MONOTONIC;
    jit_files_find(jit, data->loading, data->files.is_of_this_machine);
    /* The runtime maps its jitdump, so that perf records where it is. */
    for (size_t i = 0; data->files.is_of_this_machine && i < data->files.files.count; i++)
        jit_files_try(jit, data->files.files.items[i].path);
    for (size_t i = 0; i < jit->code.count; i++)
        map_put(&data->perf.pids_with_names, jit->code.items[i].process, 0);
    data->perf.has_r2r_names = jit->lists_r2r_code;
    code_map_seal(&jit->code);
}

static bool read_records(PerfData *data, Error *error)
{
    Export *export = &data->perf.export;
    size_t whole = 0;
    if (!each_record(data, survey, &whole, error))
        return false;
    code_map_seal(&data->files.code);
    find_jit_files(data);
    if (!each_record(data, add_sample, &whole, error))
        return false;
    if (data->header.is_cut || whole < data->header.records.size)
        export_mark_cut(export, data->header.records_at + whole,
                        data->header.is_cut ? "the file lacks its end" : "a record is damaged");
    if (data->lacks_user_stacks)
        EXPORT_NOTE(export, "perf.not-unwound",
                    "the stacks of --call-graph dwarf or lbr are not read, so there is no tree; "
                    "record with -g, or " PERF_USE_SCRIPT);
    if (data->has_group_values)
        EXPORT_NOTE(
            export, "perf.group-values",
            "only the leader of a group with :S is read; for its other counters, " PERF_USE_SCRIPT);
    return true;
}

static bool read_file(const Loading *loading, Slice file, Error *error)
{
    PerfData data = {.loading = loading};
    perf_samples_begin(&data.perf, loading, "perf.data");
    data.perf.has_pids = true;
    bool ok = data_header_read(&data.header, file, error);
    data.files = mapped_files_open(loading, &data.header);
    ok = ok && read_records(&data, error);
    mapped_files_free(&data.files);
    jit_files_free(&data.jit);
    data_header_free(&data.header);
    ARRAY_FREE(data.tasks);
    map_free(&data.task_by_tid);
    ARRAY_FREE(data.known);
    map_free(&data.known_by_address);
    ARRAY_FREE(data.frames);
    text_free(&data.text);
    return perf_samples_finish(&data.perf, ok);
}

static bool load(const Loading *loading, Error *error)
{
    const Origin *origin = loading->origin;
    int fd = origin->packed || !origin->repeatable ? spool_source(loading->source, error)
                                                   : origin_open(origin, error);
    if (fd < 0)
        return false;
    source_abandon(loading->source);
    struct stat status;
    void *bytes = fstat(fd, &status) == 0
                      ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0)
                      : MAP_FAILED;
    bool ok = bytes != MAP_FAILED ||
              error_set(error, "cannot map it: %s; copy it to a local disk", strerror(errno));
    close(fd);
    if (!ok)
        return false;
    loading->input->bytes = (uint64_t)status.st_size;
    ok = read_file(loading, (Slice){bytes, (size_t)status.st_size}, error);
    munmap(bytes, (size_t)status.st_size);
    return ok;
}

const Format perf_data_format = {"perf-data", recognise, load};
