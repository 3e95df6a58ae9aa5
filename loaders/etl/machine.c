#include "loaders/etl/machine.h"

#include "loaders/clr/frame_names.h"
#include "loaders/etl/kernel_events.h"

static uint32_t begin_life(Lives *lives, uint32_t id, int64_t time, uint32_t process)
{
    uint32_t *latest = map_slot(&lives->latest, id);
    ARRAY_PUSH(lives->lives,
               (Life){.since = time, .id = id, .previous = *latest, .process = process});
    return *latest = (uint32_t)lives->lives.count - 1;
}

static Life *latest_life(const Lives *lives, uint32_t id)
{
    uint32_t index = map_get(&lives->latest, id);
    return index < lives->lives.count ? &lives->lives.items[index] : NULL;
}

static const Life *life_at(const Lives *lives, uint32_t id, int64_t time)
{
    const Life *life = latest_life(lives, id);
    while (life && life->since > time && life->previous != NO_ID)
        life = &lives->lives.items[life->previous];
    return life;
}

static Life *begin_process(Machine *machine, uint32_t pid, int64_t time)
{
    Trace *trace = machine->trace;
    uint32_t process = (uint32_t)trace->processes.count;
    const char *name = pid == NO_ID ? "[unknown process]" : pid == 0 ? "Idle" : "";
    ARRAY_PUSH(trace->processes, (Process){.pid = pid == NO_ID ? 0 : pid,
                                           .name = names_intern(trace->names, slice_of(name))});
    if (pid != NO_ID)
        map_put(&trace->process_by_pid, pid, process);
    begin_life(&machine->processes, pid, time, process);
    return &ARRAY_LAST(machine->processes.lives);
}

uint32_t machine_process(Machine *machine, uint32_t pid)
{
    const Life *life = latest_life(&machine->processes, pid);
    return (life ? life : begin_process(machine, pid, 0))->process;
}

uint32_t machine_life(Machine *machine, uint32_t tid)
{
    uint32_t index = map_get(&machine->threads.latest, tid);
    return index != NO_ID
               ? index
               : begin_life(&machine->threads, tid, 0, tid ? NO_ID : machine_process(machine, 0));
}

static uint32_t thread_of(Machine *machine, uint32_t process, uint32_t tid)
{
    uint32_t *thread = map_slot(&machine->thread_by_ids, map_pair(process, tid));
    if (*thread == NO_ID)
        *thread = trace_thread(machine->trace, process, tid == NO_ID ? 0 : tid);
    return *thread;
}

static uint32_t find_or_add_thread(Machine *machine, uint32_t pid, uint32_t tid)
{
    uint32_t process = machine_process(machine, pid);
    uint32_t thread = map_get(&machine->thread_by_ids, map_pair(process, tid));
    if (thread != NO_ID)
        return thread;
    if (pid != NO_ID && tid != NO_ID) {
        uint32_t index = machine_life(machine, tid);
        Life *life = &machine->threads.lives.items[index];
        life->process = life->process == NO_ID ? process : life->process;
    }
    return thread_of(machine, process, tid);
}

uint32_t machine_thread(Machine *machine, uint32_t pid, uint32_t tid)
{
    RecentThread *recent = &machine->recent[(tid ^ tid >> 8) % RECENT_THREADS];
    if (!recent->processes || recent->ids != map_pair(pid, tid) ||
        recent->processes != machine->processes.lives.count) {
        recent->ids = map_pair(pid, tid);
        recent->thread = find_or_add_thread(machine, pid, tid);
        recent->processes = machine->processes.lives.count;
    }
    return recent->thread;
}

bool machine_read_process(Machine *machine, const EtlEvent *event)
{
    const EtlRecord *record = &event->record;
    Trace *trace = machine->trace;
    Cursor payload = record->payload;
    record_pointer(record, &payload);
    uint32_t pid = cursor_u32(&payload);
    cursor_take(&payload, 12); /* parent, session, exit status */
    cursor_take(&payload, record->version >= 3 ? record->pointer_size : 0);
    cursor_take(&payload, record->version >= 4 ? 4 : 0);
    fields_add_kernel_sid(&payload, record->pointer_size, NULL);
    Slice image = cursor_utf8(&payload);
    if (payload.failed)
        return false;
    Life *life = latest_life(&machine->processes, pid);
    if (record->opcode == OPCODE_DEFUNCT && life && trace->processes.items[life->process].name)
        return true;
    bool known = life && (life->ended || trace->processes.items[life->process].name);
    if (!life || (record->opcode == OPCODE_BEGIN && known))
        life = begin_process(machine, pid, event->time);
    life->ended |= record->opcode == OPCODE_END;
    text_clear(&machine->scratch);
    cursor_utf16(&payload, &machine->scratch);
    Process *process = &trace->processes.items[life->process];
    if (record->opcode == OPCODE_BEGIN || record->opcode == OPCODE_END)
        *(record->opcode == OPCODE_BEGIN ? &process->watched_from : &process->watched_to) =
            event->time;
    if (!process->name)
        process->name = names_intern(trace->names, frame_module_of_path(image));
    if (!process->command_line)
        process->command_line = names_intern(trace->names, text_slice(&machine->scratch));
    return true;
}

bool machine_read_thread(Machine *machine, const EtlEvent *event)
{
    const EtlRecord *record = &event->record;
    Cursor payload = record->payload;
    uint32_t pid = cursor_u32(&payload);
    uint32_t tid = cursor_u32(&payload);
    if (payload.failed)
        return false;
    uint32_t process = machine_process(machine, pid);
    uint32_t index = machine_life(machine, tid);
    Life *life = &machine->threads.lives.items[index];
    if (life->process != NO_ID && life->process != process && tid != 0)
        begin_life(&machine->threads, tid, event->time, process);
    else if (life->process == NO_ID)
        life->process = process;
    if (record->id != EVENT_THREAD_NAME)
        cursor_take(&payload, 7U * record->pointer_size + 8);
    text_clear(&machine->scratch);
    cursor_utf16(&payload, &machine->scratch);
    uint32_t thread = thread_of(machine, process, tid);
    if (machine->scratch.len)
        machine->trace->threads.items[thread].name =
            names_intern(machine->trace->names, text_slice(&machine->scratch));
    return true;
}

uint32_t *machine_finish(Machine *machine)
{
    uint32_t *threads = xmalloc(machine->threads.lives.count, sizeof *threads);
    uint32_t unknown = machine_process(machine, NO_ID);
    machine->nobody = thread_of(machine, unknown, NO_ID);
    for (size_t i = 0; i < machine->threads.lives.count; i++) {
        Life *life = &machine->threads.lives.items[i];
        life->process = life->process == NO_ID ? unknown : life->process;
        threads[i] = thread_of(machine, life->process, life->id);
        Thread *thread = &machine->trace->threads.items[threads[i]];
        thread->switches += life->switches;
        thread->running += life->running;
    }
    return threads;
}

uint32_t machine_find_thread(const Machine *machine, uint32_t pid, uint32_t tid, int64_t time)
{
    const Life *life = pid == NO_ID ? life_at(&machine->threads, tid, time)
                                    : life_at(&machine->processes, pid, time);
    uint32_t thread = life ? map_get(&machine->thread_by_ids, map_pair(life->process, tid)) : NO_ID;
    return thread == NO_ID ? machine->nobody : thread;
}

void machine_free(Machine *machine)
{
    Lives *both[] = {&machine->processes, &machine->threads};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        ARRAY_FREE(both[i]->lives);
        map_free(&both[i]->latest);
    }
    map_free(&machine->thread_by_ids);
    text_free(&machine->scratch);
}
