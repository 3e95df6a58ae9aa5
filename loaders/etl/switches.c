#include "loaders/etl/switches.h"

#include "model/core/number.h"

/* `before` and `after` are one processor at two switches in a row. */
static void charge(Switches *switches, Machine *machine, const Processor *before,
                   const Processor *after)
{
    Hardware *hardware = &machine->trace->hardware;
    machine->threads.lives.items[before->life].running += MAX(after->since - before->since, 0);
    if (!hardware->slot_count && before->counter_count == after->counter_count)
        hardware->slot_count = (uint32_t)after->counter_count;
    if (!before->counter_count && !after->counter_count)
        return;
    bool comparable = before->counter_count == hardware->slot_count &&
                      after->counter_count == hardware->slot_count;
    TimeSlice slice = {before->since, MAX(before->since, after->since), before->life};
    switches->resets +=
        !comparable || !hardware_add_slice(hardware, slice, before->totals, after->totals);
}

bool switches_read(Switches *switches, Machine *machine, const EtlEvent *event)
{
    Cursor payload = event->record.payload;
    Processor now = {.since = event->time, .tid = cursor_u32(&payload), .is_known = true};
    uint32_t old_tid = cursor_u32(&payload);
    if (payload.failed)
        return false;
    Cursor totals = cursor_on(event->record.counters.data, event->record.counters.len);
    while (cursor_left(&totals))
        now.totals[now.counter_count++] = cursor_u64(&totals);
    now.life = machine_life(machine, now.tid);
    machine->threads.lives.items[now.life].switches++;
    while (switches->processors.count <= event->cpu)
        ARRAY_PUSH(switches->processors, (Processor){0});
    Processor *before = &switches->processors.items[event->cpu];
    if (before->is_known && before->tid != old_tid)
        switches->gaps++;
    else if (before->is_known && old_tid)
        charge(switches, machine, before, &now);
    *before = now;
    machine->trace->has_switches = true;
    return true;
}

bool switches_read_counter_names(Switches *switches, Names *names, Cursor payload)
{
    switches->counter_names.count = 0;
    for (uint32_t count = cursor_u32(&payload); count > 0 && !payload.failed; count--)
        ARRAY_PUSH(switches->counter_names, cursor_utf16_name(&payload, names));
    return !payload.failed;
}

/* The names may come only at the end of the trace. */
static void name_slots(const Switches *switches, Trace *trace)
{
    Hardware *hardware = &trace->hardware;
    uint32_t count = hardware->slot_count;
    Text name = {0};
    for (hardware->slot_count = 0; hardware->slot_count < count;) {
        text_clear(&name);
        text_printf(&name, "Counter%u", hardware->slot_count);
        trace_add_counter_slot(trace, switches->counter_names.count == count
                                          ? switches->counter_names.items[hardware->slot_count]
                                          : names_intern(trace->names, text_slice(&name)));
    }
    text_free(&name);
}

void switches_publish(const Switches *switches, const uint32_t *thread_by_life, Input *input)
{
    Hardware *hardware = &input->trace->hardware;
    Notes *notes = &input->notes;
    name_slots(switches, input->trace);
    for (size_t i = 0; i < hardware->slices.count; i++)
        hardware->slices.items[i].thread = thread_by_life[hardware->slices.items[i].thread];
    if (switches->gaps && hardware->slot_count)
        notes_add(notes, &input->arena, "etl.switches-missing",
                  "a context switch is missing in %s, so counter totals are too low; record again "
                  "with more buffers",
                  show_counted((double)switches->gaps, "place").text);
    if (switches->resets)
        notes_add(notes, &input->arena, "etl.counters-reset",
                  "a counter ran backwards or was missing %s; those time slices are left out",
                  show_counted((double)switches->resets, "time").text);
    if (switches->corruptions)
        notes_add(notes, &input->arena, "etl.counters-corrupt",
                  "Windows reported that another program changed the hardware counters, so their "
                  "figures may be wrong; close other profilers and record again");
    if (switches->stray_readings && !hardware->slices.count)
        notes_add(notes, &input->arena, "etl.counters-unplaced",
                  "the counters on %s are left out, since only a context switch ties them to a "
                  "thread; record them on CSwitch",
                  show_counted((double)switches->stray_readings, "event").text);
    if (switches->batches)
        notes_add(notes, &input->arena, "etl.compact-switches",
                  "compact context switches are not read; record with CSwitch in place of "
                  "CompactCSwitch");
}

void switches_free(Switches *switches)
{
    ARRAY_FREE(switches->processors);
    ARRAY_FREE(switches->counter_names);
}
