#include "model/hardware.h"

HardwareCounter *hardware_counter(Hardware *hardware, NameId name)
{
    for (size_t i = 0; i < hardware->counters.count; i++)
        if (hardware->counters.items[i].name == name)
            return &hardware->counters.items[i];
    ARRAY_PUSH(hardware->counters, (HardwareCounter){.name = name, .slice_slot = NO_ID});
    return &ARRAY_LAST(hardware->counters);
}

void hardware_add_slot(Hardware *hardware, NameId name)
{
    hardware_counter(hardware, name)->slice_slot = hardware->slot_count++;
}

bool hardware_add_slice(Hardware *hardware, TimeSlice slice, const uint64_t *before,
                        const uint64_t *after)
{
    for (size_t i = 0; i < hardware->slot_count; i++)
        if (after[i] < before[i])
            return false;
    ARRAY_PUSH(hardware->slices, slice);
    for (size_t i = 0; i < hardware->slot_count; i++)
        ARRAY_PUSH(hardware->gains, after[i] - before[i]);
    return true;
}

void hardware_free(Hardware *hardware)
{
    for (size_t i = 0; i < hardware->counters.count; i++)
        samples_free(&hardware->counters.items[i].samples);
    ARRAY_FREE(hardware->counters);
    ARRAY_FREE(hardware->slices);
    ARRAY_FREE(hardware->gains);
}
